"""What the access read model answers."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from countermand.domain.access.clients import Client
from countermand.domain.access.connections import Connection
from countermand.domain.access.invitations import Invitation
from countermand.domain.access.members import Member
from countermand.domain.access.users import Identity, User
from countermand.domain.access.workspaces import Workspace


class AccessQueries(Protocol):
    @property
    def revision(self) -> object:
        """Differs whenever any answer below might."""

    def users(self, ids: Collection[str]) -> Mapping[str, User]: ...

    def user_with_email(self, email: str) -> User | None: ...

    def user_with_identity(self, identity: Identity) -> User | None: ...

    def has_users(self) -> bool: ...

    def workspaces(self) -> Sequence[Workspace]: ...

    def members(self, workspace: str) -> Sequence[Member]: ...

    def memberships(self, user: str) -> Sequence[tuple[Workspace, Member]]: ...

    def connection(self, connection: str) -> Connection | None: ...

    def connections(self, users: Collection[str]) -> Sequence[Connection]:
        """Those of the users' connections that have not ended, oldest first."""

    def expiries(self, connections: Collection[str]) -> Mapping[str, datetime]:
        """When each connection's newest token runs out."""

    def lapsed_clients(self, now: datetime, limit: int) -> Sequence[Client]:
        """Registrations that went unused for too long, and are yet to be removed."""

    def invitations(self, workspace: str) -> Sequence[Invitation]:
        """Those neither accepted nor withdrawn."""
