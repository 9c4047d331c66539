"""The stream of one question to one outside account: its last reading, and when the next is due.

It is apart from whatever asks the question, so a reading upsets no preview and no undo, and a
changed question or account can never be shown the old one's answer. Each event carries the whole
state, so loading it costs the same however long it has run.
"""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.access.tokens import hash_of
from countermand.domain.events import Event

INTERVAL = timedelta(hours=1)
FIRST_RETRY = timedelta(minutes=5)
LONGEST_RETRY = timedelta(hours=4)
CLAIM = timedelta(minutes=5)
"""Longer than any reading may take. After it, another runner takes over from one that died."""
SETTLING = timedelta(days=3)
"""How long after its last day a figure may still move, as Google Analytics' do."""
TRUSTED_FOR = timedelta(days=1)
"""How long a reading stands while later ones fail."""


class Question(Struct, frozen=True, omit_defaults=True):
    first_day: str
    last_day: str
    currency: str | None
    """To total the amounts in. With none, the records are counted."""
    metric: str | None = None
    event_name: str | None = None


class Reading(Struct, frozen=True):
    value: Decimal
    record_count: int | None
    """None where the source gives only the figure."""
    left_out: Sequence[str] = ()
    """What a person might expect to be in the figure, and is not."""


class Kept(Struct, frozen=True, omit_defaults=True):
    due_at: datetime | None = None
    reading: Reading | None = None
    read_at: datetime | None = None
    problem: str | None = None
    failures: int = 0
    """In a row."""

    def is_due(self, now: datetime) -> bool:
        return self.due_at <= now if self.due_at else self.reading is None

    def standing_reading(self, now: datetime) -> Reading | None:
        is_outdated = self.problem and self.read_at and now - self.read_at > TRUSTED_FOR
        return None if is_outdated else self.reading


class ReadingClaimed(Event, frozen=True):
    topic = "reading.claimed/1"
    is_bookkeeping = True
    kept: Kept


class ReadingTaken(Event, frozen=True):
    topic = "reading.taken/1"
    is_bookkeeping = True
    kept: Kept


class ReadingFailed(Event, frozen=True):
    topic = "reading.failed/1"
    is_bookkeeping = True
    kept: Kept


ReadingEvent = ReadingClaimed | ReadingTaken | ReadingFailed


def reading_stream(account: str, question: Question) -> str:
    return f"reading:{hash_of(account + msgspec.json.encode(question).decode())}"


def claim(kept: Kept, now: datetime) -> list[ReadingEvent]:
    return [ReadingClaimed(replace(kept, due_at=now + CLAIM))] if kept.is_due(now) else []


def take(question: Question, reading: Reading, now: datetime) -> list[ReadingEvent]:
    is_final = now.date() - date.fromisoformat(question.last_day) > SETTLING
    return [ReadingTaken(Kept(None if is_final else now + INTERVAL, reading, now))]


def fail(kept: Kept, problem: str, now: datetime) -> list[ReadingEvent]:
    wait = min(FIRST_RETRY * 2 ** min(kept.failures, 10), LONGEST_RETRY)
    after = replace(kept, due_at=now + wait, problem=problem, failures=kept.failures + 1)
    return [ReadingFailed(after)]
