"""One page of the trail, newest first, as one person may see it now."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.changes.activity.asking import Asked, within_reach
from countermand.application.changes.activity.calls import CallQueries, KeptCall
from countermand.application.changes.activity.entries import (
    Entry,
    called_entries,
    for_calls,
    kept_at,
    logged_entries,
)
from countermand.application.changes.activity.queries import (
    ActivityFilter,
    Spot,
    Usage,
    microseconds,
)
from countermand.application.changes.activity.records import (
    Readership,
    field_changes,
    is_field,
    readerships,
    record_before,
    traced_record,
)
from countermand.application.changes.history import may_read
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Pager, foreign_cursor
from countermand.application.changes.reader import reading
from countermand.application.connector import Call
from countermand.application.ports import Store
from countermand.domain.changes.card_making import card_of
from countermand.domain.changes.cards import RecordChange
from countermand.domain.changes.change import ChangePreviewed
from countermand.domain.changes.records import Record, Write, differences
from countermand.domain.events import Recorded

# At one instant, a call comes after the events.
_CALLS_FROM = 10**18


class Line(Struct, frozen=True):
    entry: Entry
    change: RecordChange | None = None
    """What it did to the record that was asked about, which a large change's card may not show."""


class Traced(Struct, frozen=True):
    last: Record
    then: dict[str, Any] | None
    """The record as it was at the end of the period."""
    readers: list[Readership]


class Browsed(Struct, frozen=True):
    wanted: ActivityFilter
    lines: list[Line]
    next_cursor: str | None
    traced: Traced | None


async def browse(call: Call, asked: Asked, pager: Pager) -> Browsed:
    wanted = await call.read(lambda lens: within_reach(asked, call, lens))
    before, count = _spot(pager), pager.limit + 1
    called = await for_calls(call.engine.store, wanted)

    def of_calls(calls: CallQueries) -> tuple[list[KeptCall], list[Usage]]:
        start = before and Spot(before.at, before.position - _CALLS_FROM)
        spots = [] if wanted.field else calls.newest(called, start, count)
        reads = replace(called, outcome="read")
        return kept_at(calls, spots), calls.usage(reads) if wanted.record else []

    kept, usage = await call.engine.store.calls.read(of_calls)

    def query(lens: Lens) -> Browsed:
        view = lens.view
        calls = {Spot(one.at, one.position + _CALLS_FROM): one for one in kept}
        spots = sorted([*calls, *_newest(lens, wanted, before, count)], reverse=True)
        page = pager.page([((spot.at, str(spot.position)), spot) for spot in spots])
        events = view.log.at_positions([s.position for s in page.items if s not in calls])
        lines = [
            *map(Line, called_entries(view, [calls[s] for s in page.items if s in calls])),
            *_lines(call, lens, wanted, events),
        ]
        traced = _traced(call, lens, wanted.record, wanted.until, usage) if wanted.record else None
        return Browsed(wanted, sorted(lines, key=_order, reverse=True), page.next_cursor, traced)

    return await call.engine.store.read(lambda view: query(call.lens(view)), is_long=True)


async def count_of(store: Store, wanted: ActivityFilter) -> int:
    """Of the lines on all the pages."""
    if wanted.field:
        return await store.read(lambda view: len([*field_changes(view, wanted)]), is_long=True)
    called = await for_calls(store, wanted)
    logged = await store.read(lambda view: view.activity.count(wanted), is_long=True)
    return logged + await store.calls.read(lambda calls: calls.count(called))


def as_seen_by(call: Call, entry: Entry) -> Entry:
    """Without its card, if that names records of a kind that the person may not read."""
    if entry.card and not may_read(call, [*entry.records, *entry.card.linked_ids()]):
        return replace(entry, card=None, edits=None)
    return entry


def _spot(pager: Pager) -> Spot | None:
    at = pager.after_number
    if at is None or pager.after is None:
        return None
    position = pager.after[1]
    if not (position.isascii() and position.isdigit() and int(position) < 2 * _CALLS_FROM):
        raise foreign_cursor()
    return Spot(at, int(position))


def _newest(lens: Lens, wanted: ActivityFilter, before: Spot | None, count: int) -> list[Spot]:
    if not wanted.field:
        return lens.view.activity.newest(wanted, before, count)
    spots = field_changes(lens.view, wanted)
    return list(islice((spot for spot in spots if before is None or spot < before), count))


def _order(line: Line) -> tuple[int, bool, int]:
    return microseconds(line.entry.at), line.entry.source == "calls", line.entry.position


def _lines(
    call: Call, lens: Lens, wanted: ActivityFilter, events: Sequence[Recorded]
) -> list[Line]:
    return [
        Line(as_seen_by(call, entry), _change_to(lens, wanted, recorded) if wanted.record else None)
        for recorded, entry in zip(events, logged_entries(lens.view, events), strict=True)
    ]


def _change_to(lens: Lens, wanted: ActivityFilter, recorded: Recorded) -> RecordChange | None:
    record_id, versions = wanted.record or "", getattr(recorded.event, "versions", {})
    if record_id not in versions or isinstance(recorded.event, ChangePreviewed):
        return None
    (found,) = lens.view.log.at({record_id: versions[record_id]})
    if not isinstance(write := found.event, Write):
        return None
    (change,) = card_of([write], reading(lens, recorded.at)).changes
    if not wanted.field:
        return change
    rows = zip(differences(write), change.fields, strict=True)
    return replace(change, fields=[row for name, row in rows if is_field(name, wanted.field)])


def _traced(
    call: Call, lens: Lens, record_id: str, until: datetime | None, usage: list[Usage]
) -> Traced:
    last = traced_record(call, lens, record_id)
    return Traced(last, record_before(lens, last, until), readerships(lens.view, usage))
