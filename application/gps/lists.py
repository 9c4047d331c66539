"""A list tool for each kind, with filters derived from its fields."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, create_model

from countermand.application.gps.conventions import given_item, in_one_read, text_note
from countermand.application.gps.objectives import having_status
from countermand.application.gps.paging import Listing, page_answer, page_type
from countermand.application.kit import (
    Call,
    Condition,
    Lens,
    Order,
    Page,
    Pager,
    Selection,
    Tool,
    ToolKind,
    WithExtras,
    by_range,
    by_references,
    reference_filters,
    show,
)
from countermand.domain.gps import kinds
from countermand.domain.gps.pace import Status
from countermand.domain.kit import PERSON, IsoDay, Kind, Need, Record


def lists(
    kind: Kind, key: str, description: str, order: Order, dated_by: str | None = None
) -> Tool[Any]:
    references = reference_filters([kind])
    filters = dict(references)
    if stored_status := kind.declared.get("status"):
        filters["status"] = (stored_status.inputs()["status"] | None, None)
    elif kind is kinds.OBJECTIVE:
        filters["status"] = (Status | None, None)
    if dated_by:
        for end, word in (("from_date", "Earliest"), ("to_date", "Latest")):
            filters[end] = (
                IsoDay | None,
                Field(None, description=f"{word} {dated_by}, inclusive."),
            )

    def conditions(lens: Lens, inputs: Any) -> Iterator[Condition]:
        yield from by_references(lens, kind, inputs, references)
        if stored_status and inputs.status:
            yield Condition("status", "any_of", [inputs.status])
        if dated_by:
            yield from by_range(dated_by, inputs, "from_date", "to_date")

    def listed(call: Call, lens: Lens, inputs: Any) -> dict[str, Any]:
        selection = lens.select(kind, *conditions(lens, inputs))
        page, total = _page(call, lens, selection, order, inputs)
        shown = show(call, lens, page.items, detailed=inputs.response_format == "detailed")
        answer = page_answer(key, shown, total, page.next_cursor, lens.workspace)
        return answer | {"url": call.url_of_list(kind)}

    return Tool(
        f"list_{key}",
        title=f"List {kind.plural}",
        description=f"{description} {text_note(kind)}",
        kind=ToolKind.READ,
        need=kind.need,
        inputs=create_model(f"list_{key}", __base__=Listing, **filters),
        output=page_type(key, url=str),
        run=in_one_read(listed),
        subject=given_item,
    )


def _page(
    call: Call, lens: Lens, selection: Selection, order: Order, inputs: Any
) -> tuple[Page[Record], int]:
    pager, records = Pager(lens.workspace, inputs), lens.view.records
    if selection.kind is kinds.OBJECTIVE and inputs.status:
        matching = having_status(call, lens, selection, [inputs.status])
        return pager.page_of_all((("", found.id), found) for found in matching), len(matching)
    page = pager.page(records.page(selection, order, pager.after, pager.limit + 1))
    return page, lens.total(selection).count


_ACTIONS = lists(
    kinds.ACTION, "actions", "Actions, soonest due first.", Order("due_date"), "due_date"
)


async def _list_actions(call: Call, inputs: Any) -> WithExtras:
    answer = {"contract": "gps.actions/1"} | await _ACTIONS.run(call, inputs)
    return WithExtras(answer, {"may_change": call.authority.allows(Need(writes=True))})


_NEWEST_FIRST = Order("date", descending=True)

LIST_TOOLS = [
    lists(kinds.GOAL, "goals", "The plan's goals, oldest first.", Order()),
    lists(
        kinds.OBJECTIVE,
        "objectives",
        "Objectives, each with its current value and its status against pace.",
        Order(),
        "period_end",
    ),
    lists(kinds.CHECK_IN, "check_ins", "Check-ins, latest first.", _NEWEST_FIRST, "date"),
    replace(
        _ACTIONS,
        run=_list_actions,
        output=page_type("actions", url=str, contract=Literal["gps.actions/1"]),
    ),
    lists(kinds.MEETING, "meetings", "Meetings, latest first.", _NEWEST_FIRST, "date"),
    lists(kinds.POSITION, "positions", "The org chart: who holds what, under whom.", Order()),
    lists(
        kinds.TIMESHEET_ENTRY,
        "timesheet_entries",
        "Time logged, latest first: the person's own, or for admins and auditors everyone's.",
        _NEWEST_FIRST,
        "date",
    ),
    lists(
        kinds.FILE,
        "files",
        "Files by name, type and date; never their contents.",
        _NEWEST_FIRST,
        "date",
    ),
    lists(PERSON, "people", "The people whom items can be given to.", Order("name")),
]
