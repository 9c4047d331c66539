"""The table of signed checkpoints, which lies beside the log."""

from collections.abc import Iterator
from typing import NamedTuple

from countermand.projections.sql import Database

TABLE = "log_checkpoints"
_PAGE_SIZE = 500


class Filed(NamedTuple):
    position: int
    signed: str
    workspaces: str | None = None
    """Where each workspace's chain ends. Only the newest keeps this, which can be made again."""


def prepare(database: Database) -> None:
    if TABLE not in database.table_names():
        columns = "position BIGINT PRIMARY KEY, signed TEXT NOT NULL, workspaces TEXT"
        database.execute(f"CREATE TABLE {TABLE} ({columns})")


def newest(database: Database, *, whole: bool = True) -> Filed | None:
    columns = "*" if whole else "position, signed"
    rows = database.rows(f"SELECT {columns} FROM {TABLE} ORDER BY position DESC LIMIT 1")
    return Filed(*rows[0]) if rows else None


def up_to(database: Database, position: int) -> Iterator[Filed]:
    sql = f"SELECT position, signed FROM {TABLE} WHERE position>? AND position<=? ORDER BY 1"
    after = -1
    while rows := database.rows(f"{sql} LIMIT {_PAGE_SIZE}", [after, position]):
        yield from (Filed(*row) for row in rows)
        after = rows[-1][0]


def add(database: Database, new: Filed, *, alone: bool = False) -> None:
    """Inside `database.writing()`. It becomes the newest, or the only one."""
    database.execute(
        f"DELETE FROM {TABLE} WHERE position>=?", [-(2**63) if alone else new.position]
    )
    last = f"(SELECT max(position) FROM {TABLE})"
    database.execute(f"UPDATE {TABLE} SET workspaces=NULL WHERE position={last}")
    database.execute(f"INSERT INTO {TABLE} VALUES (?, ?, ?)", new)
