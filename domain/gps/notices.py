"""Whom GPS emails: a new owner of an action, and the attendees of a meeting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import structs

from countermand.domain.kit import AnyAction, Create, Edit, Notice, Plan, Records, Values

OWNER_NOTE = "May email a new owner, which cannot be undone; the summary says."
_ATTENDEES_NOTE = "May email attendees, which cannot be undone; the summary says."

Notices = Callable[[str, Values, Values], Iterator[Notice]]
"""For a record's id, and its values before and after."""


def _emailing(notices: Notices, note: str, action: AnyAction) -> AnyAction:
    def plan(inputs: Any, records: Records) -> Plan:
        made = action.plan_one(inputs, records)
        (step,) = made.steps
        assert isinstance(step, Create | Edit)
        before = step.record.values if isinstance(step, Edit) else {}
        told = notices(step.id, before, {**before, **step.values})
        return structs.replace(made, notices=list(told))

    return replace(action, description=f"{action.description} {note}", plan=plan, emails=True)


def _to_owner(action: str, before: Values, after: Values) -> Iterator[Notice]:
    owner = after.get("owner")
    if owner and owner != before.get("owner") and after["status"] in ("open", "in_progress"):
        news = "An action was assigned to you"
        yield Notice(owner, action, "owner", news, ("due_date",), (("owner", owner),))


def _to_attendees(meeting: str, before: Values, after: Values) -> Iterator[Notice]:
    """Writing up a meeting that was held tells nobody."""
    were, are = _expected(before), _expected(after)
    is_moved = any(before.get(name) != after.get(name) for name in ("date", "time"))
    news = {person: "You are invited to a meeting" for person in are if person not in were}
    if is_moved:
        news |= {person: "A meeting was moved" for person in are if person in were}
    if after["status"] == "cancelled":
        news |= dict.fromkeys(were, "A meeting was cancelled")
    for person, subject in news.items():
        attending = [("attendees", person)] if person in are else []
        only_while = ("status", after["status"] or ""), *attending
        yield Notice(person, meeting, "attendee", subject, ("date", "time"), only_while)


def _expected(meeting: Values) -> list[str]:
    return (meeting.get("attendees") or "").split() if meeting.get("status") == "scheduled" else []


emailing_owner = partial(_emailing, _to_owner, OWNER_NOTE)
emailing_attendees = partial(_emailing, _to_attendees, _ATTENDEES_NOTE)
