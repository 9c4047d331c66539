"""countermand erase."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

import click

from countermand.adapters import sweeping
from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store, yes_option
from countermand.adapters.cli.display import plain, progress_bars
from countermand.application.access.workspaces import find_workspace
from countermand.application.erasure import erasing
from countermand.application.erasure.requests import Request
from countermand.application.erasure.sweeps import owed_sweep
from countermand.application.erasure.wording import Section, consequences, sections
from countermand.domain.text import counted, shorten

MAX_SHOWN = 20
_POLL_SECONDS = 0.1


@click.command()
@click.argument("id")
@click.option("--also", multiple=True, metavar="TEXT", help="A nickname or address to erase too.")
@click.option("--keep", multiple=True, metavar="TEXT", help="A name or address that is not theirs.")
@click.option("--workspace", metavar="NAME", help="Erase in this workspace alone.")
@yes_option
@on_store()
def erase(system: System, workspace: str | None, yes: bool, **fields: Any) -> None:
    """Remove a person's data from every copy in the store, for good.

    ID is a record's, such as a contact's, a user's, or an email address.
    """
    engine, request = system.engine, Request.parse(fields)
    actor = operator(asyncio.run(find_workspace(engine, workspace)).id if workspace else None)
    shown = asyncio.run(erasing.preview(engine, actor, request))
    _print(sections(shown), consequences(shown))
    if shown.events:
        if not yes:
            click.confirm("Erase?", abort=True)
        made = asyncio.run(erasing.erase(engine, actor, request, shown.scope))
        asyncio.run(system.notary.try_to_sign())  # A backup then verifies without the key.
        click.echo(f"Rewrote {counted(made.events, 'event')}.")
    if owed_sweep(system.store.log):
        click.echo("If this is interrupted, the server or this command finishes it.", err=True)
        if sweeping.of_other_releases(system.store.runner):
            click.echo(sweeping.OTHER_RELEASE, err=True)
        with progress_bars() as draw:
            while not sweeping.sweep(system, draw):
                time.sleep(_POLL_SECONDS)
        click.echo("Erased. Backups made before now still hold the data.")


def _print(listed: Sequence[Section], lines: Sequence[str]) -> None:
    for section in listed:
        click.secho(f"{section.heading}:", bold=True)
        for id_, text in section.items[:MAX_SHOWN]:
            click.echo("  ".join(filter(None, ["  ", id_, plain(shorten(text, 80))])))
        if len(section.items) > MAX_SHOWN:
            click.echo(f"    … and {len(section.items) - MAX_SHOWN:,} more")
    for line in lines:
        click.echo(plain(line))
