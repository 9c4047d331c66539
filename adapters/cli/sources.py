"""countermand source."""

from typing import Any, TextIO

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.display import plain, print_table
from countermand.application.access.workspaces import find_workspace
from countermand.application.sources.connecting import connect_source, disconnect_source
from countermand.application.sources.outside import accounts_of
from countermand.domain.sources.setups import MAX_SECRET_LENGTH, SETUPS, Setup
from countermand.domain.text import counted

# Other users of a machine can read a command's arguments.
_FROM_FILES = ("key", "secret")


@click.group()
def source() -> None:
    """Connect Google Analytics and JSON sources."""


def _connect_command(kind: type[Setup]) -> click.Command:
    @workspace_option
    @on_store()
    async def run(system: System, workspace: str | None, **given: Any) -> None:
        files: dict[str, TextIO] = {name: given[name] for name in _FROM_FILES if given.get(name)}
        read = {name: file.read(2 * MAX_SECRET_LENGTH) for name, file in files.items()}
        setup = kind.parse(given | read)
        home = await find_workspace(system.engine, workspace)
        click.echo(plain((await connect_source(system.engine, operator(home.id), setup)).summary))

    options = [
        click.Option(
            [f"--{name.replace('_', '-')}{'-file' * (name in _FROM_FILES)}", name],
            type=click.File(errors="replace") if name in _FROM_FILES else str,
            required=field.is_required(),
            help=field.description,
        )
        for name, field in kind.model_fields.items()
    ]
    return click.command(kind.service, help=kind.__doc__, params=[*options])(run)


@source.group(commands=[_connect_command(kind) for kind in SETUPS.values()])
def connect() -> None:
    """Try a source, then store it encrypted. A file given as - is read from standard input."""


@source.command()
@click.argument("name")
@workspace_option
@on_store()
async def disconnect(system: System, name: str, workspace: str | None) -> None:
    """Disconnect a source, and delete its credential."""
    home = await find_workspace(system.engine, workspace)
    await disconnect_source(system.engine, operator(home.id), name)
    click.echo(f"Disconnected {name}.")


@source.command("list")
@workspace_option
@on_store()
async def list_sources(system: System, workspace: str | None) -> None:
    """List the connected sources."""
    home = await find_workspace(system.engine, workspace)
    accounts = await system.store.read(lambda view: accounts_of(view, home.id))
    print_table(
        ["name", "service", "reads", "since"],
        ((a.name, a.service, a.place, a.since.date()) for a in accounts.values()),
    )


@source.command()
@on_store()
async def sync(system: System) -> None:
    """Take the readings that are due, in every workspace, as a server would."""
    click.echo(f"Tried {counted(await system.schedule.read_due(), 'reading')}.")
