"""countermand import."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, get_args

import click

from countermand.adapters.bootstrap import (
    System,
    backend_of,
    installed_connectors,
    open_workbook,
    wall_clock,
)
from countermand.adapters.cli.changes import show_ask_apply
from countermand.adapters.cli.common import (
    as_mapping,
    data_option,
    errors_as_messages,
    on_store,
    settings_from,
    workspace_option,
    yes_option,
)
from countermand.adapters.cli.workspaces import workspace_or_first
from countermand.application.access.workspaces import NewWorkspace
from countermand.application.connector import Connector
from countermand.domain.changes.importing.files import Reading, read_file
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.rehearsal import NoRecords
from countermand.domain.changes.importing.table import MAX_BYTES, DateOrder, DecimalMark


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--kind", required=True, metavar="KIND", help="What each row is, such as deal.")
@click.option(
    "--map",
    "maps",
    multiple=True,
    metavar="COLUMN=FIELD",
    help="COLUMN is a heading or #NUMBER. FIELD may also be `custom` or `skip`.",
)
@click.option("--dates", type=click.Choice(get_args(DateOrder)), help="How to read 01/02/2027.")
@click.option("--decimal", type=click.Choice(get_args(DecimalMark)), help="How to read 1.234.")
@click.option("--currency", metavar="CODE", help="Of amounts whose currency the file leaves open.")
@click.option("--separator", metavar="CHARACTER", help="If not a comma, semicolon, tab or bar.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16.")
@click.option("--sheet", metavar="NAME", help="Which of a workbook's sheets.")
@yes_option
@workspace_option
@data_option
def import_(
    file: BinaryIO,
    kind: str,
    maps: Sequence[str],
    yes: bool,
    workspace: str | None,
    data: Path | None,
    **options: str | None,
) -> None:
    """Import a CSV or xlsx file as one change, which is previewed and can be undone."""
    connector, importer = importer_of(kind)
    # A heading may hold an equals sign, and a field never does.
    mapping = as_mapping((pair.rpartition("=") for pair in maps), "COLUMN=FIELD")

    def rehearse() -> None:
        currency = NewWorkspace.model_fields["currency"].default
        importer.plan(inputs, NoRecords(connector.kind_named, currency, wall_clock()))

    @on_store(creates=True)
    async def run(system: System) -> None:
        if has_store and not await system.store.read(lambda view: view.access.workspaces()):
            rehearse()
        call = system.as_operator(connector, await workspace_or_first(system, workspace))
        await show_ask_apply(system, call, importer.action, inputs, yes=yes)

    # A refused file leaves nothing behind, so it is tried before a store or a workspace is made.
    with errors_as_messages():
        reading = Reading.parse({"mapping": mapping, **options})
        inputs = read_file(importer, file.read(MAX_BYTES + 1), reading, open_workbook)
        if not (has_store := backend_of(settings_from({"data": data})).has_store()):
            rehearse()
    run(data=data)


def importer_of(kind: str) -> tuple[Connector, Importer]:
    offered = {i.kind.name: (c, i) for c in installed_connectors() for i in c.importers}
    if kind not in offered:
        raise click.BadParameter(f"choose from {', '.join(offered)}.", param_hint="--kind")
    return offered[kind]
