"""Check-ins. Each is a record of its own, and sets or adds to its objective's current value."""

from datetime import timedelta
from decimal import Decimal
from functools import partial

from pydantic import Field, ValidationInfo, field_validator

from countermand.domain.gps.kinds import CHECK_IN, OBJECTIVE
from countermand.domain.kit import (
    Action,
    Batch,
    Create,
    Edit,
    Figure,
    Inputs,
    IsoDay,
    Items,
    Line,
    Plan,
    Prose,
    Record,
    Records,
    creating,
    editing,
    invalid,
    refused,
)

ALREADY_COUNTED = (
    "That external_id was already counted for this objective, so nothing was added."
    " An id stays spent even if its check-in is undone."
)


class Progress(Inputs):
    objective: Line = Field(description="Its title or id.")
    value: Figure | None = Field(None, description="Sets the current value. Give this or add.")
    add: Figure | None = Field(
        None, validate_default=True, description="Adds to the current value. May be negative."
    )
    external_id: Line | None = Field(
        None,
        description="Another system's id for it, such as an invoice's. Each counts once.",
    )
    date: IsoDay | None = Field(None, description="When it happened. Default: today.")
    note: Prose | None = None

    @field_validator("add")
    @classmethod
    def _one_of_the_two(cls, add: Decimal | None, info: ValidationInfo) -> Decimal | None:
        # A value that was itself refused is not in the data.
        if "value" in info.data and (info.data["value"] is None) == (add is None):
            raise ValueError("give exactly one of value and add")
        return add


class ProgressBatch(Inputs):
    items: Items[Progress]


def record_progress(inputs: Progress, records: Records) -> Plan:
    objective = records.get(OBJECTIVE, inputs.objective)
    # An id is its objective's own, since one invoice may well count towards two.
    keys = [f"{objective.id} {inputs.external_id}"] if inputs.external_id else []
    if any(map(records.is_spent, keys)):
        return Plan([Edit(objective)], notes=[ALREADY_COUNTED])
    if objective.get("sync_source"):
        raise refused(
            "The objective's value comes from its sync, so it takes no check-ins.",
            "Change the source's records, or stop the sync with preview_objective_sync.",
        )
    if inputs.add is None:
        step = Edit(objective, {"current_value": str(inputs.value)}, insists=True)
    else:
        step = Edit(objective, adds={"current_value": inputs.add})
    return Plan([step, _check_in(inputs, objective, records)], spends=keys)


def record_progress_batch(inputs: ProgressBatch, records: Records) -> Batch:
    return Batch([partial(_counted_once, item) for item in inputs.items])


def _counted_once(inputs: Progress, records: Records) -> Plan:
    plan = record_progress(inputs, records)
    if ALREADY_COUNTED in plan.notes:
        raise refused(ALREADY_COUNTED, "Nothing more is needed for this item.")
    return plan


def _check_in(inputs: Progress, objective: Record, records: Records) -> Create:
    day = inputs.date or records.now.date()
    if day > records.now.date() + timedelta(days=1):  # It is already tomorrow somewhere.
        raise invalid("date", "should not be in the future")
    given = inputs.model_dump(mode="json", include={"value", "add", "external_id", "note"})
    about = {"objective": objective.id, "date": day.isoformat(), "recorded_by": records.me}
    return Create(records.new_id(CHECK_IN), {"name": f"Check-in of {day}"} | about | given)


RECORD_PROGRESS = Action(
    "record_objective_progress",
    "Records a check-in: sets an objective's current value, or adds to it.",
    Progress,
    record_progress,
    touches=creating(CHECK_IN) | editing(OBJECTIVE, fields=["current_value"]),
)
RECORD_PROGRESS_BATCH = Action(
    "record_progress_batch",
    "Records check-ins, in order.",
    ProgressBatch,
    record_progress_batch,
    touches=RECORD_PROGRESS.touches,
)
