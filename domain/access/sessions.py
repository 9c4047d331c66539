"""A browser session's stream, named after the hash of its cookie."""

from datetime import datetime, timedelta

from countermand.domain.access.tokens import hash_of
from countermand.domain.access.users import User
from countermand.domain.events import Event, Recorded

SESSION_LIFETIME = timedelta(hours=12)


class SignedIn(Event, frozen=True):
    topic = "session.started/1"
    user: str
    password_number: int
    expires_at: datetime


class SignedOut(Event, frozen=True):
    topic = "session.ended/1"
    user: str


SessionEvent = SignedIn | SignedOut


def session_stream(secret: str) -> str:
    return f"session:{hash_of(secret)}"


def evolve(session: SignedIn | None, recorded: Recorded) -> SignedIn | None:
    return recorded.event if isinstance(recorded.event, SignedIn) else None


def is_current(session: SignedIn, user: User, now: datetime) -> bool:
    return now < session.expires_at and session.password_number == user.password_number
