"""Replaying the log: into tables that replace the live ones, or into scratch ones to compare."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from countermand.domain.refusals import unavailable
from countermand.projections import generations
from countermand.projections.differences import Difference, differences
from countermand.projections.filling import fill, index
from countermand.projections.projection import (
    Checkpoint,
    Progress,
    Projection,
    State,
    checkpoints,
    find,
    silently,
)
from countermand.projections.runner import Runner, spans
from countermand.projections.sql import Tables

FOREIGN = "not built from this log"
SUPERSEDED = "a point where another process took over its tables"
MAX_TRIES_TO_COMPARE = 100


class Candidate(NamedTuple):
    """A generation that stands beside the live one, and may take its place."""

    projection: Projection
    checkpoint: Checkpoint


class Stopped(Exception):
    """Says where a replay stopped. The live tables are as they were."""


def prepare(runner: Runner, progress: Progress = silently) -> list[Projection]:
    """Builds what is missing, outdated or of another log, and retries what failed.

    Returns the projections that it built because their version had changed.
    """
    database = runner.database
    has_leftovers = _discard_unsound(runner)
    serving = {each.projection for each in checkpoints(database) if each.state == State.LIVE}
    upgraded = []
    for projection in runner.projections:
        while not find(checkpoints(database), projection):
            has_leftovers = True
            if _build_first(runner, projection, progress, is_alone=not serving):
                upgraded += [projection] if projection.name in serving else []
    _approach_live(runner, progress, retries=True)
    runner.resume()
    if has_leftovers:
        generations.sweep(database, progress)
    return upgraded


def rebuild(runner: Runner, projection: Projection, progress: Progress = silently) -> str | None:
    """Builds afresh and swaps, with no comparison. Returns where it stopped, if it did."""
    candidate, error = begin(runner, projection, afresh=True), None
    try:
        swap(runner, [candidate], progress)
    except Stopped as stopped:
        error = str(stopped)
        abandon(runner, candidate)
    generations.sweep(runner.database, progress)
    return error


def begin(runner: Runner, projection: Projection, *, afresh: bool = False) -> Candidate:
    """New tables, or those of a rebuild that was cut short."""
    database = runner.database
    _discard_unsound(runner)
    with database.writing():
        begun = find(checkpoints(database), projection, State.BUILDING)
        if begun and afresh:
            generations.mark(database, [begun], State.DISCARDED)
            begun = None
        return Candidate(projection, begun or generations.begin(database, projection))


def kept(runner: Runner, projection: Projection) -> Candidate | None:
    """The tables that the last rebuild or rollback replaced."""
    _discard_unsound(runner)
    found = find(checkpoints(runner.database), projection, State.KEPT)
    return Candidate(projection, found) if found else None


def compare(
    runner: Runner, candidate: Candidate, progress: Progress = silently
) -> list[Difference] | None:
    """Catches it up, then compares in a snapshot, which blocks no one. None if nothing is live."""
    database, projection = runner.database, candidate.projection
    for _ in range(MAX_TRIES_TO_COMPARE):
        _approach(runner, candidate, progress)
        with database.writing():
            _level(runner, [candidate])
        with database.rehearsal():
            live, new = find(checkpoints(database), projection), _current(runner, candidate)
            if live is None or not is_sound(runner, live):
                return None
            # A write may have reached the live tables between the lock and the snapshot.
            if live.position == new.position or live.error:
                both = (Tables(database, each.generation) for each in (live, new))
                return differences(projection, *both)
    raise unavailable(f"The log moved too fast to compare {projection.name}.")


def swap(runner: Runner, candidates: Sequence[Candidate], progress: Progress = silently) -> None:
    """Catches them up, and makes all of them live in one transaction, or none."""
    # The second round covers what was written during the first.
    for candidate in (*candidates, *candidates):
        _approach(runner, candidate, progress)
    with runner.database.writing():
        for checkpoint in _level(runner, candidates):
            generations.make_live(runner.database, checkpoint)


def abandon(runner: Runner, candidate: Candidate) -> None:
    unfinished = candidate.checkpoint.generation, State.BUILDING
    discard(runner, lambda each: (each.generation, each.state) == unfinished)


def discard(runner: Runner, is_unwanted: Callable[[Checkpoint], bool]) -> list[Checkpoint]:
    """Takes generations out of use at once. `generations.sweep` then drops their tables."""
    with runner.database.writing():
        in_use = (each for each in checkpoints(runner.database) if each.state != State.DISCARDED)
        unwanted = list(filter(is_unwanted, in_use))
        generations.mark(runner.database, unwanted, State.DISCARDED)
    return unwanted


def verify(runner: Runner, projection: Projection, progress: Progress = silently) -> list[str]:
    """How the live rows differ from a replay up to the same position. It blocks no one."""
    database = runner.database
    with database.rehearsal():
        checkpoint = find(checkpoints(database), projection)
        if checkpoint is None or not is_sound(runner, checkpoint):
            return [FOREIGN]
        live, scratch = Tables(database, checkpoint.generation), Tables(database, "scratch")
        for table in projection.tables:
            scratch.create(table, temporary=True)
        for after, until in spans(0, checkpoint.position):
            try:
                if batch := runner.feed.between(after, until, projection.events):
                    projection.apply(scratch, batch)
            except Exception as error:
                return [f"events {after + 1} to {until} cannot be replayed: {error!r}"]
            progress(projection.name, until, checkpoint.position)
        problems = list(map(str, differences(projection, live, scratch)))
    return [*problems, f"stopped at {checkpoint.error}"] if checkpoint.error else problems


def is_sound(runner: Runner, checkpoint: Checkpoint) -> bool:
    return generations.is_sound(runner.database, runner.feed, checkpoint)


def _build_first(
    runner: Runner, projection: Projection, progress: Progress, *, is_alone: bool
) -> bool:
    """Whether this process made it live. One that fails goes live too, to show where it stopped."""
    database = runner.database
    with database.writing():
        all_ = checkpoints(database)
        if find(all_, projection):
            return False
        start = find(all_, projection, State.BUILDING) or generations.begin(database, projection)
    if error := fill(runner, projection, start, progress, is_alone=is_alone):
        index(runner, projection, start, progress)
    _approach_live(runner, progress)
    error = error or fill(runner, projection, start, progress)
    with database.writing():
        checkpoint = generations.numbered(database, start.generation)
        if not checkpoint or checkpoint.state != State.BUILDING:
            return False
        runner.level([] if error else [(projection, checkpoint)])
        generations.make_live(database, checkpoint)
    return True


def _approach(runner: Runner, candidate: Candidate, progress: Progress) -> None:
    if error := fill(runner, candidate.projection, _current(runner, candidate), progress):
        raise Stopped(error)
    _approach_live(runner, progress)


def _approach_live(runner: Runner, progress: Progress, *, retries: bool = False) -> None:
    """Live tables are far behind if they had stopped, or if only another release has run."""
    for projection, checkpoint in runner.live():
        if retries or not checkpoint.error:
            fill(runner, projection, checkpoint, progress)


def _discard_unsound(runner: Runner) -> bool:
    return bool(discard(runner, lambda checkpoint: not is_sound(runner, checkpoint)))


def _level(runner: Runner, candidates: Sequence[Candidate]) -> list[Checkpoint]:
    runner.level([(each.projection, _current(runner, each)) for each in candidates])
    level = [_current(runner, each) for each in candidates]
    if error := next((each.error for each in level if each.error), None):
        raise Stopped(error)
    return level


def _current(runner: Runner, candidate: Candidate) -> Checkpoint:
    checkpoint = generations.numbered(runner.database, candidate.checkpoint.generation)
    if checkpoint is None or checkpoint.state != candidate.checkpoint.state:
        raise Stopped(SUPERSEDED)
    return checkpoint
