"""A password reset's stream. Any change to how its user signs in spends it, its own included."""

from datetime import datetime, timedelta

from countermand.domain.access.users import User
from countermand.domain.events import Event, Recorded

RESET_LIFETIME = timedelta(hours=1)


class ResetRequested(Event, frozen=True):
    topic = "password_reset.requested/1"
    user: str
    password_number: int
    expires_at: datetime


def evolve(reset: ResetRequested | None, recorded: Recorded) -> ResetRequested | None:
    return recorded.event if isinstance(recorded.event, ResetRequested) else reset


def is_open(reset: ResetRequested, user: User, now: datetime) -> bool:
    return now < reset.expires_at and reset.password_number == user.password_number
