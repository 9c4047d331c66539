"""What the read models of records and activity answer."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Literal, Protocol

from msgspec import Struct

from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record

Key = str | int
Place = tuple[Key, str]
"""Where a row stands in a listing: its sort key, then its id."""


class Condition(Struct, frozen=True):
    field: str
    test: Literal["any_of", "at_least", "at_most", "in_currency"]
    values: Sequence[str]
    """In stored form."""


class Selection(Struct, frozen=True):
    workspace: str
    kind: Kind
    conditions: Sequence[Condition] = ()


class Order(Struct, frozen=True):
    field: str = "created_at"
    descending: bool = False


class Tally(Struct, frozen=True):
    count: int
    totals: Mapping[str, Decimal]
    """By currency."""


class RecordQueries(Protocol):
    def get(self, workspace: str, ids: Collection[str]) -> Mapping[str, Record]: ...

    def ids(self, selection: Selection) -> list[str]: ...

    def page(
        self, selection: Selection, order: Order, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        """Records with no value to sort by come last."""

    def tally(self, selection: Selection, amount_field: str | None = None) -> Tally: ...


class SearchQueries(Protocol):
    def page(
        self, within: Sequence[Selection], text: str, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        """Records that have a word starting with each of the text's, closest names first."""

    def count(self, within: Sequence[Selection], text: str) -> int: ...


class ActivityFilter(Struct, frozen=True):
    workspace: str | None = None
    connector: str | None = None
    user: str | None = None
    type: str | None = None


class ActivityQueries(Protocol):
    """Says where in the log to look. What happened there is read from the log itself."""

    def count(self, wanted: ActivityFilter) -> int: ...

    def positions(
        self, wanted: ActivityFilter, *, newest_first: bool, after: int | None, limit: int
    ) -> list[int]: ...
