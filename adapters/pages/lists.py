"""The list of each kind of record."""

from collections.abc import Mapping, Sequence
from typing import Any

from countermand.adapters.pages import showing
from countermand.adapters.pages.desk import desk_in
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.changes.finding import searchable, show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Pager
from countermand.application.connector import Call
from countermand.application.standard.listing import Listing, listed_page
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.fields import Flag, Reference, References, Withheld
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Line
from countermand.domain.refusals import Reason, Refusal, invalid, not_found

PAGE_SIZE = 50
_KEPT = ("q", "sort_by", "order", "archived", "field", "refers_to")


class Browse(Listing):
    kind: str
    q: Line | None = None
    archived: bool = False
    field: Line | None = None
    refers_to: Line | None = None
    """With `field`: only the records that refer to this one."""


async def first_list(visit: Visit) -> AnyResponse:
    desk = await desk_in(visit, visit.query.get("workspace"))
    kinds = desk.kinds or [*visit.site.connector.kind_named.values()]  # Whose page says why not.
    return visit.redirect(desk.list_url(kinds[0]))


async def list_page(visit: Visit) -> AnyResponse:
    desk = await desk_in(visit, visit.query.get("workspace"))
    kind = visit.site.connector.kind_named.get(visit.request.path_params["kind"])
    if kind is None:
        raise not_found("list", "Choose one under Records.")
    asked = {name: (visit.query.get(name) or "").strip() for name in _KEPT}
    paging = {"kind": kind.name, "limit": PAGE_SIZE, "cursor": visit.query.get("cursor")}
    found, refusal = None, None
    try:
        inputs = Browse.parse(asked | paging)
        found = await desk.call.read(lambda lens: _found(desk.call, lens, kind, inputs))
    except Refusal as why:
        if why.reason is Reason.UNAVAILABLE:
            raise
        refusal = why  # Shown with the navigation, from which another list or workspace is reached.
    return desk.page(
        "list",
        kind,
        refusal=refusal,
        asked=asked,
        found=found,
        is_first_page=not paging["cursor"],
        is_saved=visit.query.get("done") == "saved",
    )


def _target(lens: Lens, kind: Kind, reference: str) -> Record:
    try:
        return lens.get(kind, reference)
    except Refusal as why:
        if why.reason is not Reason.NOT_FOUND:
            raise
        raise not_found(kind.noun, "Open the list without that filter.") from None


def _found(call: Call, lens: Lens, kind: Kind, inputs: Browse) -> dict[str, Any]:
    lens.authority.check(kind.need)
    conditions, target = [], None
    if inputs.archived and kind.is_archivable:
        conditions.append(Condition(ARCHIVED.name, "not_empty"))
    if inputs.refers_to:
        field = kind.declared.get(inputs.field or "")
        if not isinstance(field, Reference) or isinstance(field, References):
            raise invalid("field", f"{kind.plural} have no such reference")
        target = _target(lens, lens.kinds[field.to], inputs.refers_to)
        conditions.append(Condition(field.name, "any_of", [target.id]))
    selection = lens.select(kind, *conditions)
    if inputs.q:
        searchable(call, lens, inputs.q, [kind.name])
        pager, search = Pager(lens.workspace, inputs), lens.view.search
        page = pager.page(search.page([selection], inputs.q, pager.after, pager.limit + 1))
        shown, cursor = show(call, lens, page.items, detailed=False), page.next_cursor
        total = search.count([selection], inputs.q)
    else:
        listed = listed_page(call, lens, selection, inputs, "shown")
        shown, cursor, total = listed["shown"], listed["next_cursor"], lens.total(selection).count
    cells = showing.with_links(lens, [showing.fields(kind, one) for one in shown])
    return {
        "rows": list(zip(shown, cells, strict=True)),
        "columns": _columns(kind, cells, inputs.sort_by),
        "sortable": () if inputs.q else _sortable(lens, kind),
        "total": total,
        "next_cursor": cursor,
        "target": target,
    }


def _sortable(lens: Lens, kind: Kind) -> list[str]:
    return ["created_at", "updated_at"] + [
        name
        for field in kind.fields
        if field.concise
        and not isinstance(field, Withheld | References | Flag)
        and not (isinstance(field, Reference) and not lens.sees_all(lens.kinds[field.to]))
        for name in (field.filter_names if isinstance(field, Reference) else [field.public_name])
    ]


def _columns(kind: Kind, rows: Sequence[Mapping[str, Any]], sorted_by: str) -> dict[str, str]:
    """The declared fields that have a value on this page, then what the connector derives.

    Each comes with the class of its cells.
    """
    cells = [(name, value) for row in rows for name, value in row.items()]
    left_out = {name for name, value in cells if showing.is_block(value)}
    held = dict.fromkeys(name for name, _ in cells if name not in left_out)
    samples = {name: value for name, value in cells if value is not None}
    declared = [
        field.public_name
        for field in kind.fields
        if field.public_name in held or (field.name != "name" and field.public_name == sorted_by)
    ]
    return {name: showing.cell_class(samples.get(name)) for name in (*declared, *held)}
