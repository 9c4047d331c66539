"""Finding users and changing their passwords."""

from countermand.application.access.connections import end_connections
from countermand.application.engine import Engine, Transaction
from countermand.domain.access import users
from countermand.domain.access.users import PasswordChanged, User
from countermand.domain.events import Actor
from countermand.domain.refusals import not_found, refused


async def find_user(engine: Engine, email: str) -> User:
    if user := await engine.store.read(lambda view: view.access.user_with_email(email)):
        return user
    raise not_found("user", "`countermand member add EMAIL` adds one.")


async def set_password(engine: Engine, actor: Actor, user: User, password_hash: str) -> User:
    """Also ends every session and connection that the person has, on every connector.

    Takes the user as they were when their password was checked, so that a later reset stands.
    """

    def decide(transaction: Transaction) -> User:
        before = transaction.load(user.id, users.evolve) or user
        if actor.user and before != user:
            raise refused("The password has just been changed elsewhere.", "Try again.")
        return replace_password(transaction, before, PasswordChanged(password_hash))

    return await engine.transact(actor, decide)


def replace_password(transaction: Transaction, user: User, changed: PasswordChanged) -> User:
    transaction.record(user.id, [changed])
    end_connections(transaction, user.id, "The person's password changed.", lambda _: True)
    return users.with_password(user, changed, transaction.actor)
