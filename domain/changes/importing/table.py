"""An import's inputs: a table of text, whatever file it came from, and how to read it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from countermand.domain.changes.importing.problems import too_large
from countermand.domain.inputs import Currency, Inputs, Line, Nested

MAX_BYTES = 50_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_CELLS = 5_000_000

_MAPPING = "A field, `custom` or `skip`, by a column's heading or by `#` and its number."

DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]


class Column(Inputs):
    heading: str = ""
    cells: list[str]
    typed: str = ""
    """A 1 for each row whose cell a workbook held as a number, which has only one reading."""


class Table(Inputs):
    lines: list[int]
    """Where each row starts in the file."""
    columns: list[Column]
    left_out: list[int] = []
    """The lines that held something other than a row, such as a title or a total."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        check_size(len(self.lines), len(self.columns))
        if any(len(column.cells) != len(self.lines) for column in self.columns):
            raise ValueError("should have a cell in each column for each line")
        return self


class Choices(Inputs):
    """What the person says about the table."""

    mapping: Nested[dict[Line, Line]] = Field({}, description=_MAPPING)
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    currency: Currency | None = None
    """Of the amounts whose own currency the file leaves open."""


class Import(Choices):
    table: Table


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise too_large(MAX_ROWS, "rows")
    if columns > MAX_COLUMNS:
        raise too_large(MAX_COLUMNS, "columns")
    if rows * columns > MAX_CELLS:
        raise too_large(MAX_CELLS, "cells")
