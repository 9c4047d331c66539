"""The life of a generation of tables: begun, made live, kept for a rollback, and dropped."""

from collections.abc import Iterable

from countermand.projections.projection import (
    Checkpoint,
    Feed,
    Progress,
    Projection,
    State,
    checkpoints,
)
from countermand.projections.sql import Database, Tables


def numbered(database: Database, generation: int) -> Checkpoint | None:
    return next((each for each in checkpoints(database) if each.generation == generation), None)


def is_sound(database: Database, feed: Feed, checkpoint: Checkpoint) -> bool:
    """Whether its tables are there, and came from this very log."""
    has_tables = database.table_names() >= set(checkpoint.tables.split())
    return has_tables and feed.link_at(checkpoint.position) == checkpoint.link


def begin(database: Database, projection: Projection) -> Checkpoint:
    """Makes empty tables with no indexes, inside a transaction."""
    ((generation,),) = database.rows(
        "INSERT INTO generations SELECT coalesce(max(generation), 0) + 1 FROM"
        " (SELECT generation FROM generations UNION SELECT generation FROM checkpoints) AS given"
        " RETURNING generation"
    )
    tables = Tables(database, generation)
    for table in projection.tables:
        tables.create(table)
    names = " ".join(tables[table] for table in projection.tables)
    (row,) = database.rows(
        "INSERT INTO checkpoints VALUES (?, ?, ?, 0, 0, 0, '', NULL, ?) RETURNING *",
        (generation, projection.name, projection.version, names),
    )
    return Checkpoint(*row)


def make_live(database: Database, new: Checkpoint) -> None:
    """Inside a transaction. Of the other generations, three at most stay.

    They are the one that it replaces, another release's live one and the newest unfinished one.
    """
    others = [
        each
        for each in checkpoints(database)
        if each.projection == new.projection and each.generation != new.generation
    ]
    live = [each for each in others if each.state == State.LIVE]
    replaced = [each for each in live if each.version == new.version]
    # A release that still runs keeps its tables at the head.
    releases = sorted(set(live) - set(replaced), key=lambda each: (each.position, each.generation))
    unfinished = sorted(each.generation for each in others if each.state == State.BUILDING)
    spared = {*unfinished[-1:], *(each.generation for each in (*replaced, *releases[-1:]))}
    mark(database, [each for each in others if each.generation not in spared], State.DISCARDED)
    mark(database, replaced, State.KEPT)
    mark(database, [new], State.LIVE)


def mark(database: Database, generations: Iterable[Checkpoint], state: State) -> None:
    for each in generations:
        sql = "UPDATE checkpoints SET live=? WHERE generation=?"
        database.execute(sql, [state.value, each.generation])


def sweep(database: Database, progress: Progress) -> None:
    """Drops the discarded tables. Their checkpoint goes last, so a crash leaves none unlisted."""
    for checkpoint in checkpoints(database):
        if checkpoint.state == State.DISCARDED:
            tables = checkpoint.tables.split()
            for done, table in enumerate(tables):
                while not database.drop_some(table):
                    progress(f"dropping old {checkpoint.projection}", done, len(tables))
            database.execute("DELETE FROM checkpoints WHERE generation=?", [checkpoint.generation])
