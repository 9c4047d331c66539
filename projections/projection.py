"""What a projection is, and where each one has got to."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from enum import IntEnum
from typing import Protocol

from msgspec import Struct

from countermand.domain.events import Event, Recorded
from countermand.projections.sql import Database, Table, Tables

GENERATIONS = "CREATE TABLE IF NOT EXISTS generations (generation BIGINT PRIMARY KEY)"
"""Every number ever given out, so that none comes to mean other rows."""
CHECKPOINTS = """
    CREATE TABLE IF NOT EXISTS checkpoints (
        generation BIGINT PRIMARY KEY,
        projection TEXT NOT NULL,
        version TEXT NOT NULL,
        live BIGINT NOT NULL,
        position BIGINT NOT NULL,
        changed_at BIGINT NOT NULL,
        link TEXT NOT NULL,
        error TEXT,
        tables TEXT NOT NULL
    )"""

Progress = Callable[[str, int, int], None]
"""Is told what is being done, how far it has got and how far it has to go, with no lock held."""


def silently(name: str, position: int, head: int) -> None:
    pass


class State(IntEnum):
    """What a generation of tables is for, as stored in the column `live`."""

    BUILDING = 0
    LIVE = 1
    """Serves the release that has its version. Only that release's writers advance it."""
    KEPT = 2
    """Was replaced by a rebuild, and stands still until a rollback."""
    DISCARDED = 3


class Projection(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changing it makes the next start rebuild the projection."""

    @property
    def tables(self) -> Sequence[Table]: ...

    @property
    def events(self) -> Collection[type[Event]]: ...

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        """Must give the same rows however the log is cut into batches."""


def versioned(number: int, events: Collection[type[Event]]) -> str:
    """Two releases must not share tables if one would pass over events that the other takes."""
    topics = " ".join(sorted(event.topic for event in events))
    return f"{number}-{hashlib.sha256(topics.encode()).hexdigest()[:8]}"


class Feed(Protocol):
    """The log, in commit order."""

    def head(self) -> int:
        """The last position, which is always the end of a commit."""

    def between(
        self, after: int, until: int, events: Collection[type[Event]] | None = None
    ) -> Sequence[Recorded]: ...

    def link_at(self, position: int) -> str:
        """A hash of the log up to the position; empty if it does not reach there."""


class Checkpoint(Struct, frozen=True):
    """Commits with its generation's rows."""

    generation: int
    projection: str
    version: str
    state: int
    position: int
    changed_at: int
    """The position of the last event that concerned the projection."""
    link: str
    """Ties the rows to the log that they came from."""
    error: str | None
    """Why it has stopped before the event after `position`."""
    tables: str

    def is_of(self, projection: Projection) -> bool:
        return self.projection == projection.name and self.version == projection.version


def checkpoints(database: Database) -> list[Checkpoint]:
    return [Checkpoint(*row) for row in database.rows("SELECT * FROM checkpoints")]


def find(
    all_: Sequence[Checkpoint], projection: Projection, state: State = State.LIVE
) -> Checkpoint | None:
    for checkpoint in all_:
        if checkpoint.state == state and checkpoint.is_of(projection):
            return checkpoint
    return None


def furthest(all_: Sequence[Checkpoint]) -> int:
    """Covers the writes that any release has acknowledged, since each projects them first."""
    return max([each.position for each in all_ if each.state == State.LIVE], default=0)
