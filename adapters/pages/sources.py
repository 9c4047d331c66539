"""Connecting and disconnecting a workspace's outside sources."""

from countermand.adapters.pages.admin import administered
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.sources.connecting import connect_source, disconnect_source
from countermand.application.sources.outside import accounts_of
from countermand.domain.refusals import Refusal, invalid
from countermand.domain.sources.setups import CONFIDENTIAL, SETUPS

PATH = "/settings/sources"
_DONE = {
    "connected": "Connected. The source answered a trial request.",
    "disconnected": "Disconnected, and its credential is deleted.",
}


async def sources_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    workspace, others = administered(visit)
    tried = SETUPS.get(visit.form.get("service") or "")
    names = tried.model_fields.keys() - CONFIDENTIAL if tried else ()
    return visit.page(
        "sources",
        refusal=refusal,
        done=_DONE.get(visit.query.get("done") or ""),
        workspace=workspace,
        others=others,
        accounts=await visit.engine.store.read(lambda view: accounts_of(view, workspace.id)),
        setups=SETUPS,
        tried=tried,
        typed={name: visit.form.get(name) or "" for name in names},
    )


async def change_source(visit: Visit) -> AnyResponse:
    workspace, _ = administered(visit)
    form, actor = visit.form, visit.actor(workspace.id)
    try:
        if name := form.get("disconnect"):
            await disconnect_source(visit.engine, actor, name)
        elif kind := SETUPS.get(form.get("service") or ""):
            setup = kind.parse({field: form.get(field) for field in kind.model_fields})
            await connect_source(visit.engine, actor, setup)
        else:
            raise invalid("service", "is not one that can be connected")
    except Refusal as refusal:
        return await sources_page(visit, refusal)
    return visit.redirect(
        PATH, workspace=workspace.id, done="disconnected" if name else "connected"
    )
