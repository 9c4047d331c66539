"""Finds the table in CSV text: its separator, its headings, and which lines are its rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from countermand.domain.changes.importing.problems import (
    BadRows,
    Problem,
    Problems,
    quoted,
    too_large,
    unreadable,
)
from countermand.domain.changes.importing.table import Column, Table, check_size
from countermand.domain.inputs import MAX_TEXT_LENGTH
from countermand.domain.text import counted

SEPARATORS = ",;\t|"
# A spreadsheet may save every one of its million rows, however few are filled.
MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_ROWS_ABOVE_HEADINGS = 20

_LINE = re.compile(r".*\n|.+")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?( \(.*\))?|sum:?", re.IGNORECASE)
_FIGURE = re.compile(r"\D{0,4}\d[\d\s.,']*\D{0,4}")


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read_table(text: str, is_known: Callable[[str], bool], separator: str | None = None) -> Table:
    """The headings are the row, and the separator the one, that give the most known columns."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise too_large(MAX_LINES, "lines")
    if declared := _SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], separator or declared[1]
    separator, top = _find_headings(text, separator or SEPARATORS, is_known)
    headings = top.cells[: max(index for index, cell in enumerate(top.cells) if cell) + 1]
    check_size(0, len(headings))
    rows: list[_Row] = []
    left_out: list[int] = []
    for row in _rows(text, separator):
        if row.line > top.line and row.cells != top.cells and not _is_comment(row, headings):
            # Not counting this row, which may be a total.
            check_size(len(rows), max(len(headings), len(row.cells)))
            rows.append(row)
        elif row.line != top.line:
            left_out.append(row.line)
    if rows and _is_total(rows[-1]):
        left_out.append(rows.pop().line)
    _check_widths(rows, len(headings), len(top.cells))
    return Table(
        lines=[row.line for row in rows],
        columns=[_column(heading, index, rows) for index, heading in enumerate(headings)],
        left_out=left_out,
    )


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield _Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        problem = "a quotation mark is not closed, or is not doubled inside a quoted cell"
        if "field limit" in str(error):
            problem = f"a cell is over {MAX_TEXT_LENGTH:,} characters, or {problem}"
        raise BadRows([Problem(line, "", problem)], 1) from None


def _lines(text: str) -> Iterator[str]:
    for line in _LINE.finditer(text):
        if line.end() - line.start() > MAX_LINE_LENGTH:
            raise too_large(MAX_LINE_LENGTH, "characters on a line")
        yield line[0]


def _find_headings(text: str, separators: str, is_known: Callable[[str], bool]) -> tuple[str, _Row]:
    candidates: list[tuple[str, _Row]] = []
    for separator in separators:
        # Quoted cells do not parse with the wrong separator.
        with suppress(BadRows):
            for row in islice(_rows(text, separator), MAX_ROWS_ABOVE_HEADINGS + 1):
                check_size(0, len(row.cells))
                candidates.append((separator, row))

    def likeness(candidate: tuple[str, _Row]) -> tuple[int, bool]:
        filled = candidate[1].filled
        return sum(map(is_known, filled)), len(filled) > 1

    best = max(candidates, key=likeness, default=None)
    if best and likeness(best)[0]:
        return best
    if first := next(_rows(text, separators[0]), None):
        raise unreadable(
            "No column has a heading that is known for this kind",
            "Name one with --map COLUMN=FIELD, or check --kind, --separator and --encoding.",
            f"Line {first.line} reads {quoted(separators[0].join(first.cells))}.",
        )
    raise unreadable("The file is empty", "Its first row should hold the columns' headings.")


def _is_comment(row: _Row, headings: Sequence[str]) -> bool:
    return len(row.cells) == 1 < len(headings) and row.cells[0].startswith("# ")


def _is_total(row: _Row) -> bool:
    label, *others = row.filled
    return bool(others and _TOTAL.fullmatch(label)) and all(map(_FIGURE.fullmatch, others))


def _check_widths(rows: Sequence[_Row], headed: int, heading_cells: int) -> None:
    """A row may stop short, or end in empty cells as the others do. Any other has slipped."""
    problems = Problems()
    widths = Counter(len(row.cells) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], -width), default=0)
    for line, cells in rows:
        if any(cells[headed:]) or len(cells) > max(heading_cells, usual):
            cause = "put quotation marks around a cell that holds the separator"
        elif len(cells) == 1 and usual > 2:
            cause = "delete it if it is a note and not a row"
        else:
            continue
        sizes = f"{counted(len(cells), 'cell')} under {counted(headed, 'heading')}"
        problems.add(line, "", f"has {sizes}; {cause}")
    problems.check()


def _column(heading: str, index: int, rows: Sequence[_Row]) -> Column:
    cells = [row.cells[index] if index < len(row.cells) else "" for row in rows]
    # Most cells repeat another, and these stay in memory for the whole import.
    distinct: dict[str, str] = {}
    return Column(heading=heading, cells=[distinct.setdefault(cell, cell) for cell in cells])
