"""Three questions about a record: who changed a field, what it was then, and who read it."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from countermand.application.changes.activity.entries import apps_of, names_of
from countermand.application.changes.activity.queries import (
    ActivityFilter,
    Spot,
    Usage,
    microseconds,
    moment,
)
from countermand.application.changes.lens import Lens
from countermand.application.connector import Call
from countermand.application.ports import View
from countermand.domain.changes.activity import facet_of
from countermand.domain.changes.kinds import CUSTOM_PREFIX, TAG_PREFIX, custom_field
from countermand.domain.changes.records import Record, Write, kind_of, record_after, transitions
from countermand.domain.events import Recorded
from countermand.domain.refusals import invalid, not_found
from countermand.domain.text import Untrusted, fence

MAX_READERS = 100


class Readership(Struct, frozen=True):
    """How much one connection has read of a record."""

    by: Untrusted
    app: Untrusted
    connection: str
    reads: int
    last_at: datetime


def traced_record(call: Call, lens: Lens, record_id: str) -> Record:
    """As it last was, so that one that has been removed can still be asked about."""
    if kind_of(record_id) in call.connector.kind_named:
        for last in lens.view.log.latest([record_id]):
            record = last.event.record if isinstance(last.event, Write) else None
            if record and record.workspace == lens.workspace and lens.can_see(record):
                return record
    raise not_found("record")


def stored_field(lens: Lens, record: Record, name: str) -> str:
    kind = lens.kinds[record.kind]
    declared = {field.public_name: field.name for field in kind.fields}
    if name in declared:
        return declared[name]
    if name == "tags" and kind.has_tags:
        return TAG_PREFIX
    custom = custom_field(name.removeprefix(CUSTOM_PREFIX))
    if any(custom in write.record.values for write in _writes(lens.view, record.id)):
        return custom
    raise invalid("field", f"should be one of {', '.join(declared)}, or a custom field that it had")


def is_field(stored: str, wanted: str) -> bool:
    """Each tag is stored as a field of its own, but they are asked about as one."""
    return stored.startswith(wanted) if wanted == TAG_PREFIX else stored == wanted


def field_changes(view: View, wanted: ActivityFilter) -> Iterator[Spot]:
    """The applies and undos that wrote the field, last first. The record's stream names them."""
    facets, (since, until) = set(view.activity.facets(wanted)), wanted.period
    for write in _writes(view, wanted.record or ""):
        is_written = any(is_field(name, wanted.field or "") for name in transitions(write))
        if is_written and (made := _making(view, write)):
            at = microseconds(made.at)
            if since <= at < until and facet_of(made) in facets:
                yield Spot(at, made.position)


def record_before(lens: Lens, record: Record, until: datetime | None) -> dict[str, Any] | None:
    """None if it did not exist then. What it referred to has today's names."""

    def at(version: int) -> Recorded:
        return lens.view.log.at({record.id: version})[0]

    (last,) = lens.view.log.latest([record.id])
    versions = range(1, last.version + 1)
    version = bisect_left(versions, until, key=lambda v: at(v).at) if until else last.version
    then = record_after(at(version)) if version else None
    return lens.show([then], detailed=True)[0] if then else None


def readerships(view: View, usage: list[Usage]) -> list[Readership]:
    """By connection, the latest first."""
    names = names_of(view, (each.facet.user for each in usage))
    apps = apps_of(view, (each.facet.connection for each in usage))
    found: dict[str, Readership] = {}
    for facet, reads, last_at in sorted(usage, key=lambda each: each.last_at):
        earlier = found.pop(facet.connection, None)
        found[facet.connection] = Readership(
            fence(names(facet)),
            fence(apps[facet.connection]),
            facet.connection,
            reads + (earlier.reads if earlier else 0),
            moment(last_at),
        )
    return list(reversed(found.values()))[:MAX_READERS]


def _writes(view: View, record_id: str) -> Iterator[Write]:
    events = (recorded.event for recorded in reversed(view.log.history(record_id)))
    return (event for event in events if isinstance(event, Write))


def _making(view: View, write: Write) -> Recorded | None:
    """None while the write's job is still running."""
    for recorded in reversed(view.log.history(write.change)):
        if getattr(recorded.event, "versions", {}).get(write.record.id) == write.record.version:
            return recorded
    return None
