"""Conditions on records, and what comes of counting those that pass."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from countermand.domain.changes.money import Money

Test = Literal[
    "any_of",
    "none_of",
    "contains",
    "at_least",
    "at_most",
    "above",
    "below",
    "empty",
    "not_empty",
    "in_currency",
]
TIMES = ("created_at", "updated_at")
"""What every record can be filtered and sorted by besides its fields, in milliseconds."""


class Condition(Struct, frozen=True):
    field: str
    """Its stored name."""
    test: Test
    values: Sequence[str] = ()
    """In stored form."""
    as_number: bool = False
    """For a custom field, whose values are otherwise compared as text."""


class Grouping(Struct, frozen=True):
    field: str
    key_length: int | None = None
    """Groups by the start of the value, such as the month of a date."""


class Tally(Struct, frozen=True):
    count: int = 0
    totals: Mapping[str, Decimal] = {}
    """By currency."""
    example: str | None = None
    """The id of one of the records, if they were grouped."""

    @property
    def figures(self) -> dict[str, str]:
        return {code: Money(total, code).figure for code, total in sorted(self.totals.items())}


def combined(tallies: Iterable[Tally]) -> Tally:
    count, totals, example = 0, dict[str, Decimal](), None
    for tally in tallies:
        count, example = count + tally.count, example or tally.example
        for currency, total in tally.totals.items():
            totals[currency] = totals.get(currency, Decimal(0)) + total
    return Tally(count, totals, example)
