"""Finding the user behind an identity that the provider has vouched for.

An identity is its issuer and subject. Its email counts only once, to bind it, and never alone for
a sign-in that someone already holds: addresses pass from one person to the next.
"""

from msgspec import Struct

from countermand.application.access.invitations import admit, invitation_behind
from countermand.application.access.members import NewMember, register
from countermand.application.engine import Engine, Transaction
from countermand.domain.access import users
from countermand.domain.access.users import Identity, IdentityLinked, User
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal


class Profile(Struct, frozen=True):
    identity: Identity
    verified_email: str | None
    name: str | None


class PasswordNeeded(Refusal):
    def __init__(self, email: str) -> None:
        super().__init__(
            Reason.PERMISSION_DENIED,
            "Your address already has a sign-in here.",
            "Enter its password once, to show that it is yours.",
        )
        self.email = email


async def sign_on(
    engine: Engine, actor: Actor, profile: Profile, invitation_secret: str | None
) -> tuple[User, bool]:
    """Also says whether it used the invitation, which alone makes a new user.

    The actor has a user if they have just given that user's password.
    """
    identity = profile.identity
    linked = IdentityLinked(identity.issuer, identity.subject)

    def decide(transaction: Transaction) -> tuple[User, bool]:
        transaction.watch(lambda event: event == linked)
        if bound := transaction.view.access.user_with_identity(identity):
            return bound, False
        if profile.verified_email is None:
            raise _denied(
                "The provider did not confirm your email address.",
                "Verify it with the provider, then try again.",
            )
        if known := transaction.view.access.user_with_email(profile.verified_email):
            user = transaction.load(known.id, users.evolve) or known
            _check_may_link(user, actor)
            transaction.actor = Actor(actor.app, user.id)
        else:
            user = _invited(engine, transaction, profile, invitation_secret)
        transaction.record(user.id, [linked])
        return users.with_identity(user, identity), known is None

    return await engine.transact(actor, decide)


def _check_may_link(user: User, actor: Actor) -> None:
    if user.identity:
        raise _denied(
            "Your address belongs to a sign-in that is tied to another identity.",
            "Ask the operator of this server to reset it.",
        )
    if user.password_hash and actor.user != user.id:
        raise PasswordNeeded(user.email)


def _invited(
    engine: Engine, transaction: Transaction, profile: Profile, secret: str | None
) -> User:
    if secret is None:
        raise _denied(
            "You have no sign-in here yet.",
            "Open the link in your invitation, or ask a workspace's admin for one.",
        )
    invitation, workspace, _ = invitation_behind(transaction, secret)
    if invitation.email.casefold() != (profile.verified_email or "").casefold():
        raise _denied(
            "The invitation is for another address than the one you signed in with.",
            "Sign in to the provider with the invited address, or ask for a new invitation.",
        )
    new = NewMember.parse(
        {"email": invitation.email, "role": invitation.role, "name": profile.name}
    )
    user = register(transaction, new, None, is_vouched_for=True)
    admit(engine, transaction, invitation, workspace, user, new)
    return user


def _denied(message: str, hint: str) -> Refusal:
    return Refusal(Reason.PERMISSION_DENIED, message, hint)
