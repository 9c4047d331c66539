"""Access: users, workspaces, members and connections."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from countermand.domain.access import connections, members, users, workspaces
from countermand.domain.access.connections import Connection
from countermand.domain.access.members import Member
from countermand.domain.access.users import User
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Recorded
from countermand.projections.access.documents import Documents
from countermand.projections.sql import Tables

USERS = Documents(
    "users", User, users.UserEvent, users.evolve, {"email": lambda u: u.email.casefold()}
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
_ALL: Sequence[Documents[Any]] = (USERS, WORKSPACES, MEMBERS, CONNECTIONS)


class AccessProjection:
    name = "access"
    version = "1"
    events = frozenset(event for documents in _ALL for event in documents.events)
    tables = tuple(documents.table for documents in _ALL)

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        for documents in _ALL:
            documents.apply(tables, batch)


class AccessTables:
    def __init__(self, tables: Tables, revision: object) -> None:
        self._tables = tables
        self.revision = revision

    def users(self, ids: Collection[str]) -> Mapping[str, User]:
        return {user.id: user for user in USERS.where(self._tables, "id", ids)}

    def user_with_email(self, email: str) -> User | None:
        return next(iter(USERS.where(self._tables, "email", [email.casefold()])), None)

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
