"""A user's stream: someone who can sign in. One user serves every workspace and connector."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from countermand.domain.events import Actor, Event, Recorded


class UserRegistered(Event, frozen=True):
    topic = "user.registered/1"
    name: str
    email: str
    password_hash: str
    is_vouched_for: bool = True


class PasswordChanged(Event, frozen=True):
    topic = "user.password_changed/1"
    password_hash: str


UserEvent = UserRegistered | PasswordChanged


class User(Struct, frozen=True):
    id: str
    name: str
    email: str
    password_hash: str
    is_vouched_for: bool
    """The operator gave them their password. Anyone with an invitation can claim its address."""
    password_number: int = 1


def evolve(user: User | None, recorded: Recorded) -> User | None:
    match recorded.event:
        case UserRegistered() as event:
            return User(recorded.stream, **asdict(event))
        case PasswordChanged(password_hash=password_hash) if user:
            return with_password(user, password_hash, recorded.actor)
    return user


def with_password(user: User, password_hash: str, by: Actor) -> User:
    return replace(
        user,
        password_hash=password_hash,
        password_number=user.password_number + 1,
        is_vouched_for=user.is_vouched_for or by.user is None,
    )
