"""Every event about access."""

from countermand.domain.access.connections import ConnectionEvent
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.tokens import TokenEvent
from countermand.domain.access.users import UserEvent
from countermand.domain.access.workspaces import WorkspaceEvent

AccessEvent = UserEvent | WorkspaceEvent | MemberEvent | ConnectionEvent | TokenEvent
