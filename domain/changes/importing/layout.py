"""Finds the table among a file's rows: its headings, and which of the others are records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from countermand.domain.changes.importing.problems import Problems, unreadable
from countermand.domain.changes.importing.table import Column, Table, check_size
from countermand.domain.refusals import Refusal
from countermand.domain.text import counted

# A spreadsheet may save every one of its million rows, however few are filled.
MAX_LINES = 2_000_000
MAX_ROWS_ABOVE_HEADINGS = 20

_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?( \(.*\))?|sum:?", re.IGNORECASE)
_FIGURE = re.compile(r"\D{0,4}\d[\d\s.,']*\D{0,4}")


class Row(NamedTuple):
    line: int
    cells: list[str]
    numbers: int = 0
    """A bit for each cell that a workbook holds as a number."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def likeness(row: Row, is_known: Callable[[str], bool]) -> tuple[int, bool]:
    """How much the row looks like the headings. The first figure counts those that are known."""
    return sum(map(is_known, row.filled)), len(row.filled) > 1


def no_headings(first: str | None) -> Refusal:
    """`first` says what the file starts with, if it holds anything."""
    if first is None:
        return unreadable("The file is empty", "Its first row should hold the columns' headings.")
    return unreadable(
        "No column has a heading that is known for this kind",
        "Name one with --map COLUMN=FIELD, or check --kind, --separator and --encoding.",
        first,
    )


def table_under(top: Row, every_row: Iterable[Row], *, may_slip: bool) -> Table:
    """With `may_slip`, a stray separator could have moved a row's cells."""
    headings = top.cells[: max(index for index, cell in enumerate(top.cells) if cell) + 1]
    check_size(0, len(headings))
    rows: list[Row] = []
    left_out: list[int] = []
    for row in every_row:
        if row.line > top.line and row.cells != top.cells and not _is_comment(row, headings):
            # Not counting this row, which may be a total.
            check_size(len(rows), max(len(headings), len(row.cells)))
            rows.append(row)
        elif row.line != top.line:
            left_out.append(row.line)
    if rows and _is_total(rows[-1]):
        left_out.append(rows.pop().line)
    if may_slip:
        _check_widths(rows, len(headings), len(top.cells))
    else:
        headings += [""] * (max((len(row.cells) for row in rows), default=0) - len(headings))
        check_size(len(rows), len(headings))
    return Table(
        lines=[row.line for row in rows],
        columns=[_column(heading, index, rows) for index, heading in enumerate(headings)],
        left_out=left_out,
    )


def _is_comment(row: Row, headings: Sequence[str]) -> bool:
    return len(row.cells) == 1 < len(headings) and row.cells[0].startswith("# ")


def _is_total(row: Row) -> bool:
    label, *others = row.filled
    return bool(others and _TOTAL.fullmatch(label)) and all(map(_FIGURE.fullmatch, others))


def _check_widths(rows: Sequence[Row], headed: int, heading_cells: int) -> None:
    """A row may stop short, or end in empty cells as the others do. Any other has slipped."""
    problems = Problems()
    widths = Counter(len(row.cells) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], -width), default=0)
    for line, cells, _ in rows:
        if any(cells[headed:]) or len(cells) > max(heading_cells, usual):
            cause = "put quotation marks around a cell that holds the separator"
        elif len(cells) == 1 and usual > 2:
            cause = "delete it if it is a note and not a row"
        else:
            continue
        sizes = f"{counted(len(cells), 'cell')} under {counted(headed, 'heading')}"
        problems.add(line, "", f"has {sizes}; {cause}")
    problems.check()


def _column(heading: str, index: int, rows: Sequence[Row]) -> Column:
    cells = [row.cells[index] if index < len(row.cells) else "" for row in rows]
    # Most cells repeat another, and these stay in memory for the whole import.
    distinct: dict[str, str] = {}
    typed = "".join("1" if row.numbers >> index & 1 else "0" for row in rows)
    return Column(
        heading=heading,
        cells=[distinct.setdefault(cell, cell) for cell in cells],
        typed=typed.rstrip("0"),
    )
