"""Replaying the log: into tables that replace the live ones, or into scratch ones to compare."""

from collections.abc import Callable, Sequence

from countermand.domain.events import Recorded
from countermand.domain.text import counted
from countermand.projections.projection import (
    Checkpoint,
    Projection,
    checkpoints,
    find,
)
from countermand.projections.runner import BATCH_SIZE, Runner, spans
from countermand.projections.sql import Database, Table, Tables, quoted

MAX_KEYS_SHOWN = 5
FOREIGN = "not built from this log"
SUPERSEDED = "a point where another process took over its rebuild"

Progress = Callable[[str, int, int], None]
"""Is told a projection's name, how far it has got, and how far it has to go."""


def silently(name: str, position: int, head: int) -> None:
    pass


def prepare(runner: Runner, progress: Progress = silently) -> None:
    """Builds what is missing, outdated or of another log, and retries what failed."""
    database = runner.database
    with database.writing():
        for checkpoint in checkpoints(database):
            if not is_sound(runner, checkpoint):
                _drop(database, checkpoint)
    for projection in runner.projections:
        while generation := _left_to_build(database, projection):
            _build(runner, projection, generation, progress)
    runner.resume()


def rebuild(runner: Runner, projection: Projection, progress: Progress = silently) -> str | None:
    """Replaces the live tables, which serve until then. Returns where it stopped, if it did."""
    with runner.database.writing():
        # An unfinished build may come from the very code that this rebuild is to get rid of.
        if unfinished := find(checkpoints(runner.database), projection, live=False):
            _drop(runner.database, unfinished)
        generation = _start(runner.database, projection)
    return _build(runner, projection, generation, progress)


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
        problems = [_difference(table, live, scratch) for table in projection.tables]
    problems.append(checkpoint.error and f"stopped at {checkpoint.error}")
    return [problem for problem in problems if problem]


def is_sound(runner: Runner, checkpoint: Checkpoint) -> bool:
    """Whether its tables are there, and came from this very log."""
    has_tables = runner.database.table_names() >= set(checkpoint.tables.split())
    return has_tables and runner.feed.link_at(checkpoint.position) == checkpoint.link


def _left_to_build(database: Database, projection: Projection) -> int | None:
    """The generation to fill, unless the projection is live."""
    if find(checkpoints(database), projection):
        return None
    with database.writing():
        all_ = checkpoints(database)
        begun = find(all_, projection) or find(all_, projection, live=False)
        return begun.generation if begun else _start(database, projection)


def _build(
    runner: Runner, projection: Projection, generation: int, progress: Progress
) -> str | None:
    """Fills a generation in short transactions, so that serving goes on between them.

    Each starts from the stored checkpoint, so processes that start together share the work.
    """
    database, after = runner.database, 0
    while True:
        head = runner.feed.head()
        # Read before the lock is taken: this is the gap in which a server's writes get it.
        batch = _read_ahead(runner, projection, after) if head - after > BATCH_SIZE else None
        with database.writing():
            checkpoint = next(
                (c for c in checkpoints(database) if c.generation == generation), None
            )
            if checkpoint is None or checkpoint.live:
                return checkpoint.error if checkpoint else SUPERSEDED
            if head - checkpoint.position <= BATCH_SIZE or checkpoint.error:
                return _finish(runner, projection, checkpoint)
            if checkpoint.position == after:
                checkpoint = runner.advance(projection, checkpoint, after + BATCH_SIZE, batch)
        after = checkpoint.position
        progress(projection.name, after, head)


def _read_ahead(runner: Runner, projection: Projection, after: int) -> Sequence[Recorded] | None:
    try:
        return runner.feed.between(after, after + BATCH_SIZE, projection.events)
    except Exception:
        return None  # The runner reads them again, and stops at the one that cannot be read.


def _finish(runner: Runner, projection: Projection, checkpoint: Checkpoint) -> str | None:
    database = runner.database
    checkpoint = runner.advance_to_head(projection, checkpoint)
    all_ = checkpoints(database)
    if checkpoint.error and find(all_, projection):
        _drop(database, checkpoint)
        return checkpoint.error
    for table in projection.tables:
        Tables(database, checkpoint.generation).create_indexes(table)
    for other in all_:
        if other.projection == projection.name and other.generation != checkpoint.generation:
            _drop(database, other)
    database.execute("UPDATE checkpoints SET live=1 WHERE generation=?", [checkpoint.generation])
    return checkpoint.error


def _start(database: Database, projection: Projection) -> int:
    ((generation,),) = database.rows(
        "INSERT INTO generations SELECT coalesce(max(generation), 0) + 1 FROM"
        " (SELECT generation FROM generations UNION SELECT generation FROM checkpoints) AS given"
        " RETURNING generation"
    )
    tables = Tables(database, generation)
    for table in projection.tables:
        tables.create(table)
    names = " ".join(tables[table] for table in projection.tables)
    database.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, 0, 0, 0, '', NULL, ?)",
        (generation, projection.name, projection.version, names),
    )
    return int(generation)


def _drop(database: Database, checkpoint: Checkpoint) -> None:
    for table in checkpoint.tables.split():
        database.execute(f"DROP TABLE IF EXISTS {table}")
    database.execute("DELETE FROM checkpoints WHERE generation=?", [checkpoint.generation])


def _difference(table: Table, live: Tables, scratch: Tables) -> str | None:
    def only_in(one: Tables, other: Tables) -> str:
        rows = f"SELECT * FROM {one[table]} EXCEPT SELECT * FROM {other[table]}"
        return f"SELECT {quoted(table.key)} FROM ({rows}) AS unmatched"

    found = live.rows(
        f"SELECT count(*) OVER (), * FROM ({only_in(live, scratch)} UNION {only_in(scratch, live)})"
        f" AS differing LIMIT {MAX_KEYS_SHOWN}"
    )
    if not found:
        return None
    keys = "; ".join(" ".join(map(str, key)) for _, *key in found)
    return f"{table.name} differs in {counted(found[0][0], 'row')}: {keys}"
