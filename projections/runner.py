"""Keeps the live read models level with the log. One that fails stops there, and skips nothing."""

import logging
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from countermand.domain.events import Recorded
from countermand.domain.refusals import Refusal
from countermand.projections.projection import (
    CHECKPOINTS,
    Checkpoint,
    Feed,
    Projection,
    checkpoints,
    find,
)
from countermand.projections.sql import Database, Tables

BATCH_SIZE = 5_000

logger = logging.getLogger(__name__)


def spans(after: int, until: int, size: int = BATCH_SIZE) -> Iterator[tuple[int, int]]:
    return ((start, min(start + size, until)) for start in range(after, until, size))


class Runner:
    def __init__(self, database: Database, feed: Feed, projections: Sequence[Projection]) -> None:
        self.database = database
        self.feed = feed
        self.projections = projections
        database.execute(CHECKPOINTS)

    def catch_up(self, just_committed: Sequence[Recorded] = ()) -> None:
        """One transaction that ends where a commit ends, so that no reader sees half a change."""
        if not just_committed and not self._is_behind(self.feed.head()):
            return
        with self.database.writing():
            head = just_committed[-1].position if just_committed else self.feed.head()
            link = self.feed.link_at(head)
            for projection, checkpoint in self._running():
                if just_committed and checkpoint.position == just_committed[0].position - 1:
                    self.advance(projection, checkpoint, head, link, just_committed)
                else:
                    for _, until in spans(checkpoint.position, head):
                        checkpoint = self.advance(projection, checkpoint, until)

    def advance(
        self,
        projection: Projection,
        checkpoint: Checkpoint,
        until: int,
        link: str | None = None,
        batch: Sequence[Recorded] | None = None,
    ) -> Checkpoint:
        """Applies the events up to a position and saves the checkpoint, inside a transaction."""
        if checkpoint.error:
            return checkpoint
        checkpoint = self._apply_or_stop(projection, checkpoint, until, batch)
        if link is None or checkpoint.error:
            link = self.feed.link_at(checkpoint.position)
        self.database.execute(
            "UPDATE checkpoints SET position=?, changed_at=?, link=?, error=? WHERE generation=?",
            (
                checkpoint.position,
                checkpoint.changed_at,
                link,
                checkpoint.error,
                checkpoint.generation,
            ),
        )
        return checkpoint

    def _apply_or_stop(
        self,
        projection: Projection,
        checkpoint: Checkpoint,
        until: int,
        batch: Sequence[Recorded] | None = None,
    ) -> Checkpoint:
        try:
            return self._apply(projection, checkpoint, until, batch)
        except Refusal:
            raise  # The database is locked or full, which is not the projection's fault.
        except Exception as error:
            if until == checkpoint.position + 1:
                logger.exception("Projection %s stopped at event %d", projection.name, until)
                return replace(checkpoint, error=f"event {until}: {type(error).__name__}: {error}")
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
        if batch is None:
            batch = self.feed.between(checkpoint.position, until, wanted)
        if batch := [recorded for recorded in batch if type(recorded.event) in wanted]:
            with self.database.savepoint():
                projection.apply(Tables(self.database, checkpoint.generation), batch)
            return replace(checkpoint, position=until, changed_at=batch[-1].position)
        return replace(checkpoint, position=until)

    def _running(self) -> Iterator[tuple[Projection, Checkpoint]]:
        all_ = checkpoints(self.database)
        for projection in self.projections:
            if (checkpoint := find(all_, projection)) and not checkpoint.error:
                yield projection, checkpoint

    def _is_behind(self, head: int) -> bool:
        return any(checkpoint.position < head for _, checkpoint in self._running())
