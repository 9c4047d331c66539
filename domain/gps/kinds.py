"""The records of a plan, and of the organization that carries it out."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

import pydantic

from countermand.domain.kit import (
    Choice,
    Day,
    Field,
    Figure,
    Identifier,
    Kind,
    LongText,
    Module,
    Need,
    Number,
    Owner,
    Record,
    Records,
    Reference,
    References,
    Text,
    Title,
    Values,
    Withheld,
    invalid,
)

USUAL_PERIOD = timedelta(days=90)
MEETINGS = Need(module=Module("gps.meetings"))
ORG_CHART = Need(module=Module("gps.org_chart"))
TIMESHEETS = Need(module=Module("gps.timesheets"))
STRATEGY = Need(module=Module("gps.strategy"))

_DESCRIPTION = LongText("description", concise=False)
_OWNER = Owner(description="`me`, or a person's name, email or id.")
_OBJECTIVE = Reference("objective", "An objective's title or id.", to="objective")


class TimeOfDay(Field):
    accepts = Annotated[str, pydantic.Field(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class Hours(Number):
    accepts = Annotated[Figure, pydantic.Field(gt=0, le=24)]


def today(values: Values, records: Records) -> str:
    return records.now.date().isoformat()


def _usual_end(values: Values, records: Records) -> str:
    start = date.fromisoformat(values["period_start"] or "")
    return (min(start, date.max - USUAL_PERIOD) + USUAL_PERIOD).isoformat()


def _towards_target(values: Values, records: Records) -> str:
    is_below = Decimal(values["target"] or 0) < Decimal(values["start"] or 0)
    return "decrease" if is_below else "increase"


def window(objective: Values) -> tuple[str, str]:
    """The first and last day that its sync reads."""
    first = objective.get("sync_from") or objective["period_start"]
    last = objective.get("sync_to") or objective["period_end"]
    return first or "", last or ""


def check_window(objective: Values, field: str) -> None:
    first, last = window(objective)
    if last < first:
        raise invalid(field, f"the sync's dates would run from {first} back to {last}")


def _check_objective(objective: Record) -> None:
    values = objective.values
    if values["period_end"] < values["period_start"]:
        raise invalid("period_end", "should not be before period_start")
    check_window(values, "period_end" if values.get("sync_from") else "period_start")
    rise = Decimal(values["target"]) - Decimal(values["start"])
    if rise and (rise > 0) != (values["direction"] == "increase"):
        side = "above" if rise > 0 else "below"
        raise invalid(
            "direction",
            f"is {values['direction']}, but the target is {side} the start",
            "Give start, target and direction so that they agree.",
        )


GOAL = Kind(
    "goal",
    [Title(), _OWNER, Day("due_date"), _DESCRIPTION],
    plural="goals",
    told_apart_by=("owner", "due_date"),
)

SYNC_FIELDS = [
    Identifier("sync_source", settable=False),
    Field("sync_measure", settable=False, concise=False),
    Field("sync_currency", settable=False, concise=False),
    Field("sync_metric", settable=False, concise=False),
    Text("sync_event_name", settable=False, concise=False),
    Day("sync_from", settable=False, concise=False),
    Day("sync_to", settable=False, concise=False),
    Reference("sync_as", to="person", settable=False, concise=False),
]

OBJECTIVE = Kind(
    "objective",
    [
        Title(),
        Reference("goal", "The goal it serves: a title or an id.", to="goal"),
        Number("start", "Where it began.", required=True, initial=lambda *_: "0"),
        Number("target", required=True),
        Number("current_value", settable=False, initial=lambda values, _: values["start"]),
        Text("unit", "Such as USD, % or customers."),
        Choice(
            "direction",
            options=("increase", "decrease"),
            required=True,
            initial=_towards_target,
        ),
        Day("period_start", required=True, initial=today),
        Day("period_end", required=True, initial=_usual_end),
        _OWNER,
        _DESCRIPTION,
        *SYNC_FIELDS,
    ],
    plural="objectives",
    told_apart_by=("goal", "owner", "target", "period_end"),
    check=_check_objective,
)

CHECK_IN = Kind(
    "check_in",
    [
        Title(),
        _OBJECTIVE,
        Number("value"),
        Number("add"),
        Day("date"),
        Owner("recorded_by"),
        LongText("note"),
        Identifier("external_id"),
    ],
    singular="check-in",
    plural="check-ins",
)

MEETING = Kind(
    "meeting",
    [
        Title(),
        Day("date", required=True),
        TimeOfDay("time", "HH:MM, in the attendees' own time."),
        Choice("status", options=("scheduled", "held", "cancelled")),
        Owner("organizer", _OWNER.description),
        References(
            "attendees", "The whole list: each `me`, a name, an email or an id.", to="person"
        ),
        LongText("agenda", concise=False),
        LongText("notes", concise=False),
    ],
    plural="meetings",
    need=MEETINGS,
    told_apart_by=("date", "time", "organizer"),
)

ACTION = Kind(
    "action",
    [
        Title(),
        Choice("status", options=("open", "in_progress", "done", "cancelled")),
        Day("due_date"),
        _OWNER,
        _OBJECTIVE,
        Reference("meeting", "The meeting it came from: a title or an id.", to="meeting"),
        Reference("follows", "The action to be done first: a title or an id.", to="action"),
        _DESCRIPTION,
    ],
    plural="actions",
    told_apart_by=("owner", "due_date", "status"),
)

POSITION = Kind(
    "position",
    [
        Title(),
        Reference(
            "holder", "`me`, or a person's name, email or id. Without one it is empty.", to="person"
        ),
        Reference(
            "reports_to", "A position's title or id; an earlier item's will do.", to="position"
        ),
        Text("department"),
    ],
    plural="positions",
    need=ORG_CHART,
    told_apart_by=("holder", "department", "reports_to"),
)

TIMESHEET_ENTRY = Kind(
    "timesheet_entry",
    [
        Title(description="What the time was spent on."),
        Day("date", required=True, indexed=True),
        Hours("hours", required=True),
        Owner("person", settable=False),
        _OBJECTIVE,
        Reference("action", "An action's title or id.", to="action"),
    ],
    plural="timesheet entries",
    need=TIMESHEETS,
    is_private=True,
    told_apart_by=("date", "hours"),
)

FILE = Kind(
    "file",
    [
        Text("name", required=True),
        Text("type", "Such as application/pdf.", required=True),
        Day("date", initial=today),
        Withheld("location", "Where the file is kept. No assistant is ever shown it."),
    ],
    plural="files",
    told_apart_by=("type", "date"),
)

KINDS = [GOAL, OBJECTIVE, CHECK_IN, ACTION, MEETING, POSITION, TIMESHEET_ENTRY, FILE]
