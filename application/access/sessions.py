"""Browser sessions."""

from functools import partial

from countermand.application.engine import Engine, Transaction, new_secret
from countermand.application.ports import View
from countermand.domain.access import sessions, users
from countermand.domain.access.sessions import SESSION_LIFETIME, SignedIn, SignedOut, session_stream
from countermand.domain.access.users import User
from countermand.domain.events import Actor, fold


async def start_session(engine: Engine, actor: Actor, user: User) -> str:
    """Takes the user as they were when their password was checked. Returns the cookie's secret."""
    secret = new_secret("")

    def decide(transaction: Transaction) -> None:
        started = SignedIn(user.id, user.password_number, transaction.now + SESSION_LIFETIME)
        transaction.record(session_stream(secret), [started])

    await engine.transact(actor, decide)
    return secret


async def end_session(engine: Engine, actor: Actor, secret: str) -> None:
    def decide(transaction: Transaction) -> None:
        if session := transaction.load(session_stream(secret), sessions.evolve):
            transaction.record(session_stream(secret), [SignedOut(session.user)])

    await engine.transact(actor, decide)


async def signed_in_user(engine: Engine, secret: str) -> User | None:
    return await engine.store.read(partial(_signed_in_user, engine, secret))


def _signed_in_user(engine: Engine, secret: str, view: View) -> User | None:
    session = fold(sessions.evolve, view.log.history(session_stream(secret)))
    user = fold(users.evolve, view.log.history(session.user)) if session else None
    return user if session and user and sessions.is_current(session, user, engine.clock()) else None
