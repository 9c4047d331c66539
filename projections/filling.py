"""Taking a generation through the log in short transactions, so that serving goes on between."""

from collections.abc import Sequence

from countermand.domain.events import Recorded
from countermand.projections.generations import numbered
from countermand.projections.projection import (
    Checkpoint,
    Progress,
    Projection,
    State,
    checkpoints,
    furthest,
)
from countermand.projections.runner import BATCH_SIZE, Runner
from countermand.projections.sql import Tables

BUSY_BATCH_SIZE = 250
"""Once others are seen to write, since each of their writes may wait for one batch."""
MAX_EVENTS_UNINDEXED = 125_000
"""Indexing many rows at once is faster than row by row, but holds the write lock throughout."""


def fill(
    runner: Runner,
    projection: Projection,
    start: Checkpoint,
    progress: Progress,
    *,
    is_alone: bool = False,
) -> str | None:
    """Indexes it and brings it within a batch of the head. Returns where it failed, if it did.

    Each step starts from the stored checkpoint, so processes that start together share the work.
    It ends early if another one swaps the generation in or out.
    """
    database, first_head = runner.database, runner.feed.head()
    checkpoint = numbered(database, start.generation)
    is_indexed = start.state != State.BUILDING
    while checkpoint and checkpoint.state == start.state:
        after, head = checkpoint.position, runner.feed.head()
        is_busy = head > first_head
        until = after + (min(BATCH_SIZE, BUSY_BATCH_SIZE) if is_busy else BATCH_SIZE)
        # A step may end inside a commit, so live tables must stay where readers see them lag.
        goal = furthest(checkpoints(database)) if start.state == State.LIVE else head
        is_due = until >= goal or is_busy or (until > MAX_EVENTS_UNINDEXED and not is_alone)
        if is_due and not is_indexed:
            index(runner, projection, checkpoint, progress)
            is_indexed = True
        if until >= goal:
            break
        batch = _read_ahead(runner, projection, after, until)
        with database.writing():
            checkpoint = numbered(database, start.generation)
            if checkpoint and (checkpoint.state, checkpoint.position) == (start.state, after):
                checkpoint = runner.advance(projection, checkpoint, until, batch)
                if checkpoint.error:
                    return checkpoint.error
        progress(projection.name, until, head)
    return None


def index(runner: Runner, projection: Projection, start: Checkpoint, progress: Progress) -> None:
    database = runner.database
    for table in projection.tables:
        for number in range(len(table.indexes)):
            with database.writing():
                checkpoint = numbered(database, start.generation)
                if not checkpoint or checkpoint.state != State.BUILDING:
                    return
                Tables(database, start.generation).create_index(table, number)
            if checkpoint.position:
                progress(projection.name, checkpoint.position, runner.feed.head())


def _read_ahead(
    runner: Runner, projection: Projection, after: int, until: int
) -> Sequence[Recorded] | None:
    """Decoding is half of the work, and needs no lock."""
    try:
        return runner.feed.between(after, until, projection.events)
    except Exception:
        return None  # The runner reads them again, and stops at the one that cannot be read.
