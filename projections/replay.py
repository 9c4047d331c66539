"""Replaying the log: into tables that replace the live ones, or into scratch ones to compare."""

from collections.abc import Callable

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

Progress = Callable[[str, int, int], None]
"""Is told a projection's name, how far it has got, and how far it has to go."""


def silently(name: str, position: int, head: int) -> None:
    pass


def prepare(runner: Runner, progress: Progress = silently) -> None:
    """Builds what is missing, outdated or of another log, and retries what failed."""
    database = runner.database
    with database.writing():
        database.execute("UPDATE checkpoints SET error=NULL WHERE error IS NOT NULL")
        for checkpoint in checkpoints(database):
            if not _is_sound(runner, checkpoint):
                _drop(database, checkpoint)
        all_ = checkpoints(database)
        missing = [projection for projection in runner.projections if not find(all_, projection)]
        for projection in missing:
            if not find(all_, projection, live=False):
                _start(database, projection)
    for projection in missing:
        _build(runner, projection, progress)
    runner.catch_up()


def rebuild(runner: Runner, projection: Projection, progress: Progress = silently) -> str | None:
    """Replaces the live tables, which serve until then. Returns the error if the replay failed."""
    with runner.database.writing():
        # An unfinished build may come from the very code that this rebuild is to get rid of.
        if unfinished := find(checkpoints(runner.database), projection, live=False):
            _drop(runner.database, unfinished)
        _start(runner.database, projection)
    return _build(runner, projection, progress)


def verify(runner: Runner, projection: Projection, progress: Progress = silently) -> list[str]:
    """How the live rows differ from a replay up to the same position. It blocks no one."""
    database = runner.database
    with database.rehearsal():
        checkpoint = find(checkpoints(database), projection)
        if checkpoint is None or not _is_sound(runner, checkpoint):
            return ["not built from this log"]
        live, scratch = Tables(database, checkpoint.generation), Tables(database, "scratch")
        for table in projection.tables:
            scratch.create(table, temporary=True)
        for after, until in spans(0, checkpoint.position):
            if batch := runner.feed.between(after, until, projection.events):
                projection.apply(scratch, batch)
            progress(projection.name, until, checkpoint.position)
        problems = [_difference(table, live, scratch) for table in projection.tables]
    problems.append(checkpoint.error and f"stopped at {checkpoint.error}")
    return [problem for problem in problems if problem]


def _build(runner: Runner, projection: Projection, progress: Progress) -> str | None:
    """Fills the unfinished generation in short transactions, so that serving goes on between them.

    Each starts from the stored checkpoint, so processes that start together share the work.
    """
    database = runner.database
    while True:
        head = runner.feed.head()
        with database.writing():
            checkpoint = find(checkpoints(database), projection, live=False)
            if checkpoint is None:
                return None
            if head - checkpoint.position <= BATCH_SIZE or checkpoint.error:
                return _finish(runner, projection, checkpoint)
            checkpoint = runner.advance(projection, checkpoint, checkpoint.position + BATCH_SIZE)
        progress(projection.name, checkpoint.position, head)


def _finish(runner: Runner, projection: Projection, checkpoint: Checkpoint) -> str | None:
    database = runner.database
    # The head is read under the write lock, so the new tables are never behind the old ones.
    for _, until in spans(checkpoint.position, runner.feed.head()):
        checkpoint = runner.advance(projection, checkpoint, until)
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


def _start(database: Database, projection: Projection) -> None:
    generation = max((checkpoint.generation for checkpoint in checkpoints(database)), default=0) + 1
    tables = Tables(database, generation)
    for table in projection.tables:
        database.execute(f"DROP TABLE IF EXISTS {tables[table]}")
        tables.create(table)
    names = " ".join(tables[table] for table in projection.tables)
    database.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, 0, 0, 0, '', NULL, ?)",
        (generation, projection.name, projection.version, names),
    )


def _drop(database: Database, checkpoint: Checkpoint) -> None:
    for table in checkpoint.tables.split():
        database.execute(f"DROP TABLE IF EXISTS {table}")
    database.execute("DELETE FROM checkpoints WHERE generation=?", [checkpoint.generation])


def _is_sound(runner: Runner, checkpoint: Checkpoint) -> bool:
    has_tables = runner.database.table_names() >= set(checkpoint.tables.split())
    return has_tables and runner.feed.link_at(checkpoint.position) == checkpoint.link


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
