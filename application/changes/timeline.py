"""A record's timeline: its own changes, and the notes that refer to it, newest first."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from countermand.application.changes.blame import name_of
from countermand.application.changes.finding import show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Page, Pager
from countermand.application.changes.queries import Order, Place
from countermand.application.changes.reader import reading
from countermand.application.connector import Call
from countermand.domain.changes.card_making import card_of
from countermand.domain.changes.cards import FieldChange
from countermand.domain.changes.change import ChangeEvent
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.jobs import JobQueued, job_stream
from countermand.domain.changes.records import Record, RecordCreated, RecordEdited, Write
from countermand.domain.events import Recorded
from countermand.domain.text import Untrusted, fence

EntryType = Literal["created", "edited", "undone", "removed", "restored", "linked"]


class Entry(Struct, frozen=True, omit_defaults=True):
    at: datetime
    type: EntryType
    change_id: str | None = None
    action: str | None = None
    by: Untrusted | None = None
    app: Untrusted | None = None
    fields: list[FieldChange] = []
    record: dict[str, Any] | None = None
    """The note, activity or task, when the type is `linked`."""


def timeline(
    call: Call, lens: Lens, record: Record, pager: Pager, *, detailed: bool = False
) -> Page[Entry]:
    """A place holds the next version to show, and the id of the last linked record shown."""
    version = min(record.version, pager.after_number or 0) if pager.after else record.version
    last_linked = pager.after[1] if pager.after else ""
    changes = list(lens.view.log.back_from(record.id, max(version, 0), pager.limit + 1))
    linked = sorted(
        _linked(call, lens, record, last_linked, pager.limit + 1), key=_age, reverse=True
    )
    found: list[tuple[Place, Recorded | Record]] = []
    while (changes or linked) and len(found) <= pager.limit:
        item: Recorded | Record
        if linked and (not changes or linked[0].created_at >= changes[0].at):
            item = linked.pop(0)
            last_linked = _age(item)
        else:
            item = changes.pop(0)
            version = item.version - 1
        found.append(((version, last_linked), item))
    page = pager.page(found)
    return Page(_entries(call, lens, page.items, detailed=detailed), page.next_cursor)


def latest_changes(call: Call, lens: Lens, record: Record, count: int) -> list[Entry]:
    writes = lens.view.log.back_from(record.id, record.version, count) if count > 0 else ()
    return _entries(call, lens, writes)


def _age(record: Record) -> str:
    """Ids of every kind sort by creation once the kind is left off."""
    return record.id.partition(":")[2]


def _linked(call: Call, lens: Lens, record: Record, before: str, limit: int) -> Iterator[Record]:
    for kind in call.connector.on_timelines:
        for field in kind.references:
            if field.to == record.kind and lens.authority.allows(kind.need):
                selection = lens.select(kind, Condition(field.name, "any_of", [record.id]))
                after = (0, f"{kind.name}:{before}") if before else None
                page = lens.view.records.page(selection, Order(descending=True), after, limit)
                yield from (found for _, found in page)


def _entries(
    call: Call, lens: Lens, items: Sequence[Recorded | Record], *, detailed: bool = False
) -> list[Entry]:
    """They share their look-ups, which are mostly of the same few records and people."""
    writes = [item for item in items if isinstance(item, Recorded)]
    actions = _actions(lens, {w.event.change for w in writes if isinstance(w.event, Write)})
    names = {actor: fence(name_of(actor, lens.view)) for actor in {w.actor for w in writes}}
    linked = show(call, lens, [i for i in items if isinstance(i, Record)], detailed=detailed)
    shown, records = {each["id"]: each for each in linked}, reading(lens, call.engine.clock())

    def entry(item: Recorded | Record) -> Entry:
        if isinstance(item, Record):
            return Entry(item.created_at, "linked", record=shown[item.id])
        write = item.event
        assert isinstance(write, Write)
        (change,) = card_of([write], records).changes
        by, app, action = names[item.actor], fence(item.actor.app), actions.get(write.change)
        return Entry(item.at, _type(write), write.change, action, by, app, change.fields)

    return list(map(entry, items))


def _actions(lens: Lens, changes: set[str]) -> dict[str, str]:
    """A job is asked first, since its change's own events can list a whole import."""
    log, jobs = lens.view.log, {job_stream(change): change for change in changes}
    queued = log.at(dict.fromkeys(jobs, 1))
    actions = {jobs[q.stream]: q.event.action for q in queued if isinstance(q.event, JobQueued)}
    rest = log.latest(changes - actions.keys())
    return actions | {c.stream: c.event.action for c in rest if isinstance(c.event, ChangeEvent)}


def _type(write: Write) -> EntryType:
    if isinstance(write, RecordEdited):
        return "undone" if write.undoes else "edited"
    if isinstance(write, RecordCreated):
        return "created" if write.record.version == 1 else "restored"
    return "removed"
