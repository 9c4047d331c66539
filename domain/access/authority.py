"""The one access decision. It answers every call, and filters every list of what is on offer."""

from msgspec import Struct

from countermand.domain.access.connections import Connection
from countermand.domain.access.members import Member
from countermand.domain.access.needs import PLANS, Module, Need
from countermand.domain.access.workspaces import Workspace
from countermand.domain.refusals import Reason, Refusal

_ASK_AN_ADMIN = "A workspace admin can change this."
_RECONNECT = "The person can connect again and choose more access."
_ASK_THE_OPERATOR = "Whoever manages the subscription can change this."

_WORDS = {
    Reason.INSUFFICIENT_SCOPE: ("This connection is View only.", _RECONNECT),
    Reason.WORKSPACE_LOCKED: ("The workspace is locked.", _ASK_AN_ADMIN),
    Reason.SUBSCRIPTION_INACTIVE: (
        "The workspace's subscription is not active.",
        _ASK_THE_OPERATOR,
    ),
    Reason.CONNECTOR_NOT_INCLUDED: (
        "The workspace does not have this connector.",
        _ASK_THE_OPERATOR,
    ),
    Reason.WORKSPACE_ASSISTANTS_OFF: (
        "Assistants are switched off in this workspace.",
        _ASK_AN_ADMIN,
    ),
    Reason.CLIENT_NOT_ALLOWED: ("The workspace does not allow this app.", _ASK_AN_ADMIN),
    Reason.WORKSPACE_READ_ONLY: ("The workspace lets assistants view only.", _ASK_AN_ADMIN),
    Reason.TOOLSET_NOT_GRANTED: ("This connection was not given that area.", _RECONNECT),
    Reason.NO_SEAT: ("The person has no seat in this workspace to act from.", _ASK_AN_ADMIN),
    Reason.PERMISSION_DENIED: ("The person's role does not allow this.", _ASK_AN_ADMIN),
    Reason.PLAN_FEATURE: ("The workspace's plan does not include this.", _ASK_THE_OPERATOR),
    Reason.MODULE_DISABLED: ("The module that this needs is turned off.", _ASK_THE_OPERATOR),
}


def refusal_for(reason: Reason) -> Refusal:
    return Refusal(reason, *_WORDS[reason])


class Authority(Struct, frozen=True):
    """Someone's standing in a workspace.

    An assistant has a member and a connection, a person at a page has only a member, and the
    operator, who holds the store itself, has neither.
    """

    workspace: Workspace
    member: Member | None = None
    connection: Connection | None = None
    _decided: dict[Need, Reason | None] = {}
    """A list asks the same for each of its records."""
    kinds_in_full: dict[str, bool] = {}
    """For each kind that has been asked about, whether all of its records are visible."""

    @property
    def oversees(self) -> bool:
        return self.member is None or self.member.oversees

    @property
    def sees_only(self) -> str | None:
        """The person whose records are the only ones visible, if visibility is limited."""
        member = self.member
        return member.person if member and member.sees == "own" and not member.oversees else None

    def check(self, need: Need) -> None:
        if reason := self.obstacle(need):
            raise refusal_for(reason)

    def allows(self, need: Need) -> bool:
        return self.obstacle(need) is None

    def obstacle(self, need: Need) -> Reason | None:
        if need not in self._decided:
            self._decided[need] = self._decide(need)
        return self._decided[need]

    def _decide(self, need: Need) -> Reason | None:
        if self.member is None:
            return None
        return (
            _in_workspace(self.workspace)
            or (self.connection and _for_assistant(self.workspace, self.connection, need))
            or _for_member(self.member, need)
            or _in_plan(self.workspace, need)
        )


def _in_workspace(workspace: Workspace) -> Reason | None:
    if workspace.locked:
        return Reason.WORKSPACE_LOCKED
    if workspace.subscription != "active":
        return Reason.SUBSCRIPTION_INACTIVE
    return None


def _for_assistant(workspace: Workspace, connection: Connection, need: Need) -> Reason | None:
    if not workspace.has(Module(connection.connector)):
        return Reason.CONNECTOR_NOT_INCLUDED
    if workspace.assistants == "off":
        return Reason.WORKSPACE_ASSISTANTS_OFF
    if workspace.allowed_apps is not None and connection.app.id not in workspace.allowed_apps:
        return Reason.CLIENT_NOT_ALLOWED
    if need.writes and not connection.consent.may_write:
        return Reason.INSUFFICIENT_SCOPE
    if need.writes and workspace.assistants == "read":
        return Reason.WORKSPACE_READ_ONLY
    if not connection.consent.covers(need.area):
        return Reason.TOOLSET_NOT_GRANTED
    return None


def _for_member(member: Member, need: Need) -> Reason | None:
    if need.writes and member.role not in ("admin", "member"):
        return Reason.PERMISSION_DENIED
    if need.admin and member.role != "admin":
        return Reason.PERMISSION_DENIED
    if need.writes and not member.has_seat:
        return Reason.NO_SEAT
    return None


def _in_plan(workspace: Workspace, need: Need) -> Reason | None:
    if PLANS.index(workspace.plan) < PLANS.index(need.plan):
        return Reason.PLAN_FEATURE
    if need.module and not workspace.has(need.module):
        return Reason.MODULE_DISABLED
    return None
