"""Listing and totalling deals."""

from typing import Annotated, Any, NotRequired

from pydantic import Field

from countermand.application.kit import (
    FENCE_NOTE,
    UNLISTED,
    Call,
    InWorkspace,
    Lens,
    Listed,
    Listing,
    ShownRecord,
    Tool,
    ToolKind,
    by_range,
    listed_page,
    named_filters,
    reading,
    selected,
)
from countermand.domain.kit import (
    Currency,
    Figure,
    Filter,
    IsoDay,
    Line,
    Untrusted,
    Where,
    conditions_of,
)
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import DEALS, Status
from countermand.domain.signal.totals import GROUPINGS, InMoney, in_money, totals_by


class DealFilters(InWorkspace):
    status: Status | None = None
    owner: Line | None = Field(None, description="`me`, or a person's name, email or id.")
    pipeline: Line | None = Field(None, description="A name or an id.")
    close_from: IsoDay | None = Field(None, description="Earliest close date, inclusive.")
    close_to: IsoDay | None = Field(None, description="Latest close date, inclusive.")


class ListDeals(DealFilters, Listing):
    account: Line | None = Field(None, description="A name or an id.")
    stage: Line | None = Field(None, description="An id, or its name in any pipeline.")
    min_amount: Figure | None = None
    max_amount: Figure | None = None
    currency: Currency | None = Field(
        None, description="ISO 4217. Only deals in it. Amount limits imply the workspace's."
    )


class ShownDeal(ShownRecord, total=False):
    name: Untrusted
    amount: str
    currency: str
    status: Status
    stage: dict[str, Any]
    pipeline_id: str
    account: dict[str, Any]
    contact: dict[str, Any]
    owner: dict[str, Any]
    close_date: str
    product: Untrusted


class ListedDeals(Listed):
    deals: NotRequired[list[ShownDeal]]
    total_amount: str
    currency: str
    other_currency_totals: NotRequired[dict[str, str]]


async def list_deals(call: Call, inputs: ListDeals) -> dict[str, Any]:
    home = call.authority.workspace.currency

    def query(lens: Lens) -> dict[str, Any]:
        amounts = _between("amount", inputs, "min_amount", "max_amount")
        filters = [
            *_filters(inputs),
            *named_filters(inputs, "account", "stage", "currency"),
            *amounts,
        ]
        selection = selected(call, lens, DEAL, inputs, filters)
        tally = lens.total(selection)
        page = listed_page(call, lens, selection, inputs, "deals")
        return page | {"total_matching": tally.count, **in_money(tally, home), "currency": home}

    return await call.read(query)


class GetPipelineTotals(DealFilters):
    group_by: Line = Field(description=GROUPINGS)
    where: Where | None = Field(None, description="More filters, as in list_deals.")


class Group(InMoney):
    group: Any
    count: int


class PipelineTotals(InMoney):
    groups: list[Annotated[Group, UNLISTED]]
    groups_not_shown: NotRequired[int]
    total_matching: int
    currency: str
    url: str


async def get_pipeline_totals(call: Call, inputs: GetPipelineTotals) -> dict[str, Any]:
    def query(lens: Lens) -> dict[str, Any]:
        records = reading(lens, call.engine.clock())
        conditions = conditions_of(DEAL, [*_filters(inputs), *(inputs.where or ())], records)
        return totals_by(inputs.group_by, conditions, records) | {"url": call.url_of_list(DEAL)}

    return await call.read(query)


def _filters(inputs: DealFilters) -> list[Filter]:
    dates = _between("close_date", inputs, "close_from", "close_to")
    return [*named_filters(inputs, "status", "owner", "pipeline"), *dates]


def _between(field: str, inputs: DealFilters, lower: str, upper: str) -> list[Filter]:
    ends = by_range(field, inputs, lower, upper)
    return [Filter.parse({"field": field, "op": end.test, "value": end.values[0]}) for end in ends]


LIST_DEALS = Tool(
    "list_deals",
    title="List deals",
    description="Deals that pass every filter given. total_matching and total_amount cover all"
    " pages. total_amount is a decimal in the workspace's currency; other currencies are"
    f" totalled apart, never converted. {FENCE_NOTE}",
    kind=ToolKind.READ,
    need=DEALS,
    inputs=ListDeals,
    output=ListedDeals,
    run=list_deals,
)

PIPELINE_TOTALS = Tool(
    "get_pipeline_totals",
    title="Total the deals by group",
    description=f"How many deals there are in each group, and what they are worth. {FENCE_NOTE}",
    kind=ToolKind.READ,
    need=DEALS,
    inputs=GetPipelineTotals,
    output=PipelineTotals,
    run=get_pipeline_totals,
)
