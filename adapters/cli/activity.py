"""countermand activity."""

import sys
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.display import plain, print_table
from countermand.application.access.workspaces import find_workspace, workspace_of
from countermand.application.changes.activity.asking import Asked, in_the_store, within_reach
from countermand.application.changes.activity.browsing import Browsed, Line, browse
from countermand.application.changes.activity.entries import Entry
from countermand.application.changes.activity.exporting import Cursor, record_export, trail
from countermand.application.changes.activity.formats import FORMATS, encoded
from countermand.application.changes.paging import Paged, Pager
from countermand.application.connector import Call
from countermand.domain.changes.activity import OUTCOMES
from countermand.domain.changes.records import kind_of
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import not_found
from countermand.domain.text import unfenced

TABLE_ROWS = 50
_HEADINGS = ["time (UTC)", "event", "person", "app", "subject", "action", "summary"]


class _Filters(Asked, Inputs):
    pass


@click.command()
@click.option("--format", "form", type=click.Choice(["table", *FORMATS]), default="table")
@click.option("--person", metavar="WHO", help="A member's name or email, or a user's id.")
@click.option("--app", metavar="NAME", help="As the trail names it.")
@click.option("--connection", metavar="ID")
@click.option("--record", metavar="ID", help="A table adds its state at --until, and its readers.")
@click.option("--field", metavar="NAME", help="With --record: only the changes to this field.")
@click.option("--action", metavar="NAME", help="A change action, a tool, or a type of event.")
@click.option("--outcome", type=click.Choice(OUTCOMES))
@click.option("--since", metavar="TIME", help="Such as 2027-01-31 or 2027-01-31T14:00, in UTC.")
@click.option("--until", metavar="TIME", help="A date alone takes in that whole day.")
@click.option("--after", metavar="CURSOR", help="Go on after the entry that had this cursor.")
@click.option(
    "--last",
    type=click.IntRange(1, 10**9),
    help=f"Only the newest N.  [default: {TABLE_ROWS} in a table, otherwise all]",
)
@workspace_option
@on_store()
async def activity(
    system: System,
    form: str,
    after: str | None,
    last: int | None,
    workspace: str | None,
    **filters: str | None,
) -> None:
    """Show the audit trail, oldest first. The other formats include each change's card."""
    asked, start = _Filters.parse(filters), Cursor.parse(after) if after else Cursor()
    within = (await find_workspace(system.engine, workspace)).id if workspace else None
    wanted = await system.store.read(lambda view: in_the_store(asked, view, within))
    if asked.record:
        call = await _call_about(system, asked.record, within)
        field = (await call.read(partial(within_reach, asked, call))).field
        wanted = replace(wanted, field=field)
    if form != "table":
        entries = await trail(system.store, wanted, start, last)
        await record_export(system.engine, operator(within), "the activity", form)
        await _write(encoded(entries, form))
        return
    most = last or TABLE_ROWS
    if asked.record and not after:
        found = await browse(call, asked, Pager("", Paged.model_construct(limit=most)))
        _print_record(found)
        rows = list(map(_row_of_change, reversed(found.lines)))
    else:
        rows = [_row(entry) async for _, entry in await trail(system.store, wanted, start, most)]
    print_table(_HEADINGS, rows)
    if len(rows) == most and not last:
        click.echo(f"Only the newest {most} are shown. See --last.", err=True)


async def _write(chunks: AsyncIterator[bytes]) -> None:
    async for chunk in chunks:
        sys.stdout.buffer.write(chunk)
    sys.stdout.flush()


async def _call_about(system: System, record: str, within: str | None) -> Call:
    home = await system.store.read(partial(workspace_of, record))
    for connector in system.connectors.values():
        if home and within in (None, home) and kind_of(record) in connector.kind_named:
            return system.as_operator(connector, await find_workspace(system.engine, home))
    raise not_found("record", "Give a record's id, as in its page's address.")


def _print_record(found: Browsed) -> None:
    assert found.traced is not None
    when = f"Before {found.wanted.until:%Y-%m-%d %H:%M:%S} UTC" if found.wanted.until else "Now"
    click.secho(f"{when}:{'' if found.traced.then else ' it did not exist.'}", bold=True)
    for name, value in (found.traced.then or {}).items():
        click.echo(f"    {name}: {_text(value)}")
    click.echo()
    readers = found.traced.readers
    rows = [(r.by, r.app, r.connection, r.reads, f"{r.last_at:%Y-%m-%d %H:%M:%S}") for r in readers]
    print_table(["read by", "app", "connection", "reads", "last (UTC)"], rows)
    click.echo()


def _row_of_change(line: Line) -> tuple[Any, ...]:
    changed = (
        f"{plain(row.name or row.field)}: {_text(row.before) or '(empty)'}"
        f" → {_text(row.after) or '(empty)'}"
        for row in (line.change.fields if line.change else ())
    )
    return _row(replace(line.entry, summary="; ".join(changed) or line.entry.summary))


def _row(entry: Entry) -> tuple[Any, ...]:
    action = None if entry.action == entry.type else entry.action
    at = f"{entry.at:%Y-%m-%d %H:%M:%S}"
    return at, entry.type, entry.person, entry.app, entry.subject, action, entry.summary


def _text(value: object) -> str:
    value = unfenced(msgspec.to_builtins(value))
    if isinstance(value, dict) and "id" in value:
        value = value.get("name", value["id"])
    return plain(msgspec.json.encode(value).decode() if isinstance(value, dict | list) else value)
