"""Activity over time, from counts that are kept by the hour and by the day."""

from collections import Counter
from datetime import datetime

from msgspec import Struct

from countermand.application.changes.activity.entries import for_calls
from countermand.application.changes.activity.queries import (
    DAY,
    HOUR,
    ActivityFilter,
    microseconds,
    moment,
)
from countermand.application.connector import Call

USUAL_DAYS = 30
MAX_DAYS = 92
MAX_HOURS = 72
SERIES = {
    "changes": ("applied", "undone", "failed"),
    "reads": ("read",),
    "refusals": ("refused",),
    "other": ("done",),
}
_SERIES_OF = {outcome: name for name, outcomes in SERIES.items() for outcome in outcomes}


class Bar(Struct, frozen=True):
    start: datetime
    end: datetime
    counts: dict[str, int]
    """By series."""

    @property
    def total(self) -> int:
        return sum(self.counts.values())


class Chart(Struct, frozen=True):
    is_hourly: bool
    bars: list[Bar]


async def chart(call: Call, wanted: ActivityFilter) -> Chart:
    """Of whole hours or days, in UTC. A long period is cut to its end."""
    end = min(wanted.period[1], microseconds(call.engine.clock()) + 1)
    start = wanted.period[0] if wanted.since else end - (USUAL_DAYS - 1) * DAY
    span = HOUR if end - start <= MAX_HOURS * HOUR else DAY
    starts = range(max(start, end - (MAX_DAYS - 1) * DAY, 0) // span * span, end, span)
    if not starts:
        return Chart(span == HOUR, [])
    period, store = (starts[0], starts[-1] + span), call.engine.store
    called = await for_calls(store, wanted)
    counts: Counter[tuple[int, str | None]] = Counter()
    for tallied in (
        *await store.read(lambda view: view.activity.tallies(wanted, span, *period)),
        *await store.calls.read(lambda calls: calls.tallies(called, span, *period)),
    ):
        counts[tallied.start, _SERIES_OF.get(tallied.outcome)] += tallied.entries
    bars = [Bar(moment(s), moment(s + span), {n: counts[s, n] for n in SERIES}) for s in starts]
    return Chart(span == HOUR, bars)
