"""GPS's change actions."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import Field

from countermand.domain.gps.kinds import (
    ACTION,
    FILE,
    GOAL,
    MEETING,
    OBJECTIVE,
    ORG_CHART,
    POSITION,
    TIMESHEET_ENTRY,
)
from countermand.domain.gps.notices import OWNER_NOTE, emailing_attendees, emailing_owner
from countermand.domain.gps.progress import RECORD_PROGRESS, RECORD_PROGRESS_BATCH
from countermand.domain.gps.sync import SET_OBJECTIVE_SYNC, check_window_move
from countermand.domain.gps.templates import APPLY_TEMPLATE
from countermand.domain.kit import (
    Action,
    AnyAction,
    Edit,
    Inputs,
    Line,
    Plan,
    Records,
    Remove,
    batch_of,
    creates,
    invalid,
    refused,
    removing,
    updates,
)

HOURS_IN_A_DAY = 24

CREATE_GOAL = creates(GOAL, "Creates a goal: an aim that objectives measure. Default owner: me.")
UPDATE_GOAL = updates(GOAL, "Sets or clears fields of a goal.")
CREATE_OBJECTIVE = creates(
    OBJECTIVE,
    "Creates an objective: a number to reach within a period. Defaults: start 0, direction"
    " towards the target, a period from today to 90 days later, owner me.",
)
CREATE_ACTION = emailing_owner(
    creates(ACTION, "Creates an action: something for a person to do. Default owner: me.")
)
UPDATE_ACTION = emailing_owner(
    updates(
        ACTION,
        "Sets or clears fields of an action. Set status to done to complete it.",
        # What an action follows is fixed, so that none can come to wait on itself.
        only=[field.name for field in ACTION.fields if field.name != "follows"],
    )
)
CREATE_MEETING = emailing_attendees(creates(MEETING, "Creates a meeting. Default organizer: me."))
UPDATE_MEETING = emailing_attendees(
    updates(MEETING, "Sets or clears fields of a meeting, such as its notes.")
)
UPDATE_POSITION = updates(
    POSITION,
    "Renames a position, fills it, or empties it by clearing holder.",
    only=("name", "holder", "department"),
)

_EDIT_OBJECTIVE = updates(
    OBJECTIVE, "Sets or clears fields of an objective. Its value moves only by check-ins."
)
_NEW_ENTRY = creates(TIMESHEET_ENTRY, "Adds time to the person's own timesheet.")


def update_objective(inputs: Any, records: Records) -> Plan:
    """An objective that has had no check-in moves with its start."""
    objective = records.get(OBJECTIVE, inputs.objective)
    plan = _EDIT_OBJECTIVE.plan_one(inputs, records)
    (edit,) = plan.steps
    assert isinstance(edit, Edit)
    check_window_move(objective, edit.values, records.me)
    # A check-in leaves its own mark on the value, even one that equals the start.
    value, start = ((objective.get(n), objective.mark(n)) for n in ("current_value", "start"))
    if "start" in edit.values and value == start:
        return Plan([Edit(objective, {**edit.values, "current_value": edit.values["start"]})])
    return plan


def add_time(inputs: Any, records: Records) -> Plan:
    if records.me is None:
        raise invalid("items", "a timesheet is filled by its own person")
    same_day = records.find(TIMESHEET_ENTRY, "date", [inputs.date.isoformat()], owner=records.me)
    logged = sum(Decimal(entry.values["hours"]) for entry in same_day)
    if logged + inputs.hours > HOURS_IN_A_DAY:
        raise invalid(
            "hours", f"{inputs.date} already has {logged}, and a day has {HOURS_IN_A_DAY}"
        )
    return _NEW_ENTRY.plan_one(inputs, records)


class RemoveEmptyPosition(Inputs):
    position: Line = Field(description="Its title or id.")


def remove_empty_position(inputs: RemoveEmptyPosition, records: Records) -> Plan:
    position = records.get(POSITION, inputs.position)
    if position.get("holder"):
        raise refused("Someone holds that position.", "Empty it first with update_position.")
    if records.find(POSITION, "reports_to", [position.id]):
        raise refused("Other positions report to that one.", "Remove those first.")
    return Plan([Remove(position)])


UPDATE_OBJECTIVE = replace(_EDIT_OBJECTIVE, plan=update_objective)
REMOVE_EMPTY_POSITION = Action(
    "remove_empty_position",
    "Removes a position that nobody holds and no other reports to.",
    RemoveEmptyPosition,
    remove_empty_position,
    touches=removing(POSITION),
    need=ORG_CHART,
)
CREATE_ACTIONS = batch_of(
    CREATE_ACTION,
    "create_actions_batch",
    f"Creates actions, in order. Default owner: me. {OWNER_NOTE}",
)
CREATE_POSITIONS = batch_of(
    creates(POSITION, "Adds a position."),
    "create_org_chart_positions",
    "Adds positions to the org chart.",
)
FILL_TIMESHEET = batch_of(
    replace(_NEW_ENTRY, plan=add_time), "fill_timesheet", "Adds time to the person's own timesheet."
)

ACTIONS: Sequence[AnyAction] = [
    CREATE_GOAL,
    UPDATE_GOAL,
    CREATE_OBJECTIVE,
    UPDATE_OBJECTIVE,
    RECORD_PROGRESS,
    RECORD_PROGRESS_BATCH,
    SET_OBJECTIVE_SYNC,
    CREATE_ACTION,
    UPDATE_ACTION,
    CREATE_ACTIONS,
    CREATE_MEETING,
    UPDATE_MEETING,
    CREATE_POSITIONS,
    UPDATE_POSITION,
    REMOVE_EMPTY_POSITION,
    FILL_TIMESHEET,
    APPLY_TEMPLATE,
    creates(FILE, "Lists a file that is kept elsewhere. No tool does this: it is the operator's."),
]
