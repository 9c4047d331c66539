"""A small fictional plan for the demo."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta

from countermand.domain.gps.kinds import (
    ACTION,
    CHECK_IN,
    GOAL,
    MEETING,
    OBJECTIVE,
    POSITION,
    TIMESHEET_ENTRY,
)
from countermand.domain.kit import Create, Kind, Plan, Records, new_record

# Each objective's start, target and unit, and its value at each weekly check-in.
_GOALS = {
    "Win the logistics market": [
        ("New revenue", 0, 120_000, "USD", [6_000, 19_500, 24_000, 41_000, 58_000]),
        ("Pilots started", 0, 12, "pilots", [1, 1, 2, 2, 3]),
        ("Days to deliver", 14, 7, "days", [14, 14, 13, 14, 13]),
    ],
    "Keep every customer": [
        ("Renewal rate", 82, 92, "%", [83, 84, 85, 86, 87]),
        ("Account reviews held", 0, 5, "reviews", [1, 2, 3, 4, 5]),
    ],
}
_ACTIONS = [
    ("Send the pilot terms to Birch Clinics", "Pilots started", -3, "open"),
    ("Map the late deliveries by route", "Days to deliver", 1, "in_progress"),
    ("Find a second carrier", "Days to deliver", 7, "open"),
    ("Publish the renewal price list", "Renewal rate", -6, "done"),
]
_DEPARTMENTS = {
    "Sales": ["Account executive", "Sales engineer"],
    "Operations": ["Dispatcher"],
    "Finance": [],
}
_HOURS = {"Customer visits": {0: 3, 2: 5, 3: 2}, "Planning": {0: 4, 1: 6, 2: 2, 4: 3}}
_AGENDA = "1. Pilots: what is holding them up\n2. Choose a second carrier"


def sample_data(records: Records) -> Plan:
    steps: list[Create] = []
    today = records.now.date()

    def add(kind: Kind, given: Mapping[str, object], **stored: str | None) -> str:
        step = new_record(kind, given, records)
        steps.append(Create(step.id, {**step.values, **stored}))
        return step.id

    objectives = _add_goals(add, today)
    for title, objective, days, status in _ACTIONS:
        action = {"title": title, "due_date": today + timedelta(days), "status": status}
        add(ACTION, action, objective=objectives[objective])
    when = {"date": today + timedelta(2), "time": "09:30"}
    add(MEETING, {"title": "Weekly check-in", "agenda": _AGENDA, **when})
    top = add(POSITION, {"title": "Managing director"}, holder=records.me)
    for name, titles in _DEPARTMENTS.items():
        head = add(POSITION, {"title": f"Head of {name.lower()}"}, department=name, reports_to=top)
        for title in titles:
            add(POSITION, {"title": title}, department=name, reports_to=head)
    monday = today - timedelta(today.weekday())
    for title, week in _HOURS.items():
        for weekday, hours in week.items():
            if (day := monday + timedelta(weekday)) <= today:
                add(TIMESHEET_ENTRY, {"title": title, "date": day, "hours": hours})
    return Plan(steps)


def _add_goals(add: Callable[..., str], today: date) -> dict[str, str]:
    """Returns the objectives' ids, by title."""
    ids = {}
    for aim, objectives in _GOALS.items():
        goal = add(GOAL, {"title": aim})
        for title, start, target, unit, values in objectives:
            measured = {"title": title, "start": start, "target": target, "unit": unit}
            began = {"period_start": today - timedelta(40)}
            ids[title] = add(OBJECTIVE, measured | began, goal=goal, current_value=str(values[-1]))
            for week, value in enumerate(values):
                day = today - timedelta(33 - 7 * week)
                check_in = {"title": f"Check-in of {day}", "date": day, "value": value}
                add(CHECK_IN, check_in, objective=ids[title])
    return ids
