"""countermand rewind."""

import re
from datetime import datetime, timedelta
from functools import partial

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.changes import ask_and_apply
from countermand.adapters.cli.common import connector_named, on_store, workspace_option, yes_option
from countermand.adapters.cli.display import print_card
from countermand.application.access.workspaces import find_workspace
from countermand.application.changes import applying
from countermand.application.changes.activity.asking import instant_of
from countermand.application.changes.window import calls_to_rewind
from countermand.domain.changes.actions.rewinding import Rewind

_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


def _instant(given: str | None, now: datetime, option: str) -> datetime | None:
    if given is None:
        return None
    try:
        if ago := re.fullmatch(r"(\d+)([mhd])", given):
            return now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        if clock := re.fullmatch(r"(\d\d?)(:.*)", given):
            given = f"{now.date()}T{clock[1]:0>2}{clock[2]}"
        return instant_of(given, ends=option == "--until")
    except (ValueError, OverflowError):
        forms = "14:00, 2027-01-31T14:00, 14:00+01:00, or 90m, 2h or 3d ago"
        raise click.BadParameter(f"should be such as {forms}.", param_hint=option) from None


@click.command()
@click.option("--connection", metavar="ID", help="See `countermand token list`.")
@click.option("--person", metavar="EMAIL", help="Their changes through any app, and by hand.")
@click.option("--app", metavar="NAME", help="As `countermand activity` shows it.")
@click.option("--since", metavar="TIME", help="14:00 in UTC, or 2h for 2 hours ago.  [default: 7d]")
@click.option("--until", metavar="TIME", help="[default: now]")
@click.option("--connector", help="[default: each in which there are such changes]")
@yes_option
@workspace_option
@on_store()
async def rewind(
    system: System,
    since: str | None,
    until: str | None,
    connector: str | None,
    yes: bool,
    workspace: str | None,
    **who: str | None,
) -> None:
    """Take back what a connection, a person or an app changed in a time window.

    Later edits by others stay. The rewind is one change, which `countermand undo` takes back.
    """
    if not any(who.values()):
        raise click.UsageError("Give --connection, --person or --app.")
    now, home = system.engine.clock(), await find_workspace(system.engine, workspace)
    window = {"since": _instant(since, now, "--since"), "until": _instant(until, now, "--until")}
    asked = Rewind.parse(who | window)
    connectors = [connector_named(system, connector)] if connector else system.connectors.values()
    calls = [system.as_operator(each, home) for each in connectors]
    for call in await system.store.read(partial(calls_to_rewind, calls, asked)) or calls[:1]:
        preview, report = await applying.preview_rewind(call, asked)
        click.secho(f"In {call.connector.title}:", bold=True)
        print_card(preview.card, report)
        if report.changes:
            await ask_and_apply(system, call, preview.token, yes=yes)
