"""countermand export."""

from collections.abc import AsyncIterator, Sequence
from typing import BinaryIO

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.importing import importer_of
from countermand.application.access.workspaces import find_workspace
from countermand.application.changes.activity.exporting import record_export
from countermand.application.changes.exporting import Cell, exported_rows
from countermand.application.changes.spreadsheet import csv_line

Rows = AsyncIterator[Sequence[Cell]]


@click.command()
@click.argument("file", type=click.File("wb", lazy=True), default="-")
@click.option("--kind", required=True, metavar="KIND", help="Which records, such as deal.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["csv", "xlsx"]),
    help="[default: xlsx for a FILE named so, or else csv]",
)
@workspace_option
@on_store()
async def export(
    system: System, file: BinaryIO, kind: str, format_: str | None, workspace: str | None
) -> None:
    """Write all records of a kind, as `countermand import` reads them, to FILE or the output."""
    connector, importer = importer_of(kind)
    call = system.as_operator(connector, await find_workspace(system.engine, workspace))
    rows = exported_rows(call, importer)
    is_named_xlsx = str(getattr(file, "name", "")).lower().endswith(".xlsx")
    format_ = format_ or ("xlsx" if is_named_xlsx else "csv")
    await record_export(system.engine, call.actor, f"the {importer.kind.plural}", format_)
    if format_ == "xlsx":
        from countermand.adapters.workbooks import write_workbook  # Slow to import.

        await write_workbook(file, importer.kind.plural, rows)
    else:
        await _write_csv(file, rows)


async def _write_csv(file: BinaryIO, rows: Rows) -> None:
    file.write("\ufeff".encode())  # Without it, Excel does not read UTF-8.
    async for row in rows:
        file.write(csv_line(row).encode())
