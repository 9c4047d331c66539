"""Filtered, sorted listings."""

from collections.abc import Iterator
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field

from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.queries import Condition, Order, Selection
from countermand.application.changes.spreadsheet import as_csv
from countermand.application.connector import Call, Tool, ToolKind
from countermand.application.signal.conventions import FENCE_NOTE, InWorkspace
from countermand.application.signal.read_tools import KindName, ShownRecord, show
from countermand.domain.changes.fields import Reference
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.money import Money
from countermand.domain.changes.records import Record, is_id
from countermand.domain.inputs import Currency, Figure, IsoDay, Line
from countermand.domain.refusals import invalid, not_found
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import DEALS, PIPELINE, STAGE, Status
from countermand.domain.text import Untrusted, fence


class Listing(InWorkspace, Paged):
    owner: Line | None = Field(None, description="`me`, or a person's name, email or id.")
    account: Line | None = Field(None, description="An account's name or id.")
    order: Literal["asc", "desc"] | None = Field(
        None, description="Default: asc for name, else desc."
    )
    response_format: Literal["concise", "detailed", "csv"] = "concise"


class Listed(TypedDict):
    total_matching: int
    next_cursor: str | None
    csv: NotRequired[Untrusted]


class ListRecords(Listing):
    kind: KindName
    sort_by: Literal["created_at", "updated_at", "name"] = "created_at"


class ListedRecords(Listed):
    records: NotRequired[list[ShownRecord]]


async def list_records(call: Call, inputs: ListRecords) -> dict[str, Any]:
    kind = call.connector.kind_named[inputs.kind]
    pager = Pager("list_records", call.authority.workspace.id, inputs)

    def query(lens: Lens) -> dict[str, Any]:
        selection = lens.select(kind, *_by_references(lens, kind, inputs))
        total = {"total_matching": lens.view.records.tally(selection).count}
        return _page(lens, selection, inputs, pager, "records") | total

    return await call.read(query)


class ListDeals(Listing):
    status: Status | None = None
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
    pager = Pager("list_deals", call.authority.workspace.id, inputs)

    def query(lens: Lens) -> dict[str, Any]:
        selection = lens.select(
            DEAL,
            *_by_references(lens, DEAL, inputs),
            *_by_stage(lens, inputs),
            *_by_amount_and_date(inputs, home),
        )
        tally = lens.view.records.tally(selection, "amount")
        totals = {code: Money(total, code).figure for code, total in sorted(tally.totals.items())}
        answer = _page(lens, selection, inputs, pager, "deals") | {
            "total_matching": tally.count,
            "total_amount": totals.pop(home, "0.00"),
            "currency": home,
        }
        return answer | {"other_currency_totals": totals} if totals else answer

    return await call.read(query)


def _page(
    lens: Lens, selection: Selection, inputs: ListRecords | ListDeals, pager: Pager, key: str
) -> dict[str, Any]:
    descending = inputs.order == "desc" if inputs.order else inputs.sort_by != "name"
    order = Order(inputs.sort_by, descending)
    page = pager.page(lens.view.records.page(selection, order, pager.after, pager.limit + 1))
    if inputs.response_format == "csv":
        return {
            "csv": fence(as_csv(lens, selection.kind, page.items)),
            "next_cursor": page.next_cursor,
        }
    shown = show(lens, page.items, detailed=inputs.response_format == "detailed")
    return {key: shown, "next_cursor": page.next_cursor}


def _by_references(lens: Lens, kind: Kind, inputs: Listing) -> Iterator[Condition]:
    for name, reference in (("owner", inputs.owner), ("account", inputs.account)):
        if reference:
            field = kind.declared.get(name)
            if not isinstance(field, Reference):
                raise invalid(name, f"{kind.plural} have no {name}", "Leave it out.")
            yield Condition(name, "any_of", [lens.get(lens.kinds[field.to], reference).id])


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
    for field, lower, upper in (
        ("amount", "min_amount", "max_amount"),
        ("close_date", "close_from", "close_to"),
    ):
        lowest, highest = getattr(inputs, lower), getattr(inputs, upper)
        # An empty page would read as "there are no such deals".
        if lowest is not None and highest is not None and lowest > highest:
            raise invalid(lower, f"is past {upper}, so nothing could match")
        if lowest is not None:
            yield Condition(field, "at_least", [str(lowest)])
        if highest is not None:
            yield Condition(field, "at_most", [str(highest)])
    if inputs.currency or inputs.min_amount is not None or inputs.max_amount is not None:
        yield Condition("amount", "in_currency", [inputs.currency or home])


LIST_TOOLS: list[Tool[Any]] = [
    Tool(
        "list_records",
        title="List records",
        description="Records of one kind, with how many match. Pipelines come with their stages;"
        f" people are those whom a record can be assigned to. {FENCE_NOTE}",
        kind=ToolKind.READ,
        inputs=ListRecords,
        output=ListedRecords,
        run=list_records,
    ),
    Tool(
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
    ),
]
