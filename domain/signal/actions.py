"""Signal's change actions."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from countermand.domain.kit import (
    PERSON,
    Action,
    AnyAction,
    Create,
    Edit,
    Inputs,
    Line,
    Nested,
    Plan,
    Record,
    Records,
    archives_and_restores,
    bulk_updates,
    creates,
    creating,
    defines_custom_fields,
    editing,
    invalid,
    match_key,
    merges,
    record_by_id,
    tags_and_untags,
    updates,
)
from countermand.domain.signal.call_offs import CALL_OFF_ACTIONS
from countermand.domain.signal.kinds import (
    ACCOUNT,
    ACTIVITY,
    ARCHIVABLE,
    COMPANY,
    CONTACT,
    CUSTOMISABLE,
    DEAL,
    NOTE,
    PROSPECT,
    TASK,
    WORKED_ON,
)
from countermand.domain.signal.prospects import CONVERT_PROSPECT
from countermand.domain.signal.reports import CREATE_SALES_REPORT
from countermand.domain.signal.spark import PROSPECT_SPARK
from countermand.domain.signal.stages import (
    DEALS,
    PIPELINE,
    STAGE,
    Status,
    new_stage,
    next_position,
    stages_of,
)

MAX_STAGES_PER_PIPELINE = 100
DEFINE_CUSTOM_FIELD = defines_custom_fields(CUSTOMISABLE)
_KEEPS_DIRECTORY = replace(COMPANY.need, admin=True)
_CONFIGURES_DEALS = replace(DEALS, admin=True)


class MoveDealStage(Inputs):
    deal: Line = Field(description="The deal's id or name.")
    stage: Line = Field(description="A stage's id, or its name in the deal's pipeline.")
    pipeline: Line | None = Field(None, description="Only to move it to another pipeline.")


def move_deal_stage(inputs: MoveDealStage, records: Records) -> Plan:
    deal = records.get(DEAL, inputs.deal)
    given = inputs.model_dump(exclude_none=True)
    return Plan(
        [Edit(deal, {"stage": DEAL.field("stage").take(given, deal.get("stage"), records)})]
    )


class AssignRecord(Inputs):
    record: Line = Field(
        description="The id of an account, a contact, a deal, a prospect or a task."
    )
    owner: Line = Field(description="`me`, or a person's name, email or id.")


def assign_record(inputs: AssignRecord, records: Records) -> Plan:
    record = record_by_id(inputs.record, WORKED_ON, records)
    return Plan([Edit(record, {"owner": records.get(PERSON, inputs.owner).id})])


class CreatePipeline(Inputs):
    name: Line
    stages: Nested[Annotated[list[Line], Field(min_length=1, max_length=20)]] = Field(
        description="The open stages, in order. Won and Lost follow them."
    )


def create_pipeline(inputs: CreatePipeline, records: Records) -> Plan:
    pipeline = Create(records.new_id(PIPELINE), {"name": inputs.name})
    closing = {"won": "Won", "lost": "Lost"}
    stages = [(name, "open") for name in inputs.stages if match_key(name) not in closing]
    stages += [(name, status) for status, name in closing.items()]
    _check_distinct("stages", [name for name, _ in stages])
    if len(stages) == len(closing):
        raise invalid("stages", "should name an open stage, since Won and Lost are always added")
    return Plan(
        [
            pipeline,
            *(
                new_stage(pipeline.id, name, status, position, records)
                for position, (name, status) in enumerate(stages, start=1)
            ),
        ]
    )


class CreateStage(Inputs):
    pipeline: Line = Field(description="The pipeline's id or name.")
    name: Line
    status: Status = Field("open", description="The status of a deal in this stage.")


def create_stage(inputs: CreateStage, records: Records) -> Plan:
    pipeline = records.get(PIPELINE, inputs.pipeline)
    stages = stages_of(pipeline.id, records)
    if len(stages) >= MAX_STAGES_PER_PIPELINE:
        raise invalid("pipeline", f"already has {MAX_STAGES_PER_PIPELINE} stages, the most allowed")
    _check_unused(inputs.name, stages)
    return Plan(
        [new_stage(pipeline.id, inputs.name, inputs.status, next_position(stages), records)]
    )


_EDIT_STAGE = updates(
    STAGE, "Rename or reorder a stage.", only=("name", "position"), need=_CONFIGURES_DEALS
)


def update_stage(inputs: Inputs, records: Records) -> Plan:
    plan = _EDIT_STAGE.plan_one(inputs, records)
    match plan.steps:
        case [Edit(record=stage, values={"name": str(name)})]:
            stages = stages_of(stage.values["pipeline"], records)
            _check_unused(name, [other for other in stages if other.id != stage.id])
    return plan


def first_pipeline(records: Records) -> Plan:
    """What a new workspace starts with, so that its first deal has somewhere to go."""
    stages = ["Prospecting", "Qualified", "Proposal", "Negotiation"]
    return create_pipeline(CreatePipeline(name="Sales", stages=stages), records)


def _check_unused(name: str, stages: Sequence[Record]) -> None:
    if any(match_key(stage.name) == match_key(name) for stage in stages):
        raise invalid("name", "the pipeline already has a stage of that name")


def _check_distinct(field: str, names: Sequence[str]) -> None:
    if len(set(map(match_key, names))) < len(names):
        raise invalid(field, "two stages of one pipeline cannot share a name")


ACTIONS: Sequence[AnyAction] = [
    creates(ACCOUNT, "Create an account: a company that the team sells to."),
    updates(ACCOUNT, "Set or clear fields of an account."),
    creates(CONTACT, "Create a contact: a person at an account."),
    updates(CONTACT, "Set or clear fields of a contact."),
    creates(DEAL, "Create a deal."),
    updates(DEAL, "Set or clear fields of a deal."),
    Action(
        "move_deal_stage",
        "Move a deal to another stage, which is also how it is won, lost or reopened.",
        MoveDealStage,
        move_deal_stage,
        touches=editing(DEAL, fields=["stage"]),
        need=DEALS,
    ),
    Action(
        "assign_record",
        "Set who a record is Assigned To.",
        AssignRecord,
        assign_record,
        touches=editing(fields=["owner"]),
        works_on=WORKED_ON,
    ),
    Action(
        "create_pipeline",
        "Create a pipeline with its stages.",
        CreatePipeline,
        create_pipeline,
        touches=creating(PIPELINE, STAGE),
        need=_CONFIGURES_DEALS,
    ),
    updates(PIPELINE, "Rename a pipeline.", need=_CONFIGURES_DEALS),
    Action(
        "create_stage",
        "Add a stage to a pipeline, after the others of its status.",
        CreateStage,
        create_stage,
        touches=creating(STAGE),
        need=_CONFIGURES_DEALS,
    ),
    dataclasses.replace(_EDIT_STAGE, plan=update_stage),
    creates(PROSPECT, "Create a prospect: a company or a person who may become a customer."),
    updates(PROSPECT, "Set or clear fields of a prospect."),
    CONVERT_PROSPECT,
    PROSPECT_SPARK,
    creates(COMPANY, "Add a company to Prospect Spark's directory.", need=_KEEPS_DIRECTORY),
    updates(COMPANY, "Correct a company in the directory.", need=_KEEPS_DIRECTORY),
    creates(
        TASK, "Create a task, on its own or about an account, a contact, a deal or a prospect."
    ),
    updates(TASK, "Set or clear fields of a task. Set status to done to complete it."),
    creates(NOTE, "Add a note to an account, a contact, a deal or a prospect."),
    updates(NOTE, "Correct a note."),
    creates(ACTIVITY, "Log a call, an email or a meeting that has happened. It sends nothing."),
    updates(ACTIVITY, "Correct a logged activity."),
    *tags_and_untags(WORKED_ON),
    *archives_and_restores(ARCHIVABLE),
    merges(CUSTOMISABLE),
    bulk_updates(WORKED_ON),
    DEFINE_CUSTOM_FIELD,
    CREATE_SALES_REPORT,
    *CALL_OFF_ACTIONS,
]
