"""A membership's stream: one user's place in one workspace."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Event, Recorded
from countermand.domain.refusals import Reason, Refusal

Role = Literal["admin", "member", "viewer", "auditor"]
ROLES: tuple[Role, ...] = get_args(Role)
Visibility = Literal["all", "own"]


class Member(Struct, frozen=True):
    workspace: str
    user: str
    person: str
    """The record that stands for this user as an owner."""
    role: Role
    has_seat: bool = True
    sees: Visibility = "all"
    via_portal: bool = False
    """A consultant, who reaches the workspace as a client account."""

    @property
    def oversees(self) -> bool:
        """Admins and auditors see every record and everyone's activity."""
        return self.role in ("admin", "auditor")


class MemberJoined(Event, frozen=True):
    topic = "member.joined/1"
    member: Member


class MemberChanged(Event, frozen=True):
    topic = "member.changed/1"
    member: Member


class MemberLeft(Event, frozen=True):
    topic = "member.left/1"
    member: Member


MemberEvent = MemberJoined | MemberChanged | MemberLeft


def member_stream(workspace: str, user: str) -> str:
    return f"member:{workspace}/{user}"


def evolve(member: Member | None, recorded: Recorded) -> Member | None:
    event = recorded.event
    return event.member if isinstance(event, MemberJoined | MemberChanged) else None


def check_roster(workspace: Workspace, before: Sequence[Member], after: Sequence[Member]) -> None:
    """The rules that hold across a workspace's members, whoever joins, changes or leaves."""
    if _admins(before) and not _admins(after):
        raise Refusal(
            Reason.CHANGE_REFUSED,
            "That would leave the workspace without an admin.",
            "Make someone else an admin first.",
        )
    if workspace.seats is not None and _seats(after) > max(workspace.seats, _seats(before)):
        raise Refusal(
            Reason.PLAN_LIMIT,
            f"The workspace has no free seat: its limit is {workspace.seats}.",
            "Free a seat or add more.",
        )


def _admins(members: Sequence[Member]) -> int:
    return sum(member.role == "admin" for member in members)


def _seats(members: Sequence[Member]) -> int:
    return sum(member.has_seat for member in members)
