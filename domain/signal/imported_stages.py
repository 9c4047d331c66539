"""Puts each imported deal in a stage, from its row's pipeline, stage and status."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from countermand.domain.kit import (
    Create,
    ImportDraft,
    Records,
    add_created,
    counted,
    is_id,
    match_key,
    quoted,
)
from countermand.domain.signal.stages import (
    MAX_STAGES_PER_PIPELINE,
    PIPELINE,
    STAGE,
    in_order,
    new_stage,
    next_position,
)

_CLOSED = re.compile(r"[\d\W]*+(?:closed?|deal)?[\W_]*(won|lost)(?:[^\w'\u2019].*)?")
_OPEN = {"open", "active", "in progress", "pending"}
_USUAL_NAMES = {"open": "New", "won": "Won", "lost": "Lost"}


class _Stage(NamedTuple):
    id: str
    name: str
    status: str


@dataclass(eq=False)
class _Pipeline:
    id: str
    name: str
    stages: list[_Stage] = field(default_factory=list)
    next_position: int = 1


class _Unplaced(Exception):
    def __init__(self, column: str, problem: str) -> None:
        self.column = column
        self.problem = problem


def resolve_stages(draft: ImportDraft) -> None:
    if "status" in draft.values and "stage" not in draft.values:
        _take_status_as_stage(draft)
    board = _Board(draft.records)
    place = cache(board.place)
    statuses = draft.read("status", _status)
    ids: list[str | None] = [None] * len(draft.lines)
    overruled = 0
    for row, status in enumerate(statuses):
        cells = draft.cell(row, "pipeline"), draft.cell(row, "stage")
        try:
            ids[row], by_status = place(*cells, status, draft.current(row, "stage"))
            overruled += by_status
        except _Unplaced as unplaced:
            draft.report(row, unplaced.column, unplaced.problem)
    board.complete_new_pipelines()
    draft.values["stage"] = ids
    add_created(draft, PIPELINE, board.new_pipelines)
    labels = [f"{step.values['name']} ({step.values['status']})" for step in board.new_stages]
    add_created(draft, STAGE, board.new_stages, labels)
    if overruled:
        draft.notes.append(
            f"A status of won or lost, not the stage named, places {counted(overruled, 'deal')}."
        )


def _take_status_as_stage(draft: ImportDraft) -> None:
    """A file's only such column holds stages, if it says more than open, won and lost."""
    if not all(_closed_as(c) or match_key(c) in _OPEN for c in draft.first_rows("status")):
        draft.values["stage"] = draft.values.pop("status")
        draft.headings["stage"] = draft.headings["status"]
        draft.notes.append(f"Column {quoted(draft.headings['stage'])} is read as the stage.")


def _closed_as(name: str) -> str | None:
    found = _CLOSED.fullmatch(match_key(name))
    return found[1] if found else None


def _status(cell: str) -> str:
    if status := "open" if match_key(cell) in _OPEN else _closed_as(cell):
        return status
    raise ValueError("is not open, won or lost; to keep it as text, use --map COLUMN=custom")


def _check_found(column: str, cell: str, matches: list[str]) -> None:
    """A name that matches nothing is created, but an id is not."""
    if len(matches) > 1:
        ids = ", ".join(matches)
        raise _Unplaced(column, f"{quoted(cell)} could be any of {ids}; put its id instead")
    if not matches and is_id(cell):
        which = "stage of the pipeline" if column == "stage" else column
        raise _Unplaced(column, f"no {which} has the id {quoted(cell)}")


class _Board:
    """The workspace's pipelines and stages, and those that the import adds."""

    def __init__(self, records: Records) -> None:
        self.new_pipelines: list[Create] = []
        self.new_stages: list[Create] = []
        self._records = records
        self._pipelines = {p.id: _Pipeline(p.id, p.name) for p in records.every(PIPELINE)}
        self._default = next(iter(self._pipelines.values()), None)
        self._named: dict[str, list[_Pipeline]] = defaultdict(list)
        self._homes: dict[str | None, _Pipeline] = {}
        for pipeline in self._pipelines.values():
            self._named[match_key(pipeline.name)].append(pipeline)
        for stage in in_order(records.find(STAGE, "pipeline", self._pipelines)):
            home = self._homes[stage.id] = self._pipelines[stage.values["pipeline"]]
            home.stages.append(_Stage(stage.id, stage.name, stage.values["status"]))
            home.next_position = max(home.next_position, next_position([stage]))

    def place(
        self, pipeline_name: str | None, name: str | None, status: str | None, current: str | None
    ) -> tuple[str, bool]:
        """The stage's id, and whether the status overruled the stage named."""
        pipeline = self._pipeline(pipeline_name, self._homes.get(name) or self._homes.get(current))
        if name is None:
            return self._with_status(pipeline, status, current).id, False
        named = [s for s in pipeline.stages if s.id == name or match_key(s.name) == match_key(name)]
        named = [stage for stage in named if stage.id == current] or named
        _check_found("stage", name, [stage.id for stage in named])
        own_status = named[0].status if named else _closed_as(name) or "open"
        if status in (None, own_status):
            return (named[0] if named else self._add(pipeline, name, own_status)).id, False
        if own_status != "open":
            raise _Unplaced("status", f"is {status}, but the stage {quoted(name)} is {own_status}")
        # Pipedrive leaves a closed deal in the last open stage that it reached.
        return self._with_status(pipeline, status, current).id, True

    def complete_new_pipelines(self) -> None:
        """Like any other pipeline, a new one has somewhere to start, to win and to lose."""
        for created in self.new_pipelines:
            pipeline = self._pipelines[created.id]
            for status in _USUAL_NAMES:
                if all(stage.status != status for stage in pipeline.stages):
                    self._create(pipeline, _USUAL_NAMES[status], status)

    def _pipeline(self, name: str | None, current: _Pipeline | None) -> _Pipeline:
        if name is None:
            return current or self._default or self._pipeline("Sales", None)
        named = [self._pipelines[name]] if name in self._pipelines else self._named[match_key(name)]
        if current and current in named:
            return current
        _check_found("pipeline", name, [pipeline.id for pipeline in named])
        if not named:
            created = Create(self._records.new_id(PIPELINE), {"name": name})
            self.new_pipelines.append(created)
            named.append(self._pipelines.setdefault(created.id, _Pipeline(created.id, name)))
        return named[0]

    def _with_status(self, pipeline: _Pipeline, status: str | None, current: str | None) -> _Stage:
        """The deal's own stage if that will do, or else the first that has the status."""
        for stage in pipeline.stages:
            if stage.id == current and status in (None, stage.status):
                return stage
        status = status or "open"
        first = next((stage for stage in pipeline.stages if stage.status == status), None)
        return first or self._add(pipeline, _USUAL_NAMES[status], status)

    def _add(self, pipeline: _Pipeline, name: str, status: str) -> _Stage:
        missing = _USUAL_NAMES.keys() - {status, *(stage.status for stage in pipeline.stages)}
        if len(pipeline.stages) + len(missing) >= MAX_STAGES_PER_PIPELINE:
            raise _Unplaced("stage", f"a pipeline has at most {MAX_STAGES_PER_PIPELINE} stages")
        return self._create(pipeline, name, status)

    def _create(self, pipeline: _Pipeline, name: str, status: str) -> _Stage:
        step = new_stage(pipeline.id, name, status, pipeline.next_position, self._records)
        self.new_stages.append(step)
        pipeline.next_position += 1
        pipeline.stages.append(stage := _Stage(step.id, name, status))
        return stage
