"""The standard rate limits, for the Launch, Drive and Command plans."""

from countermand.domain.access.rates import HOUR, MINUTE, Rate, by_plan, runaway_thresholds

_CALLS = Rate("calls", "connection", MINUTE, by_plan(60, 120, 240))
_CHANGES = Rate("changes", "person", HOUR, by_plan(150, 300, 600))

STANDARD_RATES = [
    _CALLS,
    Rate("calls", "person", MINUTE, by_plan(120, 240, 480)),
    Rate("changes", "connection", MINUTE, by_plan(15, 30, 60)),
    _CHANGES,
    Rate("changes", "workspace", HOUR, by_plan(300, 600, 1_200)),
    Rate("undos", "person", MINUTE, by_plan(15, 30, 60)),
    *runaway_thresholds(_CALLS, _CHANGES),
]
