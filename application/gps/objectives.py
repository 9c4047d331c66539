"""What is derived as GPS's records are shown: a synced value, the pace, and what is overdue."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from typing import Any

from countermand.application.gps.conventions import in_our_words
from countermand.application.kit import Call, Condition, Lens, Question, Reading, Selection
from countermand.domain.gps.kinds import window
from countermand.domain.gps.pace import Status, pace_of
from countermand.domain.kit import Reason, Record, Refusal, Values, as_number, invalid

UNFINISHED = Condition("status", "any_of", ["open", "in_progress"])


def today(call: Call) -> date:
    return call.engine.clock().date()


def read_source(call: Call, lens: Lens, objective: Values) -> Reading:
    source = call.engine.sources.get(objective["sync_source"] or "")
    if source is None:
        choices = ", ".join([*call.engine.sources, "none"])
        raise invalid("source", "there is no such source", f"Use one of: {choices}.")
    question = Question(*window(objective), objective.get("sync_currency"))
    return source.read_as(objective["sync_as"], lens, question)


def standing(call: Call, lens: Lens, objective: Record) -> dict[str, Any]:
    """A synced value that can no longer be read is unknown, never the last one seen."""
    derived: dict[str, Any] = {}
    current: Decimal | None = Decimal(objective.values["current_value"])
    if objective.get("sync_source"):
        try:
            reading = read_source(call, lens, objective.values)
            current = reading.value
            derived |= {"sync_leaves_out": reading.left_out} if reading.left_out else {}
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            current = None
            why = in_our_words(refusal.message)
            derived["sync_problem"] = (
                f"The source cannot be read as the person who set it up. {why}"
            )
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
    is_due = (action.get("due_date") or "9") < today(call).isoformat()
    return {"overdue": is_due and action.get("status") in UNFINISHED.values}
