"""Keeps the live read models level with the log. One that fails stops there, and skips nothing."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from countermand.domain.events import Recorded
from countermand.domain.refusals import Reason, Refusal
from countermand.projections.projection import (
    CHECKPOINTS,
    GENERATIONS,
    Checkpoint,
    Feed,
    Projection,
    State,
    checkpoints,
    find,
)
from countermand.projections.sql import Database, Tables, marks

BATCH_SIZE = 5_000

logger = logging.getLogger(__name__)


def spans(after: int, until: int, size: int = BATCH_SIZE) -> Iterator[tuple[int, int]]:
    return ((start, min(start + size, until)) for start in range(after, until, size))


class _ProjectionFailed(Exception):
    pass


class Runner:
    def __init__(self, database: Database, feed: Feed, projections: Sequence[Projection]) -> None:
        self.database = database
        self.feed = feed
        self.projections = projections
        database.execute(CHECKPOINTS)
        database.execute(GENERATIONS)

    def take(self, just_committed: Sequence[Recorded], link: str) -> None:
        """Catches up, and usually without reading the log. `link` is the last event's."""
        # Whatever goes wrong happens again below, where it is traced to its event.
        with suppress(_ProjectionFailed), self.database.writing(lazily=True):
            if self._apply_to_all(just_committed, link):
                return
        self.catch_up()

    def catch_up(self) -> None:
        """One transaction that ends where a commit ends, so that no reader sees half a change."""
        head = self.feed.head()
        if any(checkpoint.position < head for _, checkpoint in self._running()):
            with self.database.writing():
                self.level()

    def resume(self) -> None:
        """Tries the stopped projections again. Readers refuse them until they are level."""
        with self.database.writing():
            for _, checkpoint in self.live():
                if checkpoint.error:
                    sql = "UPDATE checkpoints SET error=NULL WHERE generation=?"
                    self.database.execute(sql, [checkpoint.generation])
            self.level()

    def advance(
        self,
        projection: Projection,
        checkpoint: Checkpoint,
        until: int,
        batch: Sequence[Recorded] | None = None,
    ) -> Checkpoint:
        """Applies the events up to a position and saves the checkpoint, inside a transaction.

        A live one that had stopped stays so for others, or a writer would take on its backlog.
        """
        moved = self._apply_or_stop(projection, replace(checkpoint, error=None), until, batch)
        stays_stopped = checkpoint.state == State.LIVE and not moved.error
        saved = replace(moved, error=checkpoint.error) if stays_stopped else moved
        self._save([saved], self.feed.link_at(saved.position))
        return moved

    def level(self, beside: Sequence[tuple[Projection, Checkpoint]] = ()) -> None:
        """Takes the live generations, and any beside them, to one position, inside a transaction.

        The head is read under the write lock, so no checkpoint is left behind an earlier one.
        """
        head = self.feed.head()
        for projection, checkpoint in (*self._running(), *beside):
            for _, until in spans(checkpoint.position, head):
                if (checkpoint := self.advance(projection, checkpoint, until)).error:
                    break

    def live(self) -> list[tuple[Projection, Checkpoint]]:
        all_ = checkpoints(self.database)
        found = ((projection, find(all_, projection)) for projection in self.projections)
        return [(projection, at) for projection, at in found if at]

    def _apply_to_all(self, batch: Sequence[Recorded], link: str) -> bool:
        """The usual case, in few statements: each projection stands just before these events."""
        running = self._running()
        if {checkpoint.position for _, checkpoint in running} != {batch[0].position - 1}:
            return False
        self._save([self._apply(*each, batch[-1].position, batch) for each in running], link)
        return True

    def _apply_or_stop(
        self,
        projection: Projection,
        checkpoint: Checkpoint,
        until: int,
        batch: Sequence[Recorded] | None = None,
    ) -> Checkpoint:
        try:
            with self.database.savepoint():
                return self._apply(projection, checkpoint, until, batch)
        except _ProjectionFailed as failure:
            if until == checkpoint.position + 1:
                logger.exception("Projection %s stopped at event %d", projection.name, until)
                return replace(checkpoint, error=f"event {until}: {failure}")
        # Halve the batch until the one event that fails is found.
        checkpoint = self._apply_or_stop(projection, checkpoint, (checkpoint.position + until) // 2)
        return (
            checkpoint if checkpoint.error else self._apply_or_stop(projection, checkpoint, until)
        )

    def _apply(
        self,
        projection: Projection,
        checkpoint: Checkpoint,
        until: int,
        batch: Sequence[Recorded] | None,
    ) -> Checkpoint:
        wanted = projection.events
        try:
            if batch is None:
                batch = self.feed.between(checkpoint.position, until, wanted)
            batch = [recorded for recorded in batch if type(recorded.event) in wanted]
            # One commit can hold a whole import, whose rows should not all be built at once.
            for start, end in spans(0, len(batch)):
                projection.apply(Tables(self.database, checkpoint.generation), batch[start:end])
        except Exception as error:
            if isinstance(error, Refusal) and error.reason is Reason.UNAVAILABLE:
                raise  # The database is locked or full, which is not the projection's fault.
            raise _ProjectionFailed(f"{type(error).__name__}: {error}") from error
        changed_at = batch[-1].position if batch else checkpoint.changed_at
        return replace(checkpoint, position=until, changed_at=changed_at)

    def _save(self, level: Sequence[Checkpoint], link: str) -> None:
        """Saves checkpoints that stand at one position, in one statement."""
        position, error = level[0].position, level[0].error
        self.database.execute(
            "UPDATE checkpoints SET position=?, link=?, error=?,"
            f" changed_at=CASE generation{' WHEN ? THEN ?' * len(level)} END"
            f" WHERE generation IN ({marks(len(level))})",
            [
                position,
                link,
                error,
                *(value for each in level for value in (each.generation, each.changed_at)),
                *(each.generation for each in level),
            ],
        )

    def _running(self) -> list[tuple[Projection, Checkpoint]]:
        return [(projection, at) for projection, at in self.live() if not at.error]
