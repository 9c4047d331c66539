"""A user's stream: someone who can sign in. One user serves every workspace and connector."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from countermand.domain.events import Actor, Event, Recorded


class UserRegistered(Event, frozen=True):
    topic = "user.registered/1"
    name: str
    email: str
    password_hash: str | None
    is_vouched_for: bool = True


class PasswordChanged(Event, frozen=True):
    topic = "user.password_changed/1"
    password_hash: str
    by_email: bool = False


class IdentityLinked(Event, frozen=True):
    topic = "user.identity_linked/1"
    issuer: str
    subject: str


UserEvent = UserRegistered | PasswordChanged | IdentityLinked


class Identity(Struct, frozen=True):
    """A person as an OpenID Connect provider knows them."""

    issuer: str
    subject: str

    @property
    def key(self) -> str:
        return f"{self.issuer} {self.subject}"


class User(Struct, frozen=True):
    id: str
    name: str
    email: str
    password_hash: str | None
    is_vouched_for: bool
    """The address is known to be theirs. Whoever is handed an invitation's link can claim one."""
    password_number: int = 1
    """Counts the changes to how they sign in. Sessions and reset links are good for one number."""
    identity: Identity | None = None
    """They have this or a password, never both. With neither, their first sign-on is awaited."""

    def relies_on(self, issuer: str) -> bool:
        return self.identity.issuer == issuer if self.identity else self.password_hash is None


def evolve(user: User | None, recorded: Recorded) -> User | None:
    match recorded.event:
        case UserRegistered() as event:
            return User(recorded.stream, **asdict(event))
        case PasswordChanged() as changed if user:
            return with_password(user, changed, recorded.actor)
        case IdentityLinked(issuer, subject) if user:
            return with_identity(user, Identity(issuer, subject))
    return user


def with_password(user: User, changed: PasswordChanged, by: Actor) -> User:
    return replace(
        user,
        password_hash=changed.password_hash,
        identity=None,
        password_number=user.password_number + 1,
        is_vouched_for=user.is_vouched_for or changed.by_email or by.user is None,
    )


def with_identity(user: User, identity: Identity) -> User:
    return replace(
        user,
        password_hash=None,
        identity=identity,
        password_number=user.password_number + 1,
        is_vouched_for=True,
    )
