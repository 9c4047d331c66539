"""The page on which an admin or an auditor downloads a workspace's signed history."""

import asyncio
import logging

from countermand.adapters.pages.visit import Visit
from countermand.adapters.proof.exporting import export_evidence
from countermand.adapters.store.chain import ChainBroken
from countermand.adapters.web.replies import AnyResponse
from countermand.application.limiter import Charge
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Need
from countermand.domain.access.rates import HOUR
from countermand.domain.access.workspaces import Workspace
from countermand.domain.refusals import Reason, Refusal

PATH = "/settings/evidence"
EXPORTS_AN_HOUR = 10

logger = logging.getLogger(__name__)


async def evidence_page(visit: Visit) -> AnyResponse:
    workspaces = _overseen(visit)
    keys = await asyncio.to_thread(visit.services.system.keys.usable)
    return visit.page("evidence", workspaces=workspaces, public_key=keys[0].public)


async def download(visit: Visit) -> AnyResponse:
    workspace = _overseen(visit, visit.form.require("workspace"))[0]
    member = next(member for each, member in visit.memberships if each is workspace)
    Authority(workspace, member).check(Need())  # It holds the records, which a lock keeps closed.
    charge = Charge(f"evidence {workspace.id}", EXPORTS_AN_HOUR, HOUR, "exports of evidence")
    await visit.charge(charge)
    try:
        pieces = await export_evidence(visit.services.system, visit.actor(workspace.id))
    except ChainBroken as broken:
        # Its words count the events of every workspace, so they are for the operator.
        logger.error("No evidence can be signed. %s", broken)
        message = "The log does not agree with its checkpoints, so no evidence can be signed."
        raise Refusal(Reason.UNAVAILABLE, message, "Tell whoever operates this server.") from None
    return visit.download(pieces, "evidence", "jsonl")


def _overseen(visit: Visit, wanted: str | None = None) -> list[Workspace]:
    found = [workspace for workspace in visit.overseen if wanted in (None, workspace.id)]
    if not found:
        message = "This page is for the workspace's admins and auditors."
        raise Refusal(Reason.PERMISSION_DENIED, message, "Ask one of them.")
    return found
