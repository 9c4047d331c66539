"""The little SQL that projections need, in a form that is not tied to one database."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, Protocol, TypeVar

T = TypeVar("T")
Row = Sequence[Any]
ColumnType = Literal["TEXT", "BIGINT", "BLOB"]

MAX_PARAMETERS = 900
_ANY_LENGTH = 32


class Database(Protocol):
    """One connection to where the read models live."""

    key_only_clause: str
    """Ends the definition of a table that is all key, so that its rows are not stored twice."""

    plans_by_statistics: bool
    """If so, a join can be planned for tables far smaller than an import has just made them."""
    joins_laterally: bool
    """If so, it has LATERAL and arrays."""
    like: str
    """The LIKE that ignores the case of ASCII letters, and of no others."""
    column_types: Mapping[ColumnType, str]
    """Its name for each type. Text sorts by code point."""

    def rows(self, sql: str, parameters: Row = ()) -> list[Row]:
        """Parameters are marked `?`, or all of them `?1`, `?2` and so on."""

    def execute(self, sql: str, parameters: Row = ()) -> None:
        """Inside `writing` but outside a savepoint, it may run and fail with a later statement."""

    def execute_for_each(self, sql: str, rows: Iterable[Row]) -> None: ...

    def json_member(self, column: str, name: str, type_: ColumnType) -> str:
        """SQL for one member of the JSON object in a column."""

    def table_names(self) -> set[str]: ...

    def pause_with(self, pause: Callable[[], None] | None) -> None:
        """It is called before each statement that this process must run itself."""

    def drop_some(self, table: str) -> bool:
        """One step of dropping a table, too short to hold up writers. True once it is gone."""

    def writing(self, *, lazily: bool = False) -> AbstractContextManager[None]:
        """A transaction that holds the write lock from its start, or only from its first query."""

    def rehearsal(self) -> AbstractContextManager[None]:
        """A steady snapshot that blocks nobody. Temporary tables made in it vanish with it."""

    def savepoint(self) -> AbstractContextManager[None]: ...


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, ColumnType]
    key_length: int = 1
    """How many of the first columns make the primary key."""
    indexes: Sequence[Sequence[str]] = ()
    """Rows with no value in an index's first column are left out of it."""
    is_narrow: bool = False
    """If so, or if it is all key, its rows are stored in its primary key's index where possible."""

    @property
    def key(self) -> list[str]:
        return list(self.columns)[: self.key_length]

    def name_in(self, generation: int | str) -> str:
        return f"{self.name}_{generation}"


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def marks(count: int) -> str:
    return ",".join("?" * count)


def multi_row_values(rows: Iterable[Row], width: int) -> Iterator[tuple[str, list[Any]]]:
    """VALUES clauses that each fit a statement, with their parameters."""
    most = MAX_PARAMETERS // width
    for chunk in chunks(rows, most):
        # Each length is prepared and kept, and every length up to the most would take 14 MB.
        even = len(chunk) if len(chunk) == most else len(chunk) // _ANY_LENGTH * _ANY_LENGTH
        for part in filter(None, (chunk[:even], chunk[even:])):
            values = ",".join([f"({marks(width)})"] * len(part))
            yield f"VALUES {values}", list(chain.from_iterable(part))


def quoted(columns: Iterable[str]) -> str:
    return ",".join(f'"{column}"' for column in columns)


class Tables:
    """One generation of a projection's tables. A rebuild fills a new one beside the live one."""

    def __init__(self, database: Database, generation: int | str) -> None:
        self.database = database
        self.rows = database.rows
        self.generation = generation

    def __getitem__(self, table: Table) -> str:
        return table.name_in(self.generation)

    def create(self, table: Table, *, temporary: bool = False) -> None:
        types = self.database.column_types
        columns = ",".join(f'"{name}" {types[type_]}' for name, type_ in table.columns.items())
        is_in_key = table.is_narrow or table.key_length == len(table.columns)
        self.database.execute(
            f"CREATE {'TEMPORARY' if temporary else ''} TABLE {self[table]}"
            f" ({columns}, PRIMARY KEY ({quoted(table.key)}))"
            f" {self.database.key_only_clause if is_in_key else ''}"
        )

    def create_index(self, table: Table, number: int) -> None:
        columns = table.indexes[number]
        self.database.execute(
            f"CREATE INDEX IF NOT EXISTS {self[table]}_index{number} ON {self[table]}"
            f' ({quoted(columns)}) WHERE "{columns[0]}" IS NOT NULL'
        )

    def put(self, table: Table, rows: Iterable[Row], unchanged: Collection[str] = ()) -> None:
        """Inserts or replaces rows, no two of which may share a key.

        Setting a column rewrites its indexes even if its value stays, which `unchanged` spares.
        """
        others = [name for name in list(table.columns)[table.key_length :] if name not in unchanged]
        assignments = ",".join(f'"{name}"=excluded."{name}"' for name in others)
        on_conflict = f"UPDATE SET {assignments}" if others else "NOTHING"
        for values, parameters in multi_row_values(rows, len(table.columns)):
            self.database.execute(
                f"INSERT INTO {self[table]} {values}"
                f" ON CONFLICT ({quoted(table.key)}) DO {on_conflict}",
                parameters,
            )

    def delete(self, table: Table, keys: Iterable[Row]) -> None:
        matches = " AND ".join(f'"{name}"=?' for name in table.key)
        self.database.execute_for_each(f"DELETE FROM {self[table]} WHERE {matches}", keys)
