"""Users joining, changing and leaving workspaces."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from countermand.application.access.connections import end_connections
from countermand.application.access.workspaces import administered
from countermand.application.changes.lens import Lens
from countermand.application.changes.planning import apply_unpreviewed
from countermand.application.engine import Engine, Transaction, new_id
from countermand.domain.access import invitations, members, users
from countermand.domain.access.authority import Authority
from countermand.domain.access.invitations import InvitationAccepted, InvitationWithdrawn, Invited
from countermand.domain.access.members import (
    Member,
    MemberChanged,
    MemberEvent,
    MemberJoined,
    MemberLeft,
    Role,
    Visibility,
    member_stream,
)
from countermand.domain.access.people import plan_person
from countermand.domain.access.users import User, UserHidden, UserRegistered
from countermand.domain.access.workspaces import Workspace
from countermand.domain.changes.kinds import PERSON
from countermand.domain.changes.plans import Plan, Records
from countermand.domain.events import Actor
from countermand.domain.inputs import EmailAddress, Inputs, Line
from countermand.domain.refusals import invalid, not_found


class Terms(Inputs):
    role: Role = "member"
    has_seat: bool = True
    sees: Visibility = "all"


class NewMember(Terms):
    email: EmailAddress
    name: Line | None = None
    via_portal: bool = False
    owner: Line | None = None
    """An owner without a sign-in, whose records become this member's."""


async def add_member(
    engine: Engine, actor: Actor, new: NewMember, password_hash: str | None
) -> Member:
    """Adds a user to the actor's workspace, and registers them first if the email is new.

    One with no password is bound by the first single sign-on that proves the address.
    """

    def decide(transaction: Transaction) -> Member:
        workspace = administered(transaction)
        user = transaction.view.access.user_with_email(new.email)
        if user and not user.is_vouched_for:
            raise invalid(
                "email",
                "its sign-in was made from an invitation, so it may not be its owner's",
                "Invite them on the admin page, or first run `countermand member reset-password`.",
            )
        user = user or register(transaction, new, password_hash, is_vouched_for=True)
        return join(engine, transaction, workspace, user, new)

    return await engine.transact(actor, decide)


def register(
    transaction: Transaction, new: NewMember, password_hash: str | None, *, is_vouched_for: bool
) -> User:
    """For an email that the transaction has just found to have no user."""
    email = new.email.casefold()
    transaction.watch(lambda e: isinstance(e, UserRegistered) and e.email.casefold() == email)
    about = new.name or new.email.partition("@")[0], new.email, password_hash, is_vouched_for
    user = User(new_id("user"), *about)
    transaction.record(user.id, [UserRegistered(*about)])
    return user


def join(
    engine: Engine,
    transaction: Transaction,
    workspace: Workspace,
    user: User,
    new: NewMember,
    invitation: str | None = None,
) -> Member:
    check_not_member(transaction, workspace, user)
    # Read so that a sign-in which is being erased at this moment gains no membership.
    known = transaction.load(user.id, users.evolve) or user
    if known.is_erased:
        raise invalid("email", "that person has just been erased")
    if workspace.id in known.hidden_in:
        others = tuple(other for other in known.hidden_in if other != workspace.id)
        transaction.record(
            user.id, [UserHidden(others)], replace(transaction.actor, workspace=None)
        )
    roster = _roster(transaction, workspace)
    taken = {member.person for member in roster}

    def plan(records: Records) -> Plan:
        return plan_person(
            user, records.get(PERSON, new.owner) if new.owner else None, taken, records
        )

    lens = Lens(transaction.view, Authority(workspace), engine.kinds)
    (person,) = apply_unpreviewed(transaction, lens, "add_member", plan).steps
    member = Member(
        workspace.id, user.id, person.id, new.role, new.has_seat, new.sees, new.via_portal
    )
    members.check_roster(workspace, roster, [*roster, member])
    transaction.record(member_stream(workspace.id, user.id), [MemberJoined(member)])
    _close_invitations(transaction, workspace, user, invitation)
    return member


def check_not_member(transaction: Transaction, workspace: Workspace, user: User) -> None:
    if transaction.load(member_stream(workspace.id, user.id), members.evolve):
        raise invalid("email", "that person is already a member")


def _close_invitations(
    transaction: Transaction, workspace: Workspace, user: User, accepted: str | None
) -> None:
    """A spare link would let them back in after a removal, and with whatever role it names."""
    transaction.watch(lambda event: isinstance(event, Invited) and event.workspace == workspace.id)
    for listed in transaction.view.access.invitations(workspace.id):
        if listed.id == accepted or listed.email.casefold() != user.email.casefold():
            continue
        if spare := transaction.load(listed.id, invitations.evolve):
            transaction.record(spare.id, [InvitationWithdrawn()])
    if accepted:
        transaction.record(accepted, [InvitationAccepted()])


async def change_member(engine: Engine, actor: Actor, user: str, **changes: Any) -> None:
    def decide(transaction: Transaction) -> None:
        _revise(transaction, user, lambda member: replace(member, **changes))

    await engine.transact(actor, decide)


async def remove_member(engine: Engine, actor: Actor, user: str) -> None:
    await engine.transact(actor, lambda transaction: leave(transaction, user))


def leave(transaction: Transaction, user: str) -> None:
    """Their person record stays, as the owner of what they leave behind."""
    actor = transaction.actor
    _revise(transaction, user, lambda _: None)
    # Of two removals at once, the second must see that it is the last.
    transaction.watch(lambda e: isinstance(e, MemberEvent) and e.member.user == user)
    is_in_last = len(transaction.view.access.memberships(user)) == 1
    end_connections(
        transaction,
        user,
        "The person left the workspace.",
        lambda c: is_in_last or (c.workspace == actor.workspace and not c.outlives_workspace),
    )


def _revise(
    transaction: Transaction, user: str, revised: Callable[[Member], Member | None]
) -> None:
    workspace = administered(transaction)
    stream = member_stream(workspace.id, user)
    before = transaction.load(stream, members.evolve)
    if before is None:
        raise not_found("member", "Look them up in the list of members.")
    after = revised(before)
    others = [member for member in _roster(transaction, workspace) if member.user != user]
    members.check_roster(workspace, [*others, before], [*others, after] if after else others)
    if after != before:
        transaction.record(stream, [MemberChanged(after) if after else MemberLeft(before)])


def _roster(transaction: Transaction, workspace: Workspace) -> list[Member]:
    # Two admins demoting each other, or two people taking the last seat, must not both succeed.
    transaction.watch(lambda e: isinstance(e, MemberEvent) and e.member.workspace == workspace.id)
    return list(transaction.view.access.members(workspace.id))
