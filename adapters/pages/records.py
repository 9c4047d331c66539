"""A record's page, which an answer's `url` opens: what `fetch` would show, and its history."""

from collections.abc import Iterator
from typing import Any

from countermand.adapters.pages import showing
from countermand.adapters.pages.desk import Desk, desk_of_record, visible_record
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.changes.finding import show
from countermand.application.changes.forms.actions import archive_action, may_edit
from countermand.application.changes.forms.controls import custom_label
from countermand.application.changes.history import open_to_undo, past_change
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.reader import reading
from countermand.application.changes.timeline import timeline
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.customs import definitions
from countermand.domain.changes.fields import References
from countermand.domain.changes.kinds import ARCHIVED, CUSTOM_PREFIX, Kind, custom_values
from countermand.domain.changes.records import Record
from countermand.domain.text import counted, fence

_DONE = {
    "saved": "Saved.",
    "archived": "Archived.",
    "restored": "Restored.",
    "unchanged": "Nothing was different, so nothing was saved.",
}


class History(Paged):
    id: str


async def record_page(visit: Visit) -> AnyResponse:
    desk, kind, record_id = await desk_of_record(visit)
    call, paging = desk.call, History.parse({"id": record_id, "cursor": visit.query.get("cursor")})

    def query(lens: Lens) -> dict[str, Any]:
        record = visible_record(lens, record_id)
        fields = showing.fields(kind, show(call, lens, [record], detailed=True)[0])
        fields.pop("custom_fields", None)
        history = timeline(call, lens, record, Pager(lens.workspace, paging))
        changes = {entry.change_id for entry in history.items if entry.change_id}
        made, is_archived = visit.query.get("change"), bool(record.get(ARCHIVED.name))
        return {
            "record": record,
            "fields": showing.with_links(lens, [fields])[0],
            "customs": list(_customs(desk, lens, kind, record)),
            "related": list(_related(desk, lens, record)),
            "history": history,
            "undoable": open_to_undo(call, lens.view, changes),
            "made": past_change(call, lens.view, made, detailed=False) if made in changes else None,
            "is_archived": is_archived,
            "may_archive": archive_action(call, kind, restores=is_archived) is not None,
            "may_edit": may_edit(call, record),
        }

    done = _DONE.get(visit.query.get("done") or "")
    found = await call.read(query)
    return desk.page("record", kind, done=done, is_first_page=not paging.cursor, **found)


def _customs(desk: Desk, lens: Lens, kind: Kind, record: Record) -> Iterator[tuple[str, Any]]:
    values = custom_values(record)
    types = definitions(kind, reading(lens, desk.call.engine.clock())) if values else {}
    for name, value in values.items():
        definition = types.get(CUSTOM_PREFIX + name)
        is_box = definition is not None and definition.get("type") == "checkbox"
        yield custom_label(kind, name, definition), value == "true" if is_box else fence(value)


def _related(desk: Desk, lens: Lens, record: Record) -> Iterator[tuple[str, str]]:
    """A link to each list of records that refer to this one."""
    for kind in desk.kinds:
        fields = [
            f for f in kind.references if f.to == record.kind and not isinstance(f, References)
        ]
        for field in fields:
            selection = lens.select(kind, Condition(field.name, "any_of", [record.id]))
            if count := lens.total(selection).count:
                text = counted(count, kind.noun, kind.plural)
                role = "" if field.name == record.kind else f" ({field.name.replace('_', ' ')})"
                yield text + role, desk.list_url(kind, field=field.name, refers_to=record.id)
