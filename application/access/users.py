"""Finding users and changing their passwords."""

from countermand.application.access.connections import end_connections
from countermand.application.engine import Engine, Transaction
from countermand.domain.access import users
from countermand.domain.access.users import PasswordChanged, User
from countermand.domain.events import Actor
from countermand.domain.refusals import Refusal, not_found


async def find_user(engine: Engine, email: str) -> User:
    if user := await engine.store.read(lambda view: view.access.user_with_email(email)):
        return user
    raise _no_such_user()


async def set_password(engine: Engine, actor: Actor, user: str, password_hash: str) -> User:
    """Also ends every session and connection that the person has, on every connector."""

    def decide(transaction: Transaction) -> User:
        before = transaction.load(user, users.evolve)
        if before is None:
            raise _no_such_user()
        transaction.record(user, [PasswordChanged(password_hash)])
        end_connections(transaction, user, "The person's password changed.", lambda _: True)
        return users.with_password(before, password_hash, actor)

    return await engine.transact(actor, decide)


def _no_such_user() -> Refusal:
    return not_found("user", "`countermand member add EMAIL` adds one.")
