"""What is derived as GPS's records are shown: a synced value, the pace, and what is overdue."""

from collections.abc import Collection
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from countermand.application.gps.conventions import in_our_words
from countermand.application.kit import Call, Condition, Followed, Lens, Selection, latest_of
from countermand.domain.gps.kinds import OBJECTIVE, window
from countermand.domain.gps.pace import Pace, Status, pace_of
from countermand.domain.kit import Question, Record, Values, as_number

UNFINISHED = Condition("status", "any_of", ["open", "in_progress"])
STANDING_TYPES = {
    "current_value": float | None,
    "synced_at": datetime,
    **Pace.__annotations__,
    **dict.fromkeys(("sync_problem", "sync_leaves_out"), str),
}


def today(call: Call) -> date:
    return call.engine.clock().date()


def followed_by(objective: Values) -> Followed:
    about = (objective.get(f"sync_{name}") for name in ("currency", "metric", "event_name"))
    question = Question(*window(objective), *about)
    return Followed(objective["sync_source"] or "", question, objective["sync_as"])


def followed_figures(lens: Lens) -> list[Followed]:
    synced = lens.every(lens.select(OBJECTIVE, Condition("sync_source", "not_empty")))
    return [followed_by(objective.values) for objective in synced]


def standing(call: Call, lens: Lens, objective: Record) -> dict[str, Any]:
    derived: dict[str, Any] = {}
    current: Decimal | None = Decimal(objective.values["current_value"])
    if objective.get("sync_source"):
        latest = latest_of(call.engine, lens, followed_by(objective.values))
        current = latest.reading.value if latest.reading else None
        about = {
            "synced_at": latest.read_at,
            "sync_problem": latest.problem and in_our_words(latest.problem),
            "sync_leaves_out": latest.reading and latest.reading.left_out,
        }
        derived = {name: value for name, value in about.items() if value}
    pace = pace_of(objective, current, today(call))
    return {
        "current_value": None if current is None else as_number(current),
        **pace._asdict(),
        **derived,
    }


def having_status(
    call: Call, lens: Lens, selection: Selection, wanted: Collection[Status]
) -> list[Record]:
    """The status depends on today and on live sources, so no table holds it."""
    return [o for o in lens.every(selection) if standing(call, lens, o)["status"] in wanted]


def lateness(call: Call, lens: Lens, action: Record) -> dict[str, Any]:
    due = action.get("due_date")
    is_past = due is not None and due < today(call).isoformat()
    return {"overdue": is_past and action.get("status") in UNFINISHED.values}
