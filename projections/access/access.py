"""Access: users, workspaces, members, invitations and connections."""

import sys
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

from countermand.domain.access import clients, connections, invitations, members, users, workspaces
from countermand.domain.access.clients import Client
from countermand.domain.access.connections import Connection
from countermand.domain.access.invitations import Invitation
from countermand.domain.access.members import Member
from countermand.domain.access.tokens import AccessTokenIssued, RefreshTokenIssued, TokenEvent
from countermand.domain.access.users import Identity, User
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Recorded
from countermand.projections.documents import Documents, sortable
from countermand.projections.projection import versioned
from countermand.projections.sql import MAX_PARAMETERS, Table, Tables, chunks, marks

USERS = Documents(
    "users",
    User,
    users.UserEvent,
    users.evolve,
    {
        "email": lambda user: None if user.is_erased else user.email.casefold(),
        "identity": lambda user: user.identity.key if user.identity else None,
    },
)
WORKSPACES = Documents("workspaces", Workspace, workspaces.WorkspaceEvent, workspaces.evolve)
MEMBERS = Documents(
    "members",
    Member,
    members.MemberEvent,
    members.evolve,
    {"workspace": lambda member: member.workspace, "user": lambda member: member.user},
)
CONNECTIONS = Documents(
    "connections",
    Connection,
    connections.ConnectionEvent,
    connections.evolve,
    {"open_for": lambda connection: None if connection.ended else connection.user},
)
INVITATIONS = Documents(
    "invitations",
    Invitation,
    invitations.InvitationEvent,
    invitations.evolve,
    {"workspace": lambda invitation: invitation.workspace},
)
UNUSED_CLIENTS = Documents(
    "unused_clients",
    Client,
    clients.ClientEvent,
    clients.evolve_unused,
    {"lapses_at": lambda client: sortable(client.lapses_at)},
)
_ALL: Sequence[Documents[Any]] = (
    USERS,
    WORKSPACES,
    MEMBERS,
    CONNECTIONS,
    INVITATIONS,
    UNUSED_CLIENTS,
)
EXPIRIES = Table("connection_expiries", {"connection": "TEXT", "expires_at": "TEXT"})


class AccessProjection:
    name = "access"
    # A revoked token changes no row, but must change the revision that callers are cached under.
    events = frozenset(get_args(TokenEvent)).union(*(documents.events for documents in _ALL))
    version = versioned(1, events)
    tables = (*(documents.table for documents in _ALL), EXPIRIES)

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        for documents in _ALL:
            documents.apply(tables, batch)
        # A refresh token is issued after its access token, and outlasts it.
        issued = (
            r.event for r in batch if isinstance(r.event, AccessTokenIssued | RefreshTokenIssued)
        )
        tables.put(
            EXPIRIES, {token.connection: token.expires_at.isoformat() for token in issued}.items()
        )


class AccessTables:
    def __init__(self, tables: Tables, revision: object) -> None:
        self._tables = tables
        self.revision = revision

    def users(self, ids: Collection[str]) -> Mapping[str, User]:
        return {user.id: user for user in USERS.where(self._tables, "id", ids)}

    def user_with_email(self, email: str) -> User | None:
        return next(iter(USERS.where(self._tables, "email", [email.casefold()])), None)

    def user_with_identity(self, identity: Identity) -> User | None:
        return next(iter(USERS.where(self._tables, "identity", [identity.key])), None)

    def has_users(self) -> bool:
        return bool(USERS.first(self._tables, 1))

    def workspaces(self) -> Sequence[Workspace]:
        return WORKSPACES.first(self._tables, sys.maxsize)

    def members(self, workspace: str) -> Sequence[Member]:
        return MEMBERS.where(self._tables, "workspace", [workspace])

    def memberships(self, user: str) -> Sequence[tuple[Workspace, Member]]:
        joined = {
            member.workspace: member for member in MEMBERS.where(self._tables, "user", [user])
        }
        return [(w, joined[w.id]) for w in WORKSPACES.where(self._tables, "id", joined)]

    def connection(self, connection: str) -> Connection | None:
        return next(iter(CONNECTIONS.where(self._tables, "id", [connection])), None)

    def connections(self, users: Collection[str]) -> Sequence[Connection]:
        return CONNECTIONS.where(self._tables, "open_for", users)

    def expiries(self, connections: Collection[str]) -> Mapping[str, datetime]:
        sql = f"SELECT * FROM {self._tables[EXPIRIES]} WHERE connection IN"
        return {
            connection: datetime.fromisoformat(expires_at)
            for chunk in chunks(connections, MAX_PARAMETERS)
            for connection, expires_at in self._tables.rows(f"{sql} ({marks(len(chunk))})", chunk)
        }

    def lapsed_clients(self, now: datetime, limit: int) -> Sequence[Client]:
        return UNUSED_CLIENTS.until(self._tables, "lapses_at", now, limit)

    def invitations(self, workspace: str) -> Sequence[Invitation]:
        return INVITATIONS.where(self._tables, "workspace", [workspace])
