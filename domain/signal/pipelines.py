"""The actions that shape a pipeline, and move a deal through one."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from countermand.domain.kit import (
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
    creating,
    editing,
    invalid,
    match_key,
    updates,
)
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import (
    DEALS,
    MAX_STAGES_PER_PIPELINE,
    PIPELINE,
    STAGE,
    Status,
    new_stage,
    next_position,
    stages_of,
)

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
    if len({match_key(name) for name, _ in stages}) < len(stages):
        raise invalid("stages", "two stages of one pipeline cannot share a name")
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


MOVE_DEAL_STAGE = Action(
    "move_deal_stage",
    "Move a deal to another stage, which is also how it is won, lost or reopened.",
    MoveDealStage,
    move_deal_stage,
    touches=editing(DEAL, fields=["stage"]),
    need=DEALS,
)

PIPELINE_ACTIONS: Sequence[AnyAction] = [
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
]
