"""Filtered, sorted listings."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field, create_model

from countermand.application.changes.filters import by_references, kind_names, reference_filters
from countermand.application.changes.finding import show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.queries import Order, Selection
from countermand.application.changes.spreadsheet import as_csv
from countermand.application.connector import Call, Tool, ToolKind
from countermand.application.standard.conventions import FENCE_NOTE, InWorkspace, ShownRecord
from countermand.domain.changes.kinds import Kind
from countermand.domain.text import Untrusted, fence


class Listing(InWorkspace, Paged):
    sort_by: str = "created_at"
    order: Literal["asc", "desc"] | None = Field(
        None, description="Default: asc for name, else desc."
    )
    response_format: Literal["concise", "detailed", "csv"] = "concise"


class Listed(TypedDict):
    total_matching: int
    next_cursor: str | None
    csv: NotRequired[Untrusted]


class ListedRecords(Listed):
    records: NotRequired[list[ShownRecord]]


def list_records_tool(kinds: Sequence[Kind]) -> Tool[Any]:
    references = reference_filters(kinds)

    async def run(call: Call, inputs: Any) -> dict[str, Any]:
        kind = call.connector.kind_named[inputs.kind]

        def query(lens: Lens) -> dict[str, Any]:
            selection = lens.select(kind, *by_references(lens, kind, inputs, references))
            total = {"total_matching": lens.view.records.tally(selection).count}
            return listed_page(call, lens, selection, inputs, "records") | total

        return await call.read(query)

    fields: dict[str, Any] = {
        "kind": (kind_names(kinds), ...),
        "sort_by": (Literal["created_at", "updated_at", "name"], "created_at"),
    }
    return Tool(
        "list_records",
        title="List records",
        description="Records of one kind, with how many match. People are those whom a record can"
        f" be assigned to. {FENCE_NOTE}",
        kind=ToolKind.READ,
        inputs=create_model("list_records", __base__=Listing, **fields, **references),
        output=ListedRecords,
        run=run,
    )


def listed_page(
    call: Call, lens: Lens, selection: Selection, inputs: Listing, key: str
) -> dict[str, Any]:
    """One page under `key`, or as CSV, with the cursor to the next."""
    pager = Pager(lens.workspace, inputs)
    descending = inputs.order == "desc" if inputs.order else inputs.sort_by != "name"
    order = Order(inputs.sort_by, descending)
    page = pager.page(lens.view.records.page(selection, order, pager.after, pager.limit + 1))
    if inputs.response_format == "csv":
        return {
            "csv": fence(as_csv(lens, selection.kind, page.items)),
            "next_cursor": page.next_cursor,
        }
    shown = show(call, lens, page.items, detailed=inputs.response_format == "detailed")
    return {key: shown, "next_cursor": page.next_cursor}
