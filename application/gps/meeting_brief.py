"""What a meeting has to get through."""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.objectives import UNFINISHED, having_status, today
from countermand.application.gps.paging import ShownItem
from countermand.application.kit import Call, Condition, Lens, Order, Tool, ToolKind, show
from countermand.domain.gps.kinds import ACTION, MEETING, MEETINGS, OBJECTIVE
from countermand.domain.gps.pace import NEEDING_ATTENTION
from countermand.domain.kit import Line, Record

MAX_LISTED = 25


class GetBrief(InOrganization):
    meeting: Line | None = Field(None, description="Its title or id. Default: the next one.")


class Brief(TypedDict):
    contract: Literal["gps.meeting/1"]
    organization_id: str
    as_of: date
    meeting: NotRequired[ShownItem]
    actions_due: list[ShownItem]
    actions_from_meeting: list[ShownItem]
    objectives_needing_attention: list[ShownItem]
    hint: NotRequired[str]


def _next_meeting(call: Call, lens: Lens) -> Record | None:
    ahead = Condition("date", "at_least", [today(call).isoformat()])
    meetings = lens.every(lens.select(MEETING, ahead, Condition("status", "any_of", ["scheduled"])))
    return min(meetings, key=lambda m: (m.get("date"), m.get("time") or "~", m.id), default=None)


def _business(call: Call, lens: Lens, meeting: Record) -> dict[str, list[Record]]:
    def actions(*conditions: Condition) -> list[Record]:
        selection = lens.select(ACTION, *conditions)
        page = lens.view.records.page(selection, Order("due_date"), None, MAX_LISTED + 1)
        return [action for _, action in page]

    people = f"{meeting.get('organizer') or ''} {meeting.get('attendees') or ''}".split()
    theirs = [Condition("owner", "any_of", people)] if people else []
    due = Condition("due_date", "at_most", [meeting.values["date"]])
    current = Condition("period_end", "at_least", [today(call).isoformat()])
    behind = having_status(call, lens, lens.select(OBJECTIVE, current, *theirs), NEEDING_ATTENTION)
    return {
        "actions_due": actions(due, UNFINISHED, *theirs),
        "actions_from_meeting": actions(Condition("meeting", "any_of", [meeting.id])),
        "objectives_needing_attention": sorted(behind, key=lambda objective: objective.id),
    }


def get_meeting_brief(call: Call, lens: Lens, inputs: GetBrief) -> dict[str, Any]:
    meeting = lens.get(MEETING, inputs.meeting) if inputs.meeting else _next_meeting(call, lens)
    brief: dict[str, Any] = {
        "contract": "gps.meeting/1",
        "organization_id": lens.workspace,
        "as_of": today(call),
        "actions_due": [],
        "actions_from_meeting": [],
        "objectives_needing_attention": [],
    }
    if meeting is None:
        return brief | {"hint": "No meeting is scheduled."}
    for name, records in _business(call, lens, meeting).items():
        brief[name] = show(call, lens, records[:MAX_LISTED], detailed=False)
        if len(records) > MAX_LISTED:
            brief["hint"] = f"Each list stops at {MAX_LISTED}, and there are more."
    return brief | {"meeting": show(call, lens, [meeting], detailed=True)[0]}


BRIEF = Tool(
    "get_meeting_brief",
    title="Get a meeting's brief",
    description="A meeting with its agenda and the actions that came from it, and its people's"
    " unfinished actions due by then and current objectives that need attention."
    f" {text_note(MEETING, ACTION, OBJECTIVE)}",
    kind=ToolKind.READ,
    need=MEETINGS,
    inputs=GetBrief,
    output=Brief,
    run=in_one_read(get_meeting_brief),
    subject=given_item,
)
