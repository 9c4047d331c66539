"""Erasing a person from one workspace: see what goes, confirm, and follow the sweep."""

from typing import Any

from countermand.adapters.pages.admin import administered
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.erasure import erasing
from countermand.application.erasure.sweeps import owed_sweep
from countermand.application.erasure.wording import consequences, sections
from countermand.domain.access.workspaces import Workspace
from countermand.domain.refusals import Refusal

PATH = "/settings/admin/erase"
MAX_SHOWN = 50
_REFRESH_SECONDS = 2


async def erase_page(visit: Visit) -> AnyResponse:
    workspace, _ = administered(visit)
    if not visit.query.get("done"):
        return _page(visit, workspace, given={"id": visit.query.get("id")})
    is_sweeping = await visit.engine.store.read(lambda view: owed_sweep(view.log))
    response = _page(visit, workspace, state="sweeping" if is_sweeping else "done")
    if is_sweeping:
        response.set_header("refresh", str(_REFRESH_SECONDS))
    return response


async def preview_or_erase(visit: Visit) -> AnyResponse:
    """The preview is a POST too, which keeps names out of addresses and so out of proxies' logs."""
    workspace, _ = administered(visit)
    form, actor = visit.form, visit.actor(workspace.id)
    given = {name: form.get(name) for name in erasing.Request.model_fields}
    try:
        terms = {name: _lines(given[name]) for name in ("also", "keep")}
        request = erasing.Request.parse(given | terms)
        if form.get("action") == "erase":
            await erasing.erase(visit.engine, actor, request, form.get("scope") or "")
            return visit.redirect(PATH, workspace=workspace.id, done="erased")
        shown = await erasing.preview(visit.engine, actor, request)
    except Refusal as refusal:
        return _page(visit, workspace, refusal=refusal, given=given)
    listed = {"sections": sections(shown), "consequences": consequences(shown), "most": MAX_SHOWN}
    return _page(visit, workspace, given=given, state="preview", erasure=shown, **listed)


def _lines(text: str | None) -> list[str]:
    return [line for line in (text or "").splitlines() if line.strip()]


def _page(visit: Visit, workspace: Workspace, **context: Any) -> AnyResponse:
    context = {"given": {}, "state": None} | context
    return visit.page("erase", workspace=workspace, **context)
