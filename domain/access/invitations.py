"""An invitation's stream, named after the hash of its link's secret."""

from datetime import datetime, timedelta

from msgspec import Struct

from countermand.domain.access.members import Role
from countermand.domain.access.tokens import hash_of
from countermand.domain.events import Event, Recorded

INVITATION_LIFETIME = timedelta(days=7)


class Invited(Event, frozen=True):
    topic = "invitation.made/1"
    workspace: str
    email: str
    role: Role


class InvitationAccepted(Event, frozen=True):
    topic = "invitation.accepted/1"


class InvitationWithdrawn(Event, frozen=True):
    topic = "invitation.withdrawn/1"


InvitationEvent = Invited | InvitationAccepted | InvitationWithdrawn


class Invitation(Struct, frozen=True):
    id: str
    workspace: str
    email: str
    role: Role
    by: str | None
    expires_at: datetime


def invitation_stream(secret: str) -> str:
    return f"invitation:{hash_of(secret)}"


def evolve(invitation: Invitation | None, recorded: Recorded) -> Invitation | None:
    """Only an invitation that is still open has a state."""
    match recorded.event:
        case Invited(workspace, email, role):
            expires_at = recorded.at + INVITATION_LIFETIME
            return Invitation(
                recorded.stream, workspace, email, role, recorded.actor.user, expires_at
            )
    return None
