"""countermand activity."""

import sys

import click
import msgspec

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.display import print_table
from countermand.application.access.workspaces import find_workspace
from countermand.application.changes.activity import Entry, trail
from countermand.application.changes.queries import ActivityFilter
from countermand.application.changes.spreadsheet import csv_line

TABLE_ROWS = 50


@click.command()
@click.option("--format", "form", type=click.Choice(["table", "jsonl", "csv"]), default="table")
@click.option(
    "--last",
    type=click.IntRange(1, 10**9),
    help=f"Only the newest N.  [default: {TABLE_ROWS} in a table, otherwise all]",
)
@workspace_option
@on_store()
async def activity(system: System, form: str, last: int | None, workspace: str | None) -> None:
    """Show the audit trail, oldest first. jsonl and csv include each change's card."""
    within = (await find_workspace(system.engine, workspace)).id if workspace else None
    entries = trail(
        system.store, ActivityFilter(within), last or (TABLE_ROWS if form == "table" else None)
    )
    if form == "table":
        rows = [
            (f"{e.at:%Y-%m-%d %H:%M:%S}", e.type, e.person, e.app, e.subject, e.action, e.summary)
            async for e in entries
        ]
        print_table(["time (UTC)", "event", "person", "app", "subject", "action", "summary"], rows)
        return
    write = sys.stdout.buffer.write
    if form == "csv":
        write(csv_line(Entry.__struct_fields__).encode())
    async for entry in entries:
        write(_csv_row(entry) if form == "csv" else msgspec.json.encode(entry) + b"\n")
    sys.stdout.flush()


def _csv_row(entry: Entry) -> bytes:
    values = msgspec.to_builtins(entry).values()
    return csv_line(
        msgspec.json.encode(v).decode() if isinstance(v, dict) else v for v in values
    ).encode()
