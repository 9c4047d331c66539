"""A user's stream: someone who can sign in. One user serves every workspace and connector."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from countermand.domain.erasure.mentions import ERASED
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


class UserHidden(Event, frozen=True):
    topic = "user.hidden/1"
    workspaces: tuple[str, ...]
    """All those that have erased the person, while others still use the sign-in."""


class UserRenamed(Event, frozen=True):
    topic = "user.renamed/1"
    is_bookkeeping = True
    name: str
    email: str


class UserErased(Event, frozen=True):
    topic = "user.erased/1"


UserEvent = (
    UserRegistered | PasswordChanged | IdentityLinked | UserHidden | UserRenamed | UserErased
)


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
    hidden_in: tuple[str, ...] = ()
    is_erased: bool = False

    def name_in(self, workspace: str | None) -> str:
        return ERASED if workspace in self.hidden_in else self.name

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
        case UserHidden(workspaces) if user:
            return replace(user, hidden_in=workspaces)
        case UserRenamed(name, email) if user:
            return replace(user, name=name, email=email)
        case UserErased() if user:
            number = user.password_number + 1
            return User(user.id, ERASED, ERASED, "", False, number, is_erased=True)
    return user


def without_person(event: Event) -> Event:
    """What an erasure leaves of an event in a user's stream."""
    match event:
        case UserRegistered():
            return replace(event, name=ERASED, email=ERASED, password_hash="")
        case UserRenamed():
            return UserRenamed(ERASED, ERASED)
        case PasswordChanged():
            return replace(event, password_hash="")
        case IdentityLinked():
            return replace(event, subject=ERASED)
    return event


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
