"""Pipelines and their stages. A deal holds only its stage, which gives its pipeline and status."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

import pydantic

from countermand.domain.kit import (
    Candidate,
    Choice,
    Create,
    Kind,
    Line,
    Linked,
    Need,
    Number,
    Reason,
    Record,
    Records,
    Reference,
    Refusal,
    Text,
    by_plan,
    invalid,
    is_id,
    match_key,
    not_found,
)

Status = Literal["open", "won", "lost"]
STATUSES: tuple[Status, ...] = get_args(Status)
DEALS = Need(area="deals")
MAX_STAGES_PER_PIPELINE = 100

PIPELINE = Kind(
    "pipeline",
    [Text("name", required=True)],
    plural="pipelines",
    need=DEALS,
    allowed=by_plan(1, 5, 50),
)

STAGE = Kind(
    "stage",
    [
        Text("name", required=True),
        Reference("pipeline", to="pipeline", required=True),
        Choice("status", "The status of a deal in this stage.", options=STATUSES),
        Number("position", "Orders the stages that share a status."),
    ],
    plural="stages",
    need=DEALS,
    told_apart_by=("pipeline", "status"),
)


def in_order(stages: Iterable[Record]) -> list[Record]:
    """Open stages first, then won, then lost."""
    return sorted(
        stages,
        key=lambda stage: (
            STATUSES.index(stage.values["status"]),
            Decimal(stage.values.get("position", 0)),
            stage.id,
        ),
    )


def stages_of(pipeline: str, records: Records) -> list[Record]:
    return in_order(records.find(STAGE, "pipeline", [pipeline]))


def default_pipeline(records: Records) -> Record:
    """The workspace's oldest pipeline."""
    for pipeline in records.every(PIPELINE):
        return pipeline
    raise not_found("pipeline yet", "Create one with create_pipeline.")


def new_stage(pipeline: str, name: str, status: str, position: int, records: Records) -> Create:
    values = {"name": name, "pipeline": pipeline, "status": status, "position": str(position)}
    return Create(records.new_id(STAGE), values)


def next_position(stages: Sequence[Record]) -> int:
    return int(max((Decimal(stage.values.get("position", 0)) for stage in stages), default=0)) + 1


@dataclass(frozen=True)
class StageField(Reference):
    """A stage, by id or by its name within the deal's pipeline."""

    name: str = "stage"
    description: str | None = "A stage's name or id; it sets the status. New deals get the first."
    _: KW_ONLY
    to: str = "stage"

    clearable = False
    borrows = ("status", "pipeline")

    def inputs(self) -> dict[str, Any]:
        described = pydantic.Field(description="Default: the deal's own, or the workspace's first.")
        return super().inputs() | {"pipeline": Annotated[Line, described]}

    def take(self, given: Mapping[str, Any], current: str | None, records: Records) -> str | None:
        wanted = given.get("stage")
        if "pipeline" in given:
            pipeline = records.get(PIPELINE, given["pipeline"]).id
        elif wanted is None:
            return None
        elif is_id(wanted):
            return records.get(STAGE, wanted).id
        elif current:
            pipeline = records.get(STAGE, current).values["pipeline"]
        else:
            pipeline = default_pipeline(records).id
        stages = stages_of(pipeline, records)
        if wanted is not None:
            return _named(wanted, stages).id
        if any(stage.id == current for stage in stages):
            return current
        # Naming only a pipeline must not reopen a closed deal.
        status = records.get(STAGE, current).values["status"] if current else None
        return next((stage for stage in stages if stage.get("status") == status), stages[0]).id

    def ids_for(self, filter_name: str, value: str, records: Records) -> list[str]:
        if filter_name == "status":
            if value not in STATUSES:
                raise invalid("where", f"status is one of {', '.join(STATUSES)}")
            stages = records.find(STAGE, "status", [value])
        elif filter_name == "pipeline":
            stages = stages_of(records.get(PIPELINE, value).id, records)
        elif is_id(value):
            stages = [records.get(STAGE, value)]
        elif not (stages := records.find(STAGE, "name", [value])):
            raise not_found("stage", "list_records with kind pipeline shows every stage.")
        return [stage.id for stage in stages]

    def default(self, records: Records) -> str:
        return stages_of(default_pipeline(records).id, records)[0].id

    def put(self, answer: dict[str, Any], stored: str, linked: Linked) -> None:
        stage = linked[stored].values
        answer["stage"] = self.show(stored, linked)
        answer["status"], answer["pipeline_id"] = stage["status"], stage["pipeline"]

    def output_types(self) -> dict[str, Any]:
        return super().output_types() | {"status": Status, "pipeline_id": str}

    @property
    def columns(self) -> tuple[str, ...]:
        return "stage", "status"

    def cells(self, stored: str, linked: Linked) -> Sequence[str]:
        return linked[stored].name, linked[stored].values["status"]


def _named(wanted: str, stages: Sequence[Record]) -> Record:
    matches = [s for s in stages if s.id == wanted or match_key(s.name) == match_key(wanted)]
    if len(matches) > 1:
        raise Refusal(
            Reason.AMBIGUOUS_REFERENCE,
            "More than one stage of the pipeline has that name.",
            "Ask which one, then pass its id.",
            candidates=[Candidate(s.id, f"{s.name} ({s.values['status']})") for s in matches],
        )
    if not matches:
        raise Refusal(
            Reason.NOT_FOUND,
            "The pipeline has no such stage.",
            "Use one of its stages, or name another pipeline.",
            detail=f"Its stages are: {', '.join(stage.name for stage in stages)}.",
        )
    return matches[0]
