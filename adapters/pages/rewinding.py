"""Rewind: choose whose changes and when, read the preview, apply it, and undo that."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from countermand.adapters.pages import showing
from countermand.adapters.pages.desk import Desk, desks_of, every_desk, missing_change, named_desk
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.connections import connections_reaching
from countermand.application.changes import applying, undoing
from countermand.application.changes.activity.asking import instant_of
from countermand.application.changes.window import calls_to_rewind, latest_changes
from countermand.application.connector import Call
from countermand.application.ports import View
from countermand.domain.access.connections import Connection, ConnectionPaused
from countermand.domain.access.needs import Need
from countermand.domain.changes.actions.rewinding import REWIND, Rewind
from countermand.domain.events import Recorded
from countermand.domain.refusals import Refusal, invalid

PATH = "/settings/rewind"
CHANGE_PATH = "/settings/rewind/change"
_WHO = ("connection", "person", "app")
_WHEN = ("since", "until")
_LATEST_SHOWN = 10
_BEFORE_A_PAUSE = timedelta(days=1)
"""The longest span over which a connection's changes count towards pausing it."""


class Trail(NamedTuple):
    """What a paused connection did in one workspace."""

    workspace: str
    changes: Sequence[Recorded]
    has_more: bool
    rewind_url: str


async def rewind_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desks = every_desk(visit)
    chosen: dict[str, Any] = {name: visit.query.get(name) for name in _WHO}
    active: list[Desk] = []
    preview = report = None
    try:
        chosen |= {name: _instant(name, visit.query.get(name)) for name in _WHEN}
        if is_asked := any(map(visit.query.get, (*_WHO, "preview"))):
            active = await _with_changes(visit, desks, Rewind.parse(chosen))
        desk = named_desk(visit, [*active, *desks])
        if is_asked:
            preview, report = await applying.preview_rewind(desk.call, chosen)
    except Refusal as error:
        desk, refusal = named_desk(visit, [*active, *desks]), error
    return _page(
        desk,
        "rewind",
        refusal,
        chosen=chosen,
        preview=preview,
        report=report,
        target=desk.settings_url(PATH, **chosen),
        elsewhere=[
            (one.call, one.settings_url(PATH, **chosen)) for one in active if one is not desk
        ],
        **await visit.engine.store.read(lambda view: _choices(desk.call, view)),
    )


async def apply(visit: Visit) -> AnyResponse:
    desk = named_desk(visit, every_desk(visit))
    try:
        receipt = await applying.apply(desk.call, visit.form.require("token"))
    except Refusal as refusal:
        return await rewind_page(visit, refusal)
    return visit.redirect(desk.settings_url(CHANGE_PATH, id=receipt.change_id))


async def change_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desk = named_desk(visit, every_desk(visit))
    change = await desk.change(visit.query.require("id"), detailed=True)
    if change.action != REWIND.name:
        raise missing_change()
    return _page(desk, "rewind_change", refusal, change=change)


async def undo(visit: Visit) -> AnyResponse:
    desk = named_desk(visit, every_desk(visit))
    try:
        await undoing.undo(desk.call, visit.query.require("id"))
    except Refusal as refusal:
        return await change_page(visit, refusal)
    return visit.redirect(visit.address)


async def trails_of(visit: Visit, paused: Connection) -> list[Trail]:
    """Of the day before its pause."""
    desks = desks_of(visit, visit.services.system.connectors[paused.connector])

    def query(view: View) -> list[Trail]:
        history = reversed(view.log.history(paused.id))
        pause = next(found for found in history if isinstance(found.event, ConnectionPaused))
        chosen = {"connection": paused.id, "since": pause.at - _BEFORE_A_PAUSE}
        asked, most = Rewind.parse(chosen), _LATEST_SHOWN
        return [
            Trail(
                desk.workspace.name,
                made[:most],
                len(made) > most,
                desk.settings_url(PATH, **chosen),
            )
            for desk in desks
            if (made := latest_changes(desk.call, view, asked, most + 1))
        ]

    return await visit.engine.store.read(query)


async def _with_changes(visit: Visit, desks: Sequence[Desk], asked: Rewind) -> list[Desk]:
    calls = await visit.engine.store.read(partial(calls_to_rewind, [d.call for d in desks], asked))
    return [desk for desk in desks if any(desk.call is call for call in calls)]


def _choices(call: Call, view: View) -> dict[str, Any]:
    rewinds_others = call.authority.allows(Need(admin=True))
    members = [
        member
        for member in view.access.members(call.authority.workspace.id)
        if rewinds_others or member.user == call.actor.user
    ]
    return {
        "rewinds_others": rewinds_others,
        "people": view.access.users([member.user for member in members]),
        "standing": connections_reaching(view, members, call.engine.clock()),
    }


def _instant(name: str, given: str | None) -> datetime | None:
    try:
        return instant_of(given, ends=name == "until") if given else None
    except ValueError as error:
        raise invalid(name, str(error)) from None


def _page(desk: Desk, template: str, refusal: Refusal | None, **context: Any) -> AnyResponse:
    connector = desk.call.connector
    return desk.visit.page(
        template,
        refusal=refusal,
        showing=showing,
        workspace=desk.workspace,
        connector=connector,
        connectors=desk.visit.services.system.connectors,
        has_no_links=connector is not desk.visit.site.connector,
        **context,
    )
