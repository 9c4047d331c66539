"""Opening connections, and what their people and admins can do to them afterwards."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.connector import Connector
from countermand.application.engine import Engine, Transaction, new_id, new_secret
from countermand.application.ports import View
from countermand.domain.access import connections, members, users
from countermand.domain.access.connections import Approval, Connection, ConnectionOpened
from countermand.domain.access.members import Member
from countermand.domain.access.tokens import AccessTokenIssued, access_token_stream
from countermand.domain.access.users import User
from countermand.domain.events import Actor, Event
from countermand.domain.refusals import Reason, Refusal, invalid, not_found

SCRIPT_APP = "script"


class ScriptToken(Struct, frozen=True):
    token: str
    connection: str


async def issue_token(
    engine: Engine, actor: Actor, connector: Connector, approval: Approval, lifetime: timedelta
) -> ScriptToken:
    """A connection with one long-lived token, for a script that has no browser to sign in with."""

    def decide(transaction: Transaction) -> ScriptToken:
        connection = open_connection(transaction, connector, approval)
        may_write = approval.consent.may_write
        token = record_access_token(transaction, connector, connection, may_write, lifetime)
        return ScriptToken(token, connection)

    return await engine.transact(actor, decide)


def check_approval(transaction: Transaction, connector: Connector, approval: Approval) -> None:
    if set(approval.consent.areas or ()) - connector.areas.keys():
        raise invalid("areas", f"should be among {', '.join(connector.areas)}")
    # Read so that a password change or a removal at this very moment cannot miss the connection.
    transaction.load(approval.user, users.evolve)
    if approval.workspace is None:
        return
    member = transaction.load(
        members.member_stream(approval.workspace, approval.user), members.evolve
    )
    if member is None or not connector.reaches(member):
        raise Refusal(
            Reason.WORKSPACE_NOT_FOUND,
            "The person is not a member of that workspace.",
            "Choose one of their workspaces.",
        )


def open_connection(transaction: Transaction, connector: Connector, approval: Approval) -> str:
    check_approval(transaction, connector, approval)
    connection = new_id("connection")
    opened = ConnectionOpened(
        connector.name,
        approval.user,
        approval.workspace,
        approval.app,
        approval.consent,
        connector.dialect.connections_outlive_workspace,
        connector.dialect.reaches_client_accounts,
    )
    transaction.record(connection, [opened])
    return connection


def record_access_token(
    transaction: Transaction,
    connector: Connector,
    connection: str,
    may_write: bool,
    lifetime: timedelta,
) -> str:
    token = new_secret(f"{connector.name}_at_")
    issued = AccessTokenIssued(connection, may_write, transaction.now + lifetime)
    transaction.record(access_token_stream(token), [issued])
    return token


async def revoke_token(engine: Engine, actor: Actor, token_or_connection: str) -> Connection:
    """Ends a connection, given its id or one of its access tokens."""
    stream = access_token_stream(token_or_connection)
    match await engine.store.read(lambda view: [last.event for last in view.log.latest([stream])]):
        case [AccessTokenIssued(connection=connection)]:
            pass
        case _:
            connection = token_or_connection
    return await manage(engine, actor, connection, lambda c: connections.end(c, "It was revoked."))


async def manage(
    engine: Engine,
    actor: Actor,
    connection_id: str,
    decide_on: Callable[[Connection], Sequence[Event]],
) -> Connection:
    """Makes one of the domain's decisions on a connection that the actor may manage."""

    def decide(transaction: Transaction) -> Connection:
        connection = transaction.load(connection_id, connections.evolve)
        if connection is None or not _may_manage(transaction, connection):
            raise not_found("connection", "Look it up in the list of connections.")
        transaction.actor = replace(actor, workspace=actor.workspace or connection.workspace)
        transaction.record(connection.id, decide_on(connection))
        return connection

    return await engine.transact(actor, decide)


def end_connections(
    transaction: Transaction, user: str, why: str, which: Callable[[Connection], bool]
) -> None:
    transaction.watch(lambda event: isinstance(event, ConnectionOpened) and event.user == user)
    for listed in transaction.view.access.connections([user]):
        if which(listed) and (connection := transaction.load(listed.id, connections.evolve)):
            transaction.record(connection.id, connections.end(connection, why))


def _may_manage(transaction: Transaction, connection: Connection) -> bool:
    """Its person may. So may an admin who acts as one, in a workspace that it reaches."""
    actor = transaction.actor
    if actor.user in (None, connection.user):
        return True
    admin, owner = (
        transaction.load(members.member_stream(actor.workspace or "", user), members.evolve)
        for user in (actor.user or "", connection.user)
    )
    return admin is not None and admin.role == "admin" and bool(owner and connection.reaches(owner))


class Standing(NamedTuple):
    connection: Connection
    user: User
    lapses_at: datetime


def standing_connections(view: View, user_ids: Collection[str], now: datetime) -> list[Standing]:
    """The users' connections that still hold a token that works."""
    found = view.access.connections(user_ids)
    people, expiries = view.access.users(user_ids), view.access.expiries([c.id for c in found])
    return [Standing(c, people[c.user], expiries[c.id]) for c in found if expiries[c.id] > now]


def connections_reaching(view: View, members: Sequence[Member], now: datetime) -> list[Standing]:
    """The standing connections that act through these memberships of one workspace."""
    member_of = {member.user: member for member in members}
    standing = standing_connections(view, member_of, now)
    return [found for found in standing if found.connection.reaches(member_of[found.user.id])]
