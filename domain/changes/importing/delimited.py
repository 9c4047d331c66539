"""Reads CSV text: finds its separator and splits it into rows."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from countermand.domain.changes.importing.layout import (
    MAX_LINES,
    MAX_ROWS_ABOVE_HEADINGS,
    Row,
    likeness,
    no_headings,
    table_under,
)
from countermand.domain.changes.importing.problems import BadRows, RowProblem, quoted, too_large
from countermand.domain.changes.importing.table import Table, check_size
from countermand.domain.inputs import MAX_TEXT_LENGTH

SEPARATORS = ",;\t|"
MAX_FILE_LINE_LENGTH = 1_000_000

_LINE = re.compile(r".*\n|.+")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)


def read_table(text: str, is_known: Callable[[str], bool], separator: str | None = None) -> Table:
    """The headings are the row, and the separator the one, that give the most known columns."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise too_large(MAX_LINES, "lines")
    if declared := _SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], separator or declared[1]
    separator, top = _find_headings(text, separator or SEPARATORS, is_known)
    return table_under(top, _rows(text, separator), may_slip=True)


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        problem = "a quotation mark is not closed, or is not doubled inside a quoted cell"
        if "field limit" in str(error):
            problem = f"a cell is over {MAX_TEXT_LENGTH:,} characters, or {problem}"
        raise BadRows([RowProblem(line, "", problem)], 1) from None


def _lines(text: str) -> Iterator[str]:
    for line in _LINE.finditer(text):
        if line.end() - line.start() > MAX_FILE_LINE_LENGTH:
            raise too_large(MAX_FILE_LINE_LENGTH, "characters on a line")
        yield line[0]


def _find_headings(text: str, separators: str, is_known: Callable[[str], bool]) -> tuple[str, Row]:
    candidates: list[tuple[str, Row]] = []
    for separator in separators:
        # Quoted cells do not parse with the wrong separator.
        with suppress(BadRows):
            for row in islice(_rows(text, separator), MAX_ROWS_ABOVE_HEADINGS + 1):
                check_size(0, len(row.cells))
                candidates.append((separator, row))

    best = max(candidates, key=lambda each: likeness(each[1], is_known), default=None)
    if best and likeness(best[1], is_known)[0]:
        return best
    first = next(_rows(text, separators[0]), None)
    raise no_headings(
        f"Line {first.line} reads {quoted(separators[0].join(first.cells))}." if first else None
    )
