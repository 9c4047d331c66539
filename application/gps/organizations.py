"""Tools that look across organizations: the person's own, and a consultant's client accounts."""

from functools import partial
from typing import Any

from msgspec import Struct

from countermand.application.gps.conventions import code_for, text_note
from countermand.application.gps.objectives import having_status, standing
from countermand.application.gps.paging import page_answer, page_type
from countermand.application.gps.scorecard import by_status, overdue_actions
from countermand.application.kit import (
    Call,
    Caller,
    ConnectionTool,
    Lens,
    Paged,
    Pager,
    Reach,
    ToolKind,
    show,
)
from countermand.domain.gps.kinds import OBJECTIVE
from countermand.domain.gps.pace import NEEDING_ATTENTION
from countermand.domain.kit import Need


class ListOrganizations(Paged):
    pass


class ListClientAccounts(Paged):
    pass


class ListClientObjectivesAtRisk(Paged):
    pass


class Organization(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    role: str
    is_client_account: bool
    ai_switch: str
    is_default: bool
    me: str
    can_change: bool
    why_not: str | None = None


class ClientAccount(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    objectives_by_status: dict[str, int] | None = None
    overdue_actions: int | None = None
    why_not: str | None = None


async def list_organizations(reach: Reach, inputs: ListOrganizations) -> dict[str, Any]:
    def listed(call: Call) -> Organization:
        workspace, member = call.authority.workspace, call.authority.member
        assert member is not None
        obstacle = call.authority.obstacle(Need(writes=True))
        return Organization(
            workspace.id,
            workspace.name,
            member.role,
            member.via_portal,
            workspace.assistants,
            is_default=workspace.id == reach.caller.connection.workspace,
            me=member.person,
            can_change=obstacle is None,
            why_not=code_for(obstacle) if obstacle else None,
        )

    page = Pager("", inputs).page_of_all((call.place, listed(call)) for call in reach.calls)
    return page_answer("organizations", page.items, len(reach.calls), page.next_cursor)


async def list_client_accounts(reach: Reach, inputs: ListClientAccounts) -> dict[str, Any]:
    def summed_up(call: Call, lens: Lens) -> ClientAccount:
        workspace = call.authority.workspace
        if obstacle := call.authority.obstacle(Need()):
            return ClientAccount(workspace.id, workspace.name, why_not=code_for(obstacle))
        statuses = by_status(standing(call, lens, o) for o in lens.every(lens.select(OBJECTIVE)))
        return ClientAccount(workspace.id, workspace.name, statuses, overdue_actions(call, lens))

    clients = _clients(reach)
    page = Pager("", inputs).page_of_all((call.place, call) for call in clients)
    accounts = [await call.read(partial(summed_up, call)) for call in page.items]
    return page_answer("client_accounts", accounts, len(clients), page.next_cursor)


async def list_client_objectives_at_risk(
    reach: Reach, inputs: ListClientObjectivesAtRisk
) -> dict[str, Any]:
    def at_risk(call: Call, lens: Lens) -> list[dict[str, Any]]:
        behind = having_status(call, lens, lens.select(OBJECTIVE), NEEDING_ATTENTION)
        return show(call, lens, behind, detailed=False)

    found = [
        ((call.place[0], objective["id"]), objective | _whose(call))
        for call in _clients(reach)
        if call.authority.allows(Need())
        for objective in await call.read(partial(at_risk, call))
    ]
    page = Pager("", inputs).page_of_all(found)
    return page_answer("objectives", page.items, len(found), page.next_cursor)


def _whose(call: Call) -> dict[str, str]:
    workspace = call.authority.workspace
    return {"organization_id": workspace.id, "organization": workspace.name}


def _clients(reach: Reach) -> list[Call]:
    return [
        call for call in reach.calls if call.authority.member and call.authority.member.via_portal
    ]


def _is_consultant(caller: Caller) -> bool:
    return any(found.member and found.member.via_portal for found in caller.authorities.values())


ORGANIZATION_TOOLS: list[ConnectionTool[Any]] = [
    ConnectionTool(
        "list_organizations",
        title="List organizations",
        description="The organizations that the person can open, with their role and the AI switch"
        " (full, read or off). why_not is the refusal that a change would get. A call without"
        " organization_id acts where its item's id is, or else in the default."
        f" {text_note('name')}",
        kind=ToolKind.READ,
        inputs=ListOrganizations,
        output=page_type("organizations", Organization),
        run=list_organizations,
    ),
    ConnectionTool(
        "list_client_accounts",
        title="List myPortal client accounts",
        description="The consultant's client accounts, each with its objectives by status and its"
        f" overdue actions. Pass one's id as organization_id to work in it. {text_note('name')}",
        kind=ToolKind.READ,
        inputs=ListClientAccounts,
        output=page_type("client_accounts", ClientAccount),
        run=list_client_accounts,
        shown_to=_is_consultant,
    ),
    ConnectionTool(
        "list_client_objectives_at_risk",
        title="List clients' objectives at risk",
        description="Objectives that are at risk, off track, missed or unreadable, across all the"
        " client accounts that let assistants in."
        f" {text_note('title', 'unit', 'name', 'organization')}",
        kind=ToolKind.READ,
        inputs=ListClientObjectivesAtRisk,
        output=page_type("objectives"),
        run=list_client_objectives_at_risk,
        shown_to=_is_consultant,
    ),
]
