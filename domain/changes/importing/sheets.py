"""Chooses the sheet of a workbook that holds the table."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from countermand.domain.changes.importing.layout import (
    MAX_ROWS_ABOVE_HEADINGS,
    Row,
    likeness,
    no_headings,
    table_under,
)
from countermand.domain.changes.importing.problems import listed, quoted, unreadable
from countermand.domain.changes.importing.table import Table
from countermand.domain.text import match_key

Sheets = Mapping[str, Callable[[], Iterator[Row]]]
"""By name, a way to go through each visible sheet's filled rows."""
OpenWorkbook = Callable[[bytes], Sheets]


def read_sheet(sheets: Sheets, is_known: Callable[[str], bool], chosen: str | None) -> Table:
    """The chosen sheet, or else the only one that has a table with known headings."""
    names = [name for name in sheets if chosen is None or match_key(name) == match_key(chosen)]
    if not names:
        raise unreadable("--sheet names no sheet", "Choose another.", _which(list(sheets)))
    starts = {name: list(islice(sheets[name](), MAX_ROWS_ABOVE_HEADINGS + 1)) for name in names}
    tops = {
        name: max(rows, key=lambda row: likeness(row, is_known))
        for name, rows in starts.items()
        if rows
    }
    tables = [name for name, top in tops.items() if likeness(top, is_known)[0]]
    if len(tables) > 1:
        raise unreadable(
            "More than one sheet could hold the records",
            "Choose one with --sheet NAME.",
            _which(tables),
        )
    if not tables:
        first = next((f"{quoted(n)} has {quoted(', '.join(tops[n].cells))}." for n in tops), None)
        raise no_headings(first)
    return table_under(tops[tables[0]], sheets[tables[0]](), may_slip=False)


def _which(names: list[str]) -> str:
    return f"The sheets are {listed(list(map(quoted, names)), 20)}."
