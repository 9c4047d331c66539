"""Listing and totalling deals."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal, NotRequired

from pydantic import Field

from countermand.application.kit import (
    FENCE_NOTE,
    Call,
    Condition,
    Lens,
    Listed,
    Listing,
    Question,
    Reading,
    ShownRecord,
    Source,
    Tool,
    ToolKind,
    by_range,
    by_references,
    listed_page,
)
from countermand.domain.kit import (
    Currency,
    Figure,
    IsoDay,
    Line,
    Money,
    Record,
    Untrusted,
    counted,
    is_id,
    not_found,
)
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import DEALS, PIPELINE, STAGE, Status


class ListDeals(Listing):
    status: Status | None = None
    owner: Line | None = Field(None, description="`me`, or a person's name, email or id.")
    account: Line | None = Field(None, description="An account's name or id.")
    pipeline: Line | None = Field(None, description="A pipeline's name or id.")
    stage: Line | None = Field(None, description="A stage's id, or its name in any pipeline.")
    min_amount: Figure | None = None
    max_amount: Figure | None = None
    currency: Currency | None = Field(
        None, description="ISO 4217. Only deals in it. Amount limits imply the workspace's."
    )
    close_from: IsoDay | None = Field(None, description="Earliest close date, inclusive.")
    close_to: IsoDay | None = Field(None, description="Latest close date, inclusive.")
    sort_by: Literal["created_at", "updated_at", "name", "amount", "close_date"] = Field(
        "created_at", description="Deals with no value come last. Amounts are not converted."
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


class ListedDeals(Listed):
    deals: NotRequired[list[ShownDeal]]
    total_amount: str
    currency: str
    other_currency_totals: NotRequired[dict[str, str]]


async def list_deals(call: Call, inputs: ListDeals) -> dict[str, Any]:
    home = call.authority.workspace.currency

    def query(lens: Lens) -> dict[str, Any]:
        selection = lens.select(
            DEAL,
            *by_references(lens, DEAL, inputs, ("owner", "account")),
            *_by_stage(lens, inputs),
            *_by_amount_and_date(inputs, home),
        )
        tally = lens.view.records.tally(selection, "amount")
        totals = {code: Money(total, code).figure for code, total in sorted(tally.totals.items())}
        answer = listed_page(call, lens, selection, inputs, "deals") | {
            "total_matching": tally.count,
            "total_amount": totals.pop(home, "0.00"),
            "currency": home,
        }
        return answer | {"other_currency_totals": totals} if totals else answer

    return await call.read(query)


def _by_stage(lens: Lens, inputs: ListDeals) -> Iterator[Condition]:
    if not (inputs.status or inputs.pipeline or inputs.stage):
        return
    stages = _stages_called(lens, inputs.stage) if inputs.stage else lens.every(lens.select(STAGE))
    pipeline = lens.get(PIPELINE, inputs.pipeline).id if inputs.pipeline else None
    wanted = [
        stage.id
        for stage in stages
        if inputs.status in (None, stage.get("status"))
        and pipeline in (None, stage.get("pipeline"))
    ]
    yield Condition("stage", "any_of", wanted)


def _stages_called(lens: Lens, reference: str) -> list[Record]:
    if is_id(reference):
        return [lens.get(STAGE, reference)]
    if stages := lens.every(lens.select(STAGE, Condition("name", "any_of", [reference]))):
        return stages
    raise not_found("stage", "list_records with kind pipeline shows every stage.")


def _by_amount_and_date(inputs: ListDeals, home: str) -> Iterator[Condition]:
    yield from by_range("amount", inputs, "min_amount", "max_amount")
    yield from by_range("close_date", inputs, "close_from", "close_to")
    if inputs.currency or inputs.min_amount is not None or inputs.max_amount is not None:
        yield Condition("amount", "in_currency", [inputs.currency or home])


def _read_won_deals(lens: Lens, question: Question) -> Reading:
    won = list(_by_stage(lens, ListDeals(status="won")))
    dates = (
        Condition("close_date", "at_least", [question.first_day]),
        Condition("close_date", "at_most", [question.last_day]),
    )
    tally, currency = lens.view.records.tally, question.currency
    in_period = tally(lens.select(DEAL, *won, *dates), "amount")
    dated = tally(lens.select(DEAL, *won, Condition("close_date", "at_least", ["0"]))).count
    undated = tally(lens.select(DEAL, *won)).count - dated
    left_out = [f"{counted(undated, 'won deal')} with no close date."] if undated else []
    if currency is None:
        return Reading(Decimal(in_period.count), in_period.count, left_out)
    left_out += [
        f"{Money(total, code)}, which is not converted."
        for code, total in sorted(in_period.totals.items())
        if code != currency
    ]
    return Reading(in_period.totals.get(currency, Decimal(0)), in_period.count, left_out)


WON_DEALS = Source("signal_won_deals", "signal", _read_won_deals)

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
