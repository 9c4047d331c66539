"""A small fictional plan for the demo."""

from datetime import timedelta

from countermand.domain.gps.kinds import ACTION, GOAL, MEETING, OBJECTIVE, POSITION
from countermand.domain.kit import Create, Kind, Plan, Records, new_record

_OBJECTIVES = [
    ("New revenue", 0, 120_000, 58_000, "USD"),
    ("Pilots started", 0, 12, 3, "pilots"),
    ("Days to deliver", 14, 7, 13, "days"),
]


def sample_data(records: Records) -> Plan:
    steps: list[Create] = []
    today = records.now.date()

    def add(kind: Kind, given: dict[str, object], **stored: str | None) -> str:
        step = new_record(kind, given, records)
        steps.append(Create(step.id, {**step.values, **stored}))
        return step.id

    goal = add(GOAL, {"title": "Win the logistics market"})
    for title, start, target, current, unit in _OBJECTIVES:
        measured = {"title": title, "start": start, "target": target, "unit": unit}
        began = {"period_start": today - timedelta(40)}
        objective = add(OBJECTIVE, measured | began, goal=goal, current_value=str(current))
    add(
        ACTION,
        {"title": "Find a second carrier", "due_date": today + timedelta(7)},
        objective=objective,
    )
    add(MEETING, {"title": "Weekly check-in", "date": today + timedelta(2), "time": "09:30"})
    head = add(POSITION, {"title": "Managing director"}, holder=records.me)
    add(POSITION, {"title": "Head of sales", "department": "Sales"}, reports_to=head)
    return Plan(steps)
