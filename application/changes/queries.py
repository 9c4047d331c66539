"""What the read models of records and jobs answer."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from countermand.domain.changes.conditions import Condition, Grouping, Tally
from countermand.domain.changes.jobs import Job
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record

Key = str | int
Place = tuple[Key, str]
"""Where a row stands in a listing: its sort key, then its id."""


class Selection(Struct, frozen=True):
    workspace: str
    kind: Kind
    conditions: Sequence[Condition] = ()


class Order(Struct, frozen=True):
    field: str = "created_at"
    descending: bool = False
    as_number: bool = False
    """For a custom field."""
    borrowed: str = "name"
    """For a reference: the field of the record referred to that gives the order."""


class RecordQueries(Protocol):
    def get(self, workspace: str, ids: Collection[str]) -> Mapping[str, Record]: ...

    def ids(self, selection: Selection) -> list[str]: ...

    def page(
        self, selection: Selection, order: Order, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        """Records with no value to sort by come last."""

    def tally(self, selection: Selection, by: Grouping | None = None) -> Mapping[Key | None, Tally]:
        """For each group that has any records. With no grouping there is at most one."""


class SearchQueries(Protocol):
    def page(
        self, within: Sequence[Selection], text: str, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        """Records that have a word starting with each of the text's, closest names first."""

    def count(self, within: Sequence[Selection], text: str) -> int: ...


class JobQueries(Protocol):
    def open(self) -> Sequence[Job]:
        """Those that have not ended, in the order they were queued."""
