"""A change's page, from which it is undone, and the buttons that archive and restore a record."""

from functools import partial

from countermand.adapters.pages.desk import Desk, desk_of_record, desks_of, missing_change
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.workspaces import workspace_of
from countermand.application.changes import direct, undoing
from countermand.application.changes.forms.actions import archive_action
from countermand.domain.changes.records import kind_of
from countermand.domain.refusals import Refusal, not_found

PATH = "/changes/{change:str}"
ARCHIVE_PATH = "/records/{record:str}/archive"


async def change_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desk, change_id = await _desk_of_change(visit)
    call, change = desk.call, await desk.change(change_id, detailed=True)
    shown = change.card.changes if change.card else []
    openable = await call.read(lambda lens: lens.visible([one.id for one in shown]))
    kind = call.engine.kinds[kind_of(shown[0].id)] if shown else call.connector.kinds[0]
    return desk.page("change", kind, refusal=refusal, change=change, openable=openable)


async def undo(visit: Visit) -> AnyResponse:
    desk, change_id = await _desk_of_change(visit)
    try:
        await undoing.undo(desk.call, change_id)
    except Refusal as refusal:
        return await change_page(visit, refusal)
    return visit.redirect(f"/changes/{change_id}")


async def archive_or_restore(visit: Visit) -> AnyResponse:
    desk, kind, record_id = await desk_of_record(visit)
    restores = bool(visit.form.get("restore"))
    action = archive_action(desk.call, kind, restores=restores)
    if action is None:
        raise not_found("button", f"You cannot archive or restore {kind.plural}.")
    inputs = action.inputs.parse({"record": record_id})
    made = await direct.make(desk.call, action, inputs, keyed=False)
    done = "restored" if restores else "archived"
    return visit.redirect(f"/records/{record_id}", done=done, change=made.change or "")


async def _desk_of_change(visit: Visit) -> tuple[Desk, str]:
    desks, change_id = desks_of(visit, visit.site.connector), visit.request.path_params["change"]
    home = await visit.engine.store.read(partial(workspace_of, change_id))
    for desk in desks:
        if desk.workspace.id == home:
            return desk, change_id
    raise missing_change()
