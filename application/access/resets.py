"""Resetting a forgotten password through an emailed link."""

from countermand.application.access.users import replace_password
from countermand.application.engine import Engine, Transaction, new_id
from countermand.application.limiter import Charge, Limiter
from countermand.application.mail.queuing import queue_email
from countermand.domain.access import links, resets, users
from countermand.domain.access.rates import HOUR
from countermand.domain.access.resets import RESET_LIFETIME, ResetRequested
from countermand.domain.access.users import PasswordChanged, User
from countermand.domain.events import Actor
from countermand.domain.mail.outbox import EmailQueued
from countermand.domain.refusals import Refusal, not_found

RESETS_AN_HOUR = 3


async def request_reset(
    engine: Engine, limiter: Limiter, actor: Actor, email: str, issuer: str | None
) -> None:
    """Says nothing of whether the address has a sign-in.

    Someone who signs in through `issuer` gets no link: it would let their mailbox's next holder in,
    and let them back in after the provider has shut them out.
    """
    user = await engine.store.read(lambda view: view.access.user_with_email(email))
    if user is None or (issuer and user.relies_on(issuer)):
        return
    if await limiter.take([Charge(f"resets {user.id}", RESETS_AN_HOUR, HOUR, "resets")]):
        return
    reset = new_id("password_reset")

    def decide(transaction: Transaction) -> None:
        expires_at = transaction.now + RESET_LIFETIME
        transaction.record(reset, [ResetRequested(user.id, user.password_number, expires_at)])
        queued = EmailQueued("password_reset", reset, actor.connector or "", user.id)
        queue_email(transaction, queued)

    await engine.transact(actor, decide)


async def read_reset(engine: Engine, actor: Actor, secret: str) -> User:
    return await engine.store.read(
        lambda view: _user_behind(Transaction(view, actor, engine.clock()), secret)
    )


async def reset_password(engine: Engine, actor: Actor, secret: str, password_hash: str) -> None:
    def decide(transaction: Transaction) -> None:
        user = _user_behind(transaction, secret)
        transaction.actor = Actor(actor.app, user.id)
        replace_password(transaction, user, PasswordChanged(password_hash, by_email=True))

    await engine.transact(actor, decide)


def open_reset(transaction: Transaction, stream: str) -> tuple[ResetRequested, User]:
    reset = transaction.load(stream, resets.evolve)
    user = transaction.load(reset.user, users.evolve) if reset else None
    if not (reset and user and resets.is_open(reset, user, transaction.now)):
        raise _unknown()
    return reset, user


def _user_behind(transaction: Transaction, secret: str) -> User:
    about = transaction.load(links.link_stream(secret), links.evolve)
    if about is None:
        raise _unknown()
    return open_reset(transaction, about)[1]


def _unknown() -> Refusal:
    return not_found("reset link", "It may have expired or been used. Ask for a new one.")
