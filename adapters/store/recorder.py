"""Writing the log: many appends in one durable commit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec, StoredRow
from countermand.adapters.store.errors import CommitInDoubt
from countermand.adapters.store.log import Log
from countermand.application.ports import Append, Conflict, NewEvent, Rewrite
from countermand.domain.events import Recorded
from countermand.domain.refusals import Refusal, unavailable

MAX_STREAM_LENGTH = 500
SETTLING_SECONDS = 10.0
_PAUSE_SECONDS = 0.1


class Committed(NamedTuple):
    recorded: Sequence[Recorded]
    failures: Sequence[Exception | None]
    """For each append, why it was left out, if it was."""
    link: str = ""
    """The last event's."""


class GroupRecorder:
    """eventsourcing's recorders check only the streams that are written, lock too late, and repeat
    an insert whose answer was lost. So the transaction is ours: lock, check what each append read,
    insert, commit. The table is the library's, and its recorder reads it.
    """

    def __init__(self, log: Log, events: Codec) -> None:
        self._log = log
        self._codec = events

    def commit(self, group: Sequence[Append]) -> Committed:
        try:
            # The lock is held from the first check to the commit, so that no other process can
            # slip an event in between, and so that positions are in commit order.
            with self._log.database.writing(lazily=True):
                pending = _Pending(self._log, self._codec, group)
                failures = [pending.admit(append) for append in group]
                self._log.rewrite(pending.rewrites)
                self._log.insert(pending.rows)
                self._log.put_credentials(pending.credentials)
        except CommitInDoubt:
            if pending.rows and (trouble := self._settle(pending.rows[-1][0], pending.link)):
                return Committed([], [failure or trouble for failure in failures])
        return Committed(pending.recorded, failures, pending.link.hex())

    def _settle(self, position: int, link: bytes) -> Refusal | None:
        """Finds out whether an unanswered commit took place. Its salts make its link unique."""
        deadline = time.monotonic() + SETTLING_SECONDS
        while time.monotonic() < deadline:
            # The lost session holds the lock until its commit has either happened or never can.
            with suppress(Refusal), self._log.database.writing():
                if self._log.link_at(position) == link.hex():
                    return None
                return unavailable("The store went away while saving, so nothing was changed.")
            time.sleep(_PAUSE_SECONDS)
        return CommitInDoubt()


def _streams_read(group: Sequence[Append]) -> set[str]:
    streams: set[str] = set()
    for append in group:
        with suppress(UnicodeError):  # Left without versions, that append alone fails.
            "".join(append.expected).encode()
            streams.update(append.expected)
    return streams


class _Pending:
    """The log as it will be, with the appends admitted so far."""

    def __init__(self, log: Log, events: Codec, group: Sequence[Append]) -> None:
        self.rows: list[StoredRow] = []
        self.recorded: list[Recorded] = []
        self.rewrites: list[Rewrite] = []
        self.credentials: dict[str, str | None] = {}
        self._log = log
        self._codec = events
        self._group = group
        self._versions, self._head, self.link = log.standing(_streams_read(group))
        self._salts = codec.new_salts(sum(len(append.events) for append in group))

    def admit(self, append: Append) -> Exception | None:
        try:
            self._check_reads(append)
            written = self._versions_after(append)
            position = self._head + len(self.rows) + 1
            rows, link = codec.seal(append, position, self.link, self._salts)
            pairs = zip(rows, append.events, strict=True)
            recorded = [self._read_back(row, append, new) for row, new in pairs]
        except Exception as error:  # One append's trouble does not fail its neighbours.
            return error
        self.rows += rows
        self.recorded += recorded
        self.rewrites += append.rewrites
        self.credentials |= append.credentials
        self.link = link
        self._versions |= written
        return None

    def _read_back(self, row: StoredRow, append: Append, new: NewEvent) -> Recorded:
        """The log takes no event that cannot be replayed, and projects each as a replay would."""
        read = self._codec.decode(row)
        actor = new.actor or append.actor
        given = Recorded(read.position, new.stream, new.version, append.at, actor, new.event)
        # Keeping the copy when it is the same would hold a large change in memory twice.
        return given if given == read else read

    def _check_reads(self, append: Append) -> None:
        for stream, version in append.expected.items():
            if self._versions[stream] != version:
                raise Conflict(stream)
        if watch := append.watch:
            for unseen in (*self._watched, *self.recorded):
                if unseen.position > watch.since and watch.upset_by(unseen.event):
                    raise Conflict(f"queries of {append.actor.workspace}")

    def _versions_after(self, append: Append) -> dict[str, int]:
        """The table's key would take a hole in a stream, and fail the whole group on a repeat."""
        written: dict[str, int] = {}
        for new in append.events:
            if new.version - 1 != written.get(new.stream, append.expected.get(new.stream)):
                raise ValueError(f"Version {new.version} does not come next in {new.stream}.")
            if "\0" in new.stream or len(new.stream) > MAX_STREAM_LENGTH:
                raise ValueError("A stream's name must be one that either database can index.")
            written[new.stream] = new.version
        return written

    @cached_property
    def _watched(self) -> Sequence[Recorded]:
        """What was committed since the oldest of the group's queries."""
        since = min(append.watch.since for append in self._group if append.watch)
        return self._log.between(since, self._head)
