"""What the use cases need from storage."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Protocol, TypeVar

from msgspec import Struct

from countermand.application.access.queries import AccessQueries
from countermand.application.changes.activity.calls import CallLog
from countermand.application.changes.activity.queries import ActivityQueries
from countermand.application.changes.queries import JobQueries, RecordQueries, SearchQueries
from countermand.application.mail.queries import OutboxQueries
from countermand.domain.events import Actor, Event, Recorded
from countermand.domain.refusals import Refusal

T = TypeVar("T")
Clock = Callable[[], datetime]


class Streams(Protocol):
    def history(self, stream: str) -> Sequence[Recorded]: ...

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        """The last event of each of the streams that has any."""

    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]:
        """The event at each stream's given version, in the order given."""

    def back_from(self, stream: str, version: int, count: int) -> Sequence[Recorded]:
        """The event at that version and those just before it, newest first."""

    def at_positions(self, positions: Sequence[int]) -> Sequence[Recorded]:
        """In the order given."""

    def sifted(self, is_wanted: Callable[[str], bool]) -> Iterator[Recorded]:
        """Reads all of the log, and decodes the events whose stored JSON passes the test."""

    def rewrites(self, left: Sequence[Recorded]) -> Sequence["Rewrite"]:
        """Prepares to put each in the place of the event at its position. In the order given."""

    def credential(self, name: str) -> str | None:
        """Encrypted. It is kept beside the log and not in it, so that it can be deleted."""


class View(Protocol):
    """One steady moment of the log, and one of the read models.

    A read model that has failed or fallen behind refuses as unavailable when it is reached for.
    """

    @property
    def log(self) -> Streams: ...

    @property
    def records(self) -> RecordQueries: ...

    @property
    def search(self) -> SearchQueries: ...

    @property
    def activity(self) -> ActivityQueries: ...

    @property
    def jobs(self) -> JobQueries: ...

    @property
    def outbox(self) -> OutboxQueries: ...

    @property
    def access(self) -> AccessQueries: ...

    @property
    def position(self) -> int:
        """A log position up to which the log and every read model reached for are complete."""


class NewEvent(Struct, frozen=True):
    stream: str
    version: int
    event: Event
    actor: Actor | None = None
    """If not the append's, as when one erasure reaches several workspaces."""


class Rewrite(Struct, frozen=True, gc=False):
    """What an erasure leaves of an event, as it will be stored."""

    position: int
    stream: str
    version: int
    state: bytes
    digest: bytes
    """For the erasure to vouch for, or the log would no longer verify."""


class Watch(Struct, frozen=True):
    """The guard for a query, which no stream version covers: "no account has this name"."""

    since: int
    upset_by: Callable[[Event], bool]


class Append(Struct, frozen=True):
    """Events that commit together, provided that nothing they were decided on has moved."""

    at: datetime
    actor: Actor
    events: Sequence[NewEvent]
    expected: Mapping[str, int]
    """The version of each stream that was read or is written. A new stream's is 0."""
    watch: Watch | None = None
    rewrites: Sequence[Rewrite] = ()
    credentials: Mapping[str, str | None] = {}
    """Stored, or with None deleted, in the same commit as the events."""


NOTHING = Append(datetime.fromtimestamp(0, UTC), Actor(""), (), {})
"""Appending it only waits until the read models have all of the log."""


class Conflict(Exception):
    """Another commit came first. Nothing was written, and the decision can be made again."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self.stream = stream


class PerhapsSaved(Refusal):
    """An append that gets no receipt, although its events may well be in the log."""


class Store(Protocol):
    @property
    def calls(self) -> CallLog: ...

    async def read(self, query: Callable[[View], T], *, is_long: bool = False) -> T:
        """Runs the query, which must have no side effects: it may be stopped and run again.

        One that computes for long between look-ups says so, and never starts on the event loop.
        """

    async def append(self, append: Append) -> None:
        """Returns once the events are durable and the read models have all of the log."""
