"""What the clients did and saw, and the rules that it must keep.

Every write adds one to a counter, under a key of its own that the store shows afterwards.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct


class Write(Struct):
    counter: str
    key: str
    sent_at: float
    acknowledged_at: float | None = None
    """When the first receipt came. Without one, it may or may not have been made."""
    changes: set[str] = set()
    """What its receipts named, over every attempt."""


class Read(Struct, frozen=True):
    counter: str
    node: int
    sent_at: float
    answered_at: float
    value: int


class History(Struct):
    writes: list[Write] = []
    reads: list[Read] = []
    faults: list[tuple[float, str]] = []
    setbacks: list[str] = []
    """Attempts that were cut off or told to try again, as faults allow."""
    failures: list[str] = []
    """Answers that no fault excuses, and commands that failed."""
    stored: list[str] = []
    """The keys found in the store at the end, once for each time that they were applied."""


def violations(history: History) -> list[str]:
    return [*history.failures, *_of_writes(history), *_of_reads(history)]


def _of_writes(history: History) -> Iterator[str]:
    stored = Counter(history.stored)
    for write in history.writes:
        times = stored.pop(write.key, 0)
        if write.acknowledged_at is not None and not times:
            yield f"lost: {write.key} was acknowledged, and is not in the store"
        if times > 1 or len(write.changes) > 1:
            yield f"twice: {write.key} is stored {times} times, as {sorted(write.changes)}"
    for key in stored:
        yield f"phantom: {key} is in the store, and was never sent"


def _of_reads(history: History) -> Iterator[str]:
    sent, acknowledged = defaultdict(list), defaultdict(list)
    for write in history.writes:
        sent[write.counter].append(write.sent_at)
        if write.acknowledged_at is not None:
            acknowledged[write.counter].append(write.acknowledged_at)
    for times in (*sent.values(), *acknowledged.values()):
        times.sort()
    for read in history.reads:
        seen = f"node {read.node} gave {read.value} for {read.counter} at {read.sent_at:.3f} s"
        if read.value < (least := bisect_left(acknowledged[read.counter], read.sent_at)):
            yield f"stale: {seen}, after {least} receipts"
        if read.value > (most := bisect_left(sent[read.counter], read.answered_at)):
            yield f"twice: {seen}, when only {most} had been sent"
