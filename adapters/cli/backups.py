"""countermand backup, restore and store copy."""

import asyncio
from contextlib import closing
from pathlib import Path

import click

from countermand.adapters.bootstrap import System, backend_of, open_system, operator
from countermand.adapters.cli.common import (
    data_option,
    errors_as_messages,
    on_store,
    prepare,
    settings_from,
)
from countermand.adapters.cli.display import plain, progress_bars
from countermand.adapters.cli.pacing import lower_priority
from countermand.adapters.cli.proving import verify_store
from countermand.adapters.keys import KeyProblem
from countermand.adapters.proof.checkpoints import LogCheckpoint
from countermand.adapters.proof.witness import Witness
from countermand.adapters.store import copying
from countermand.adapters.store.backup import calls_in, open_backup, write_backup
from countermand.adapters.store.calls import CallTables
from countermand.adapters.store.chain import Mark
from countermand.adapters.store.codec import Codec
from countermand.adapters.store.sqlite.backend import Sqlite
from countermand.application.mail.sending import hold_back
from countermand.domain.text import counted


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@on_store(prepares=False)
def backup(system: System, file: Path) -> None:
    """Write the log and the reads to a new file, and verify it. Serving goes on meanwhile."""
    lower_priority()
    with progress_bars() as progress:
        end = write_backup(system.store.log, system.store.calls.tables, file, progress)
    click.echo(f"{file} holds {_described(end)}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@on_store(creates=True, prepares=False)
def restore(system: System, file: Path) -> None:
    """Verify a backup and put it into an empty store, on either database.

    Run again, it finishes a restore that was cut short.
    """
    log, calls = system.store.log, system.store.calls.tables
    with open_backup(file) as (end, checkpoint, rows), progress_bars() as progress:
        if copying.end_of(log) == end:
            _check_not_served(system)
            click.echo("The store already holds exactly these events, so none is written.")
        else:
            copying.load(log, rows, end, checkpoint, progress)
    click.echo("If this is interrupted, run it again before serving.", err=True)
    held_up_to = calls.head()
    calls.add(call for call in calls_in(file) if call.position > held_up_to)
    click.echo(f"Restored {_described(end)}")
    _build_read_models(system)
    if held := asyncio.run(hold_back(system.engine, operator())):
        emails = counted(held, "email")
        click.echo(f"Held back {emails}, perhaps sent since. See `countermand email list`.")
    _check_signatures(system)


@click.group()
def store() -> None:
    """Move a store."""


@store.command()
@data_option
def copy(data: Path | None) -> None:
    """Copy the SQLite store in --data to the database in COUNTERMAND_DATABASE_URL.

    Run again, it copies what has been written since.
    """
    with errors_as_messages():
        settings = settings_from({"data": data})
        if settings.database_url is None:
            raise click.ClickException("Set COUNTERMAND_DATABASE_URL to the database to copy to.")
        if not (folder := Sqlite(settings.data)).has_store():
            raise click.ClickException(f"There is no store in {folder.place}. See --data.")
        with folder.opening():
            source, calls = folder.open_log(Codec([])), folder.open_calls()
            CallTables(calls).create()
        kept = Witness(settings.data / folder.checkpoint_file).recall()
        with closing(source.database), closing(calls), open_system(settings) as target:
            with progress_bars() as progress:
                before, end = copying.copy(source, target.store.log, progress)
            target.store.calls.tables.copy(CallTables(calls))
            added = counted(end.position - before.position, "event")
            click.echo(f"Copied {added}. The database holds {_described(end)}")
            _build_read_models(target)
            _check_signatures(target, kept)
            if newer := source.head() - end.position:
                click.echo(
                    f"The source is still being written, and has {counted(newer, 'newer event')}."
                    " Stop its servers and run this again before serving from the copy."
                )


def _check_not_served(system: System) -> None:
    """It is then the store that was backed up, and no restore that was cut short."""
    backend = backend_of(system.settings)
    with backend.serving(alone=True) as is_free:
        if not is_free:
            raise click.ClickException(f"A server is running on {backend.place}. See --data.")


def _build_read_models(system: System) -> None:
    prepare(system)
    if stopped := [checkpoint for _, checkpoint in system.store.runner.live() if checkpoint.error]:
        lines = (f"{each.projection} stopped at {plain(each.error)}" for each in stopped)
        raise click.ClickException("\n".join(lines))
    click.echo("The read models are built.")


def _check_signatures(system: System, earlier: LogCheckpoint | None = None) -> None:
    try:
        verify_store(system, earlier)
    except KeyProblem as problem:
        # The data is whole, and can be served while the key is looked for.
        click.echo(f"Its signature was not checked. {problem.message} {problem.hint}", err=True)


def _described(end: Mark) -> str:
    return f"{counted(end.position, 'event')}, verified, ending in {end.link}"
