"""Filtered, sorted listings."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field, create_model

from countermand.application.changes.filters import kind_names, reference_filters
from countermand.application.changes.finding import show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.queries import Order, Selection
from countermand.application.changes.reader import reading
from countermand.application.changes.spreadsheet import as_csv
from countermand.application.connector import Call, Tool, ToolKind
from countermand.application.standard.conventions import FENCE_NOTE, InWorkspace, ShownRecord
from countermand.domain.changes.fields import Reference
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.where import Filter, Where, conditions_of, stored_field
from countermand.domain.inputs import Inputs, Line
from countermand.domain.refusals import invalid
from countermand.domain.text import Untrusted, fence


class Listing(InWorkspace, Paged):
    where: Where | None = Field(None, description="Filters, all of which a record must pass.")
    sort_by: Line = Field("created_at", description="Any field. Those with no value come last.")
    order: Literal["asc", "desc"] | None = Field(
        None, description="Default: asc for name, else desc."
    )
    response_format: Literal["concise", "detailed", "csv"] = "concise"


class Listed(TypedDict):
    total_matching: int
    next_cursor: str | None
    url: str
    csv: NotRequired[Untrusted]


class ListedRecords(Listed):
    records: NotRequired[list[ShownRecord]]


def list_records_tool(kinds: Sequence[Kind], shortcuts: Collection[str]) -> Tool[Any]:
    """`shortcuts` are the references that get an input of their own, beside `where`."""
    references = {
        name: field for name, field in reference_filters(kinds).items() if name in shortcuts
    }

    async def run(call: Call, inputs: Any) -> dict[str, Any]:
        kind = call.connector.kind_named[inputs.kind]

        def query(lens: Lens) -> dict[str, Any]:
            selection = selected(call, lens, kind, inputs, named_filters(inputs, *references))
            total = {"total_matching": lens.total(selection).count}
            return listed_page(call, lens, selection, inputs, "records") | total

        return await call.read(query)

    fields: dict[str, Any] = {"kind": (kind_names(kinds), ...), **references}
    return Tool(
        "list_records",
        title="List records",
        description="Records of one kind, with how many match. People are those whom a record can"
        f" be assigned to. {FENCE_NOTE}",
        kind=ToolKind.READ,
        inputs=create_model("list_records", __base__=Listing, **fields),
        output=ListedRecords,
        run=run,
    )


def named_filters(inputs: Inputs, *names: str) -> list[Filter]:
    """The filters that inputs named after fields stand for."""
    return [Filter(field=name, value=value) for name in names if (value := getattr(inputs, name))]


def selected(
    call: Call, lens: Lens, kind: Kind, inputs: Any, filters: Iterable[Filter]
) -> Selection:
    """The records that pass the inputs' `where`, and the other filters."""
    lens.authority.check(kind.need)
    records = reading(lens, call.engine.clock())
    return lens.select(kind, *conditions_of(kind, [*filters, *(inputs.where or ())], records))


def listed_page(
    call: Call, lens: Lens, selection: Selection, inputs: Listing, key: str
) -> dict[str, Any]:
    """One page under `key`, or as CSV, with the cursor to the next and the link to the list."""
    pager = Pager(lens.workspace, inputs)
    descending = inputs.order == "desc" if inputs.order else inputs.sort_by != "name"
    order = _order(call, lens, selection.kind, inputs.sort_by, descending)
    page = pager.page(lens.view.records.page(selection, order, pager.after, pager.limit + 1))
    onward = {"next_cursor": page.next_cursor, "url": call.url_of_list(selection.kind)}
    if inputs.response_format == "csv":
        return {"csv": fence(as_csv(lens, selection.kind, page.items))} | onward
    shown = show(call, lens, page.items, detailed=inputs.response_format == "detailed")
    return {key: shown} | onward


def _order(call: Call, lens: Lens, kind: Kind, name: str, descending: bool) -> Order:
    for reference in kind.references:
        if name in reference.borrows:
            _check_seen(lens, reference, lens.kinds[reference.to].field(name))
            return Order(reference.name, descending, borrowed=name)
    stored, definition = stored_field(kind, name, reading(lens, call.engine.clock()), "sort_by")
    _check_seen(lens, kind.field(stored))
    return Order(
        stored, descending, as_number=bool(definition and definition.get("type") == "number")
    )


def _check_seen(lens: Lens, *fields: object) -> None:
    """The order, and the cursor, would give away the names of records that are hidden."""
    for field in fields:
        if isinstance(field, Reference) and not lens.sees_all(target := lens.kinds[field.to]):
            raise invalid("sort_by", f"some {target.plural} are hidden from this connection")
