"""AI activity: the audit trail with its filters and its chart, an undo, and its export."""

from functools import partial
from typing import Any

from countermand.adapters.pages import rewinding, showing
from countermand.adapters.pages.desk import Desk, every_desk, named_desk
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.workspaces import workspace_of
from countermand.application.changes import undoing
from countermand.application.changes.activity.asking import Asked, within_reach
from countermand.application.changes.activity.browsing import Browsed, as_seen_by, browse
from countermand.application.changes.activity.chart import chart
from countermand.application.changes.activity.describing import (
    MAX_RECORDS_NAMED,
    choices,
    describe,
)
from countermand.application.changes.activity.exporting import Cursor, record_export, trail
from countermand.application.changes.activity.formats import FORMATS, encoded
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.activity.tool import AskedPage
from countermand.application.changes.paging import Pager
from countermand.application.limiter import Charge
from countermand.application.ports import View
from countermand.domain.access.needs import Need
from countermand.domain.access.rates import HOUR
from countermand.domain.changes.activity import OUTCOMES
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.refusals import Reason, Refusal, invalid

PATH = "/settings/activity"
EXPORT_PATH = f"{PATH}/export"
EXPORTS_AN_HOUR = 60


async def activity_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desks = every_desk(visit)
    desk, given = await _desk(visit, desks), _given(visit)
    call, cursor = desk.call, visit.query.get("cursor")
    found: dict[str, Any] = {}
    wanted = await call.read(partial(within_reach, Asked(), call))
    try:
        asked = AskedPage.parse(given | {"cursor": cursor})
        browsed = await browse(call, asked, Pager(desk.workspace.id, asked))
        wanted, found = browsed.wanted, await _found(desk, browsed)
    except Refusal as why:
        if why.reason is Reason.UNAVAILABLE:
            raise
        refusal = why  # Shown with the filters, so that they can be corrected.
    return visit.page(
        "activity",
        refusal=refusal,
        showing=showing,
        desk=desk,
        desks=desks,
        has_no_links=desk.call.connector is not visit.site.connector,
        given=given,
        wanted=wanted,
        choices=await choices(call, wanted),
        outcomes=OUTCOMES,
        found=found,
        url=partial(desk.settings_url, PATH, **given),
        url_of_desk=lambda other: other.settings_url(PATH),
        export_url=desk.settings_url(EXPORT_PATH, **given),
        is_first_page=not cursor,
        is_undone=visit.query.get("done") == "undone" and not refusal,
    )


async def undo(visit: Visit) -> AnyResponse:
    desk = await _desk(visit, every_desk(visit))
    try:
        await undoing.undo(desk.call, visit.form.require("change"))
    except Refusal as refusal:
        why = Refusal(
            refusal.reason, f"Nothing was undone. {refusal.detail or refusal.message}", ""
        )
        return await activity_page(visit, why)
    return visit.redirect(desk.settings_url(PATH, **_given(visit), done="undone"))


async def export(visit: Visit) -> AnyResponse:
    call, form = (await _desk(visit, every_desk(visit))).call, visit.form.require("format")
    if form not in FORMATS:
        raise invalid("format", f"should be one of {', '.join(FORMATS)}")
    wanted = await call.read(partial(within_reach, AskedPage.parse(_given(visit)), call))
    after = visit.form.get("after")
    entries = await trail(visit.engine.store, wanted, Cursor.parse(after) if after else Cursor())
    charge = Charge(f"activity {visit.user.id}", EXPORTS_AN_HOUR, HOUR, "exports of the activity")
    await visit.charge(charge)
    await record_export(visit.engine, call.actor, "the activity", form)
    readable = ((cursor, as_seen_by(call, entry)) async for cursor, entry in entries)
    ending = {"ocsf": "ocsf.jsonl"}.get(form, form)
    return visit.download(encoded(readable, form), "activity", ending)


async def _desk(visit: Visit, desks: list[Desk]) -> Desk:
    """A link that names a record or a connection needs to say no more."""
    record, connection = visit.query.get("record") or "", visit.query.get("connection") or ""

    def query(view: View) -> list[Desk]:
        if is_id(record):
            home = workspace_of(record, view)
            known = (desk for desk in desks if kind_of(record) in desk.call.connector.kind_named)
            return [desk for desk in known if desk.workspace.id == home]
        opened = view.access.connection(connection) if is_id(connection) else None
        its = [desk for desk in desks if opened and desk.call.connector.name == opened.connector]
        return sorted(its, key=lambda desk: bool(opened and desk.workspace.id != opened.workspace))

    likeliest = await visit.engine.store.read(query) if record or connection else []
    return named_desk(visit, [*likeliest, *desks])


def _given(visit: Visit) -> dict[str, str]:
    values = {name: (visit.query.get(name) or "").strip() for name in Asked.model_fields}
    return {name: value for name, value in values.items() if value}


async def _found(desk: Desk, browsed: Browsed) -> dict[str, Any]:
    call, wanted, traced = desk.call, browsed.wanted, browsed.traced
    return {
        "lines": await call.read(lambda lens: describe(call, lens, browsed.lines)),
        "most_named": MAX_RECORDS_NAMED,
        "next_cursor": browsed.next_cursor,
        "traced": traced,
        "kind": call.engine.kinds[traced.last.kind] if traced else None,
        "chart": None if wanted.field else await chart(call, wanted),
        "rewind_url": _rewind_url(desk, wanted),
    }


def _rewind_url(desk: Desk, wanted: ActivityFilter) -> str | None:
    who = {"connection": wanted.connection, "person": wanted.user, "app": wanted.app}
    authority = desk.call.authority
    is_own = wanted.user == wanted.viewer
    if any(who.values()) and authority.allows(Need(writes=True, admin=not is_own)):
        return desk.settings_url(rewinding.PATH, **who, since=wanted.since, until=wanted.until)
    return None
