"""An email's stream. It holds ids only: the address and the text are looked up as it is sent.

Each attempt is claimed in the log before the mail server is called, so of several nodes one makes
it. An attempt whose outcome never arrives may have delivered, so only the operator repeats it.
"""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.changes.plans import Notice
from countermand.domain.events import Event, Recorded

ATTEMPT_TERM = timedelta(minutes=5)
WAITS = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 15, 60, 240, 720))
"""Before the second attempt, the third, and so on."""
MAX_AGE = timedelta(days=2)
MAYBE_DELIVERED = "It may have been delivered."

Purpose = Literal["invitation", "password_reset", "pause", "change"]


class EmailQueued(Event, frozen=True):
    topic = "email.queued/1"
    is_bookkeeping = True
    purpose: Purpose
    about: str
    """The stream of the invitation, the reset, the connection or the change."""
    connector: str
    """Whose pages its links lead to."""
    user: str | None = None
    """Whom it is for. An invitation has its own address."""
    notices: tuple[Notice, ...] = ()


class EmailAttempted(Event, frozen=True):
    topic = "email.attempted/1"
    is_bookkeeping = True


class EmailSent(Event, frozen=True):
    topic = "email.sent/1"


class EmailDeferred(Event, frozen=True):
    topic = "email.deferred/1"
    is_bookkeeping = True
    why: str
    until: datetime


class EmailFailed(Event, frozen=True):
    topic = "email.failed/1"
    why: str

    @property
    def summary(self) -> str:
        return f"An email failed. {self.why}"


class EmailRequeued(Event, frozen=True):
    topic = "email.requeued/1"


class EmailDropped(Event, frozen=True):
    topic = "email.dropped/1"
    why: str


Outcome = EmailSent | EmailDeferred | EmailFailed | EmailDropped
EmailEvent = EmailQueued | EmailAttempted | EmailRequeued | Outcome


class Email(Struct, frozen=True):
    id: str
    queued: EmailQueued
    workspace: str | None
    since: datetime
    due_at: datetime | None
    """When it next needs looking at. None once it has failed."""
    status: Literal["waiting", "sending", "failed"] = "waiting"
    attempts: int = 0
    problem: str | None = None


def evolve(email: Email | None, recorded: Recorded) -> Email | None:
    """Only an email that has not gone out has a state."""
    at = recorded.at
    match recorded.event:
        case EmailQueued() as queued:
            return Email(recorded.stream, queued, recorded.actor.workspace, at, at)
        case EmailAttempted() if email:
            attempts = email.attempts + 1
            return replace(email, status="sending", due_at=at + ATTEMPT_TERM, attempts=attempts)
        case EmailDeferred(why, until) if email:
            return replace(email, status="waiting", due_at=until, problem=why)
        case EmailFailed(why) if email:
            return replace(email, status="failed", due_at=None, problem=why)
        case EmailRequeued() if email:
            return Email(email.id, email.queued, email.workspace, at, at)
    return None


def is_due(email: Email, now: datetime) -> bool:
    return email.due_at is not None and email.due_at <= now


def given_up(email: Email, now: datetime) -> EmailFailed | None:
    """Why an email that is due must not be attempted, if it must not."""
    if email.status == "sending":
        return EmailFailed(f"The process that was sending it stopped. {MAYBE_DELIVERED}")
    if now - email.since > MAX_AGE:  # As after a long stop.
        return EmailFailed(f"It waited for more than {MAX_AGE.days} days.")
    return None


def after_refusal(
    email: Email, why: str, now: datetime, *, is_final: bool
) -> EmailDeferred | EmailFailed:
    if is_final or email.attempts > len(WAITS):
        return EmailFailed(why)
    return EmailDeferred(why, now + WAITS[email.attempts - 1])
