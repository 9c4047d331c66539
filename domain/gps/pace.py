"""How an objective stands against a straight line from its start to its target."""

from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from countermand.domain.kit import Record

Status = Literal["not_started", "on_track", "at_risk", "off_track", "achieved", "missed", "unknown"]
STATUSES: tuple[Status, ...] = get_args(Status)
NEEDING_ATTENTION: tuple[Status, ...] = ("at_risk", "off_track", "missed", "unknown")

# How far behind the line it may be, as a share of the whole distance.
ON_TRACK_SLACK = Decimal("0.10")
AT_RISK_SLACK = Decimal("0.25")


class Pace(NamedTuple):
    status: Status
    progress_percent: int | None
    expected_percent: int


def pace_of(objective: Record, current: Decimal | None, today: date) -> Pace:
    values = objective.values
    first, last = (date.fromisoformat(values[name]) for name in ("period_start", "period_end"))
    days = (last - first).days + 1
    expected = Decimal(min(max((today - first).days, 0), days)) / days
    if current is None:
        return Pace("unknown", None, int(expected * 100))
    start, target = Decimal(values["start"]), Decimal(values["target"])
    is_met = current >= target if values["direction"] == "increase" else current <= target
    progress = (current - start) / (target - start) if target != start else Decimal(is_met)
    status: Status
    if today < first:
        status = "not_started"
    elif today > last:
        status = "achieved" if is_met else "missed"
    elif target == start:  # A level to hold is achieved only once its period is over.
        status = "on_track" if is_met else "off_track"
    else:
        status = "achieved" if is_met else _by_lag(expected - progress)
    return Pace(status, int(progress * 100), int(expected * 100))


def _by_lag(behind: Decimal) -> Status:
    if behind <= ON_TRACK_SLACK:
        return "on_track"
    return "at_risk" if behind <= AT_RISK_SLACK else "off_track"
