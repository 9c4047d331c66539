"""Erasing a person from one workspace: see what goes, confirm, and follow the sweep."""

from typing import Any

from countermand.adapters.pages.admin import administered
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.erasure import erasing
from countermand.application.erasure.requests import Request
from countermand.application.erasure.sweeps import owed_sweep
from countermand.application.erasure.wording import consequences, sections
from countermand.application.limiter import Charge
from countermand.domain.access.rates import HOUR
from countermand.domain.access.workspaces import Workspace
from countermand.domain.refusals import Refusal

PATH = "/settings/admin/erase"
MAX_SHOWN = 50
# Every workspace pays: a search reads the whole log, and an erasure rebuilds all read models.
SEARCHES_AN_HOUR = 60
ERASURES_AN_HOUR = 10


async def erase_page(visit: Visit) -> AnyResponse:
    workspace, _ = administered(visit)
    if not visit.query.get("done"):
        return _page(visit, workspace, given={"id": visit.query.get("id")})
    sweep = await visit.engine.store.read(lambda view: owed_sweep(view.log))
    return _page(visit, workspace, state="sweeping" if sweep else "done", reloads=bool(sweep))


async def preview_or_erase(visit: Visit) -> AnyResponse:
    """The preview is a POST too, which keeps names out of addresses and so out of proxies' logs."""
    workspace, _ = administered(visit)
    form, actor = visit.form, visit.actor(workspace.id)
    given = {name: form.get(name) for name in Request.model_fields}
    try:
        terms = {name: _lines(given[name]) for name in ("also", "keep")}
        request = Request.parse(given | terms)
        is_confirmed = form.get("action") == "erase"
        await visit.charge(_charge(workspace, is_confirmed=is_confirmed))
        if is_confirmed:
            await erasing.erase(visit.engine, actor, request, form.get("scope") or "")
            return visit.redirect(PATH, workspace=workspace.id, done="erased")
        shown = await erasing.preview(visit.engine, actor, request)
    except Refusal as refusal:
        return _page(visit, workspace, refusal=refusal, given=given)
    listed = {"sections": sections(shown), "consequences": consequences(shown), "most": MAX_SHOWN}
    return _page(visit, workspace, given=given, state="preview", erasure=shown, **listed)


def _charge(workspace: Workspace, *, is_confirmed: bool) -> Charge:
    if is_confirmed:
        return Charge(f"erasure {workspace.id}", ERASURES_AN_HOUR, HOUR, "erasures")
    return Charge(f"erasure search {workspace.id}", SEARCHES_AN_HOUR, HOUR, "erasure previews")


def _lines(text: str | None) -> list[str]:
    return [line for line in (text or "").splitlines() if line.strip()]


def _page(visit: Visit, workspace: Workspace, **context: Any) -> AnyResponse:
    context = {"given": {}, "state": None} | context
    return visit.page("erase", workspace=workspace, **context)
