"""One pipeline, stage by stage."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from pydantic import Field

from countermand.application.kit import (
    FENCE_NOTE,
    UNLISTED,
    Call,
    Condition,
    InWorkspace,
    Lens,
    Order,
    Tool,
    ToolKind,
    WithExtras,
    by_references,
    reading,
    show,
)
from countermand.domain.kit import Grouping, Line, Record, Tally, Untrusted, combined, fence
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import DEALS, PIPELINE, default_pipeline, stages_of
from countermand.domain.signal.totals import InMoney, in_money

DEALS_PER_STAGE = 5
_SHORTLIST = 200
_LARGEST_FIRST = Order("amount", descending=True)
_ON_A_TILE = ("id", "name", "amount", "currency", "account", "close_date", "url")


class GetPipelineBoard(InWorkspace):
    pipeline: Line | None = Field(None, description="Default: the first.")
    owner: Line | None = None


class Named(TypedDict):
    id: str
    name: Untrusted


class Column(Named, InMoney):
    status: str
    count: int


class Board(TypedDict):
    pipeline: Named
    stages: list[Annotated[Column, UNLISTED]]
    currency: str
    url: str


def _board(call: Call, lens: Lens, inputs: GetPipelineBoard) -> WithExtras:
    records, home = reading(lens, call.engine.clock()), call.authority.workspace.currency
    named = inputs.pipeline
    pipeline = records.get(PIPELINE, named) if named else default_pipeline(records)
    stages = stages_of(pipeline.id, records)
    owned = list(by_references(lens, DEAL, inputs, ["owner"]))
    in_pipeline = Condition("stage", "any_of", [stage.id for stage in stages])
    tallies = records.tally(DEAL, [in_pipeline, *owned], Grouping("stage"))
    columns = [(stage, tallies.get(stage.id) or combined([])) for stage in stages]
    board = Board(
        pipeline={"id": pipeline.id, "name": fence(pipeline.name)},
        stages=[
            {
                "id": stage.id,
                "name": fence(stage.name),
                "status": stage.values["status"],
                "count": tally.count,
                **in_money(tally, home),
            }
            for stage, tally in columns
        ],
        currency=home,
        url=call.url_of_list(DEAL),
    )
    may_change = call.authority.allows(DEALS.for_writing())
    tiles = _tiles(call, lens, _largest(lens, tallies, owned))
    return WithExtras(board, {"deals": tiles, "may_change": may_change})


def _largest(lens: Lens, tallies: Mapping[str, Tally], owned: Sequence[Condition]) -> list[Record]:
    """Of each stage. One pass over the pipeline finds those of all but its smaller stages."""

    def first(stages: Sequence[str], limit: int) -> list[Record]:
        selection = lens.select(DEAL, Condition("stage", "any_of", stages), *owned)
        return [deal for _, deal in lens.view.records.page(selection, _LARGEST_FIRST, None, limit)]

    shortlist, largest = first(list(tallies), _SHORTLIST), []
    for stage, tally in tallies.items():
        listed = [deal for deal in shortlist if deal.get("stage") == stage]
        wanted = min(tally.count, DEALS_PER_STAGE)
        largest += listed[:wanted] if len(listed) >= wanted else first([stage], wanted)
    return largest


def _tiles(call: Call, lens: Lens, deals: Sequence[Record]) -> dict[str, list[dict[str, Any]]]:
    by_stage: dict[str, list[dict[str, Any]]] = {}
    for deal, shown in zip(deals, show(call, lens, deals, detailed=False), strict=True):
        tile = {name: shown[name] for name in _ON_A_TILE if name in shown}
        by_stage.setdefault(deal.values["stage"], []).append(tile)
    return by_stage


async def get_pipeline_board(call: Call, inputs: GetPipelineBoard) -> WithExtras:
    return await call.read(lambda lens: _board(call, lens, inputs))


PIPELINE_BOARD = Tool(
    "get_pipeline_board",
    title="Show a pipeline",
    description=f"Each stage in order, with its deals' count and value. {FENCE_NOTE}",
    kind=ToolKind.READ,
    need=DEALS,
    inputs=GetPipelineBoard,
    output=Board,
    run=get_pipeline_board,
)
