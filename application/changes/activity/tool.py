"""The trail as a read tool, in any connector's conventions."""

from datetime import datetime
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Struct

from countermand.application.changes.activity.asking import Asked
from countermand.application.changes.activity.browsing import Line, browse, count_of
from countermand.application.changes.activity.records import Readership
from countermand.application.changes.paging import Paged, Pager
from countermand.application.connector import Call
from countermand.application.schemas import UNLISTED
from countermand.domain.changes.activity import Outcome
from countermand.domain.changes.cards import FieldChange
from countermand.domain.text import Untrusted, fence

MAX_RECORDS_NAMED = 10
ABOUT_ACTIVITY = (
    "The audit trail, newest first: changes, unapplied previews, reads, refusals, admin acts."
    " Admins and auditors see everyone's. Times are ISO, in UTC. With a record's id it adds the"
    " record as it was at `until`, and the assistants that read it; add `field` for who changed"
    " that. fetch a change_id for its card."
)


class AskedPage(Asked, Paged):
    pass


class ListedEntry(Struct, frozen=True, omit_defaults=True):
    at: datetime
    outcome: Outcome
    action: str
    summary: Untrusted
    by: Untrusted
    app: Untrusted
    connection: str | None = None
    change_id: str | None = None
    records: list[str] = []
    record_count: int = 0
    code: str | None = None
    edits: list[str] = []
    fields: list[FieldChange] = []


class Activity(TypedDict):
    entries: list[Annotated[ListedEntry, UNLISTED]]
    total_matching: int
    next_cursor: str | None
    record: NotRequired[dict[str, Any] | None]
    read_by: NotRequired[list[Annotated[Readership, UNLISTED]]]


async def list_activity(call: Call, inputs: AskedPage) -> Activity:
    found = await browse(call, inputs, Pager(call.authority.workspace.id, inputs))
    answer: Activity = {
        "entries": list(map(_listed, found.lines)),
        "total_matching": await count_of(call.engine.store, found.wanted),
        "next_cursor": found.next_cursor,
    }
    if traced := found.traced:
        answer["record"], answer["read_by"] = traced.then, traced.readers
    return answer


def _listed(line: Line) -> ListedEntry:
    entry = line.entry
    is_a_change = entry.outcome in ("applied", "undone", "failed", "queued")
    return ListedEntry(
        entry.at,
        entry.outcome,
        entry.action,
        fence(entry.summary),
        fence(entry.person),
        fence(entry.app),
        entry.connection,
        entry.subject if is_a_change else None,
        list(entry.records[:MAX_RECORDS_NAMED]),
        entry.record_count,
        entry.code,
        sorted(entry.edits or ()),
        line.change.fields if line.change else [],
    )
