"""What a page adds to the trail's lines: how each change stands now, and the filters' choices."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from countermand.application.changes.activity.browsing import Line
from countermand.application.changes.activity.entries import apps_of, names_of
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.history import (
    ALWAYS_REHEARSED,
    PastChange,
    Rehearsal,
    described,
    may_read,
)
from countermand.application.changes.lens import Lens
from countermand.application.connector import Call
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import PREVIEW_LIFETIME
from countermand.domain.changes.records import Record
from countermand.domain.events import fold

MAX_RECORDS_NAMED = 10


class Described(Struct, frozen=True):
    line: Line
    records: Mapping[str, Record]
    """Those that a read returned, as they are now."""
    change: PastChange | None = None
    """On the line of an apply."""
    shown: Card | None = None
    """The preview's card, where what was applied differs from it."""
    has_lapsed: bool = False


class Choices(Struct, frozen=True):
    people: Mapping[str, str]
    apps: Sequence[str]
    actions: Sequence[str]


def describe(call: Call, lens: Lens, lines: Sequence[Line]) -> list[Described]:
    read = (line.entry.records for line in lines if line.entry.outcome == "read")
    records = lens.visible({id_ for ids in read for id_ in ids[:MAX_RECORDS_NAMED]})
    now, rehearsal = call.engine.clock(), Rehearsal(call, lens.view)

    def one(line: Line) -> Described:
        entry = line.entry
        if entry.outcome not in ("applied", "failed") or entry.connector is None:
            return Described(line, records, has_lapsed=now >= entry.at + PREVIEW_LIFETIME)
        change = fold(changes.evolve, lens.view.log.history(entry.subject))
        assert change is not None
        past = described(call, rehearsal, change, detailed=False, room=ALWAYS_REHEARSED)
        shown = change.previewed.event.card if change.previewed else None
        differs = shown and entry.card and shown.changes != entry.card.changes
        is_told = shown and differs and may_read(call, shown.linked_ids())
        return Described(line, records, past, shown if is_told else None)

    return list(map(one, lines))


async def choices(call: Call, wanted: ActivityFilter) -> Choices:
    """Whatever the person can see on the trail, whichever filters they have set."""
    everything = ActivityFilter(
        wanted.workspace,
        wanted.connector,
        None if call.authority.oversees else wanted.viewer,
        with_common=True,
        viewer=wanted.viewer,
    )
    called = await call.engine.store.calls.read(lambda calls: calls.facets(everything))

    def query(lens: Lens) -> Choices:
        logged = lens.view.activity.facets(everything)
        people = {f.user: f for f in (*logged, *called) if f.user and f.workspace == lens.workspace}
        name = names_of(lens.view, people)
        apps = apps_of(lens.view, (facet.connection for facet in called))
        return Choices(
            {facet.user: name(facet) for facet in sorted(people.values(), key=name)},
            sorted({*apps.values(), *(facet.app for facet in logged)}, key=str.casefold),
            sorted({facet.action for facet in (*logged, *called)}),
        )

    return await call.read(query)
