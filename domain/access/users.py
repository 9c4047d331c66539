"""A user's stream: someone who can sign in. One user serves every workspace and connector."""

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.events import Event, Recorded


class UserRegistered(Event, frozen=True):
    topic = "user.registered/1"
    name: str
    email: str
    password_hash: str | None = None


class PasswordChanged(Event, frozen=True):
    topic = "user.password_changed/1"
    password_hash: str


UserEvent = UserRegistered | PasswordChanged


class User(Struct, frozen=True):
    id: str
    name: str
    email: str
    password_hash: str | None


def evolve(user: User | None, recorded: Recorded) -> User | None:
    match recorded.event:
        case UserRegistered() as event:
            return User(recorded.stream, event.name, event.email, event.password_hash)
        case PasswordChanged(password_hash=password_hash) if user:
            return replace(user, password_hash=password_hash)
    return user
