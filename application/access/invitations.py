"""Inviting someone to a workspace with a link, which is emailed or handed to the admin."""

from functools import partial
from typing import NamedTuple

from countermand.application.access.members import NewMember, check_not_member, join, register
from countermand.application.access.workspaces import administered
from countermand.application.engine import Engine, Transaction, new_secret
from countermand.application.mail.queuing import queue_email
from countermand.domain.access import invitations, links, members, workspaces
from countermand.domain.access.invitations import (
    Invitation,
    InvitationWithdrawn,
    Invited,
    invitation_stream,
)
from countermand.domain.access.users import User
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Actor
from countermand.domain.mail.outbox import EmailQueued
from countermand.domain.refusals import Reason, Refusal, not_found


class Opened(NamedTuple):
    invitation: Invitation
    workspace: Workspace
    was_emailed: bool


async def invite(engine: Engine, actor: Actor, new: NewMember) -> str:
    """Returns the link's secret."""
    secret = new_secret("")
    await engine.transact(actor, partial(_invite, invitation_stream(secret), new))
    return secret


async def invite_by_email(engine: Engine, actor: Actor, new: NewMember, connector: str) -> None:
    """Only the email holds a link, so whoever opens it has the address."""
    stream = invitation_stream(new_secret(""))

    def decide(transaction: Transaction) -> None:
        _invite(stream, new, transaction)
        queue_email(transaction, EmailQueued("invitation", stream, connector))

    await engine.transact(actor, decide)


def _invite(stream: str, new: NewMember, transaction: Transaction) -> None:
    workspace = administered(transaction)
    if user := transaction.view.access.user_with_email(new.email):
        check_not_member(transaction, workspace, user)
    transaction.record(stream, [Invited(workspace.id, new.email, new.role)])


async def withdraw(engine: Engine, actor: Actor, invitation_id: str) -> None:
    def decide(transaction: Transaction) -> None:
        workspace = administered(transaction)
        invitation = transaction.load(invitation_id, invitations.evolve)
        if invitation is None or invitation.workspace != workspace.id:
            raise _unknown()
        transaction.record(invitation.id, [InvitationWithdrawn()])

    await engine.transact(actor, decide)


async def read_invitation(engine: Engine, actor: Actor, secret: str) -> Opened:
    return await engine.store.read(
        lambda view: invitation_behind(Transaction(view, actor, engine.clock()), secret)
    )


async def accept(
    engine: Engine, actor: Actor, secret: str, name: str | None, password_hash: str | None
) -> User:
    """An existing user must be the actor. Anyone else gets a sign-in with the given password."""

    def decide(transaction: Transaction) -> User:
        invitation, workspace, was_emailed = invitation_behind(transaction, secret)
        new = NewMember.parse({"email": invitation.email, "role": invitation.role, "name": name})
        user = transaction.view.access.user_with_email(invitation.email)
        if user is None and password_hash:
            user = register(transaction, new, password_hash, is_vouched_for=was_emailed)
        elif user is None or user.id != actor.user:
            raise Refusal(
                Reason.PERMISSION_DENIED,
                "This invitation is for someone who already has a sign-in.",
                "Sign in with the address that was invited, then open the link again.",
            )
        admit(engine, transaction, invitation, workspace, user, new)
        return user

    return await engine.transact(actor, decide)


def admit(
    engine: Engine,
    transaction: Transaction,
    invitation: Invitation,
    workspace: Workspace,
    user: User,
    new: NewMember,
) -> None:
    transaction.actor = Actor(transaction.actor.app, user.id, workspace=workspace.id)
    join(engine, transaction, workspace, user, new, invitation.id)


def invitation_behind(transaction: Transaction, secret: str) -> Opened:
    emailed = transaction.load(links.link_stream(secret), links.evolve)
    found = open_invitation(transaction, emailed or invitation_stream(secret))
    return Opened(*found, was_emailed=emailed is not None)


def open_invitation(transaction: Transaction, stream: str) -> tuple[Invitation, Workspace]:
    """It holds only while whoever made it is still an admin."""
    invitation = transaction.load(stream, invitations.evolve)
    if invitation is None or transaction.now >= invitation.expires_at:
        raise _unknown()
    workspace = transaction.load(invitation.workspace, workspaces.evolve)
    host = transaction.load(
        members.member_stream(invitation.workspace, invitation.by or ""), members.evolve
    )
    if workspace is None or host is None or host.role != "admin":
        raise _unknown()
    return invitation, workspace


def _unknown() -> Refusal:
    return not_found("open invitation", "It may have expired or been used. Ask for a new one.")
