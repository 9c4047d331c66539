"""Every event about access."""

from countermand.domain.access.clients import ClientEvent
from countermand.domain.access.codes import CodeEvent
from countermand.domain.access.connections import ConnectionEvent
from countermand.domain.access.invitations import InvitationEvent
from countermand.domain.access.links import LinkEmailed
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.resets import ResetRequested
from countermand.domain.access.sessions import SessionEvent
from countermand.domain.access.tokens import TokenEvent
from countermand.domain.access.users import UserEvent
from countermand.domain.access.workspaces import WorkspaceEvent

AccessEvent = (
    UserEvent
    | SessionEvent
    | WorkspaceEvent
    | MemberEvent
    | InvitationEvent
    | ResetRequested
    | LinkEmailed
    | ClientEvent
    | CodeEvent
    | ConnectionEvent
    | TokenEvent
)
