"""Reads and writes xlsx files with openpyxl, a row at a time. It parses XML through defusedxml."""

import io
import re
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, BinaryIO
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from countermand.application.changes.exporting import Cell
from countermand.domain.changes.importing.cells import unprotected
from countermand.domain.changes.importing.currencies import currency_in
from countermand.domain.changes.importing.layout import MAX_LINES, Row
from countermand.domain.changes.importing.problems import BadRows, RowProblem, too_large, unreadable
from countermand.domain.changes.importing.sheets import Sheets
from countermand.domain.changes.importing.table import MAX_CELLS, check_size
from countermand.domain.refusals import Refusal
from countermand.domain.text import as_cell

MAX_UNPACKED_BYTES = 250_000_000
# Everything but the sheets is held in memory whole.
MAX_SHARED_BYTES = 50_000_000
# Blank cells that only have a format take time too.
_MAX_CELLS_PASSED = 10 * MAX_CELLS
EXACT_DIGITS = 15
_NOT_A_SIGN = re.compile(r'\[(?!\$)[^]]*]|\[\$|-[^]["]*]|[_*].|["\\\]]')
# Spreadsheets disagree about earlier days.
_FIRST_DAY = date(1900, 3, 1)
# What XML cannot hold, and text that would be taken for the escape of it.
_TO_ESCAPE = re.compile("[\r\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

# They are about styles and extensions, which an import has no use for.
warnings.filterwarnings("ignore", module="openpyxl")


def open_workbook(content: bytes) -> Sheets:
    @cache
    def book(with_results: bool) -> Any:
        file = io.BytesIO(content)
        return load_workbook(file, read_only=True, data_only=with_results, keep_links=False)

    def cells_of(name: str, with_results: bool) -> Iterator[tuple[int, Any]]:
        sheet = book(with_results)[name]
        sheet.reset_dimensions()  # Some programs state too few, and the rest would be dropped.
        yield from enumerate(sheet.iter_rows(), start=1)

    def rows_of(name: str) -> Iterator[Row]:
        with _damage_refused():
            yield from _rows(cells_of(name, False), cells_of(name, True))

    with _damage_refused():
        _check_unpacked_size(content)
        shown = [sheet.title for sheet in book(False).worksheets if sheet.sheet_state == "visible"]
    return {name: partial(rows_of, name) for name in shown}


def _check_unpacked_size(content: bytes) -> None:
    """zipfile unpacks no more of a part than its stated size."""
    with ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise too_large(MAX_UNPACKED_BYTES, "bytes once unpacked")
    if sum(p.file_size for p in parts if "worksheets/" not in p.filename) > MAX_SHARED_BYTES:
        raise too_large(MAX_SHARED_BYTES, "bytes of shared text and styles")


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        hint = "Open it in a spreadsheet, and save it as xlsx or CSV."
        raise unreadable("The file is not an xlsx workbook that can be read", hint) from error


def _rows(written: Iterator[tuple[int, Any]], results: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    """openpyxl gives formulas or their results. Both are needed to tell none from a blank one."""
    passed = 0
    for line, cells in written:
        passed += len(cells)
        if line > MAX_LINES or passed > _MAX_CELLS_PASSED:
            raise too_large(MAX_CELLS, "cells")
        if formulas := [index for index, cell in enumerate(cells) if cell.data_type == "f"]:
            cells = next(row for number, row in results if number == line)
            for cell in (cells[index] for index in formulas):
                if cell.value is None and cell.data_type == "n":
                    problem = "has no stored result; open the file in a spreadsheet and save it"
                    raise BadRows(
                        [RowProblem(line, "", f"{cell.coordinate}'s formula {problem}")], 1
                    )
        texts = list(map(_text, cells))
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            check_size(0, len(texts))
            numbers = (i for i, cell in enumerate(cells) if type(cell.value) in (int, float))
            yield Row(line, texts, sum(1 << index for index in numbers))


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return re.sub("\r\n?", "\n", unescape(value)).strip()
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def _number(value: float, format_: str) -> str:
    """Its format may hold an id's leading zeros or an amount's currency."""
    if isinstance(value, int):
        digits = str(value).zfill(len(format_) if set(format_) == {"0"} else 0)
    elif abs(value) >= 10**EXACT_DIGITS:
        digits = f"{value:.{EXACT_DIGITS}G}"  # As an id, this is refused as rounded.
    else:
        digits = f"{Decimal(f'{value:.{EXACT_DIGITS}g}'):f}"
    return f"{digits} {sign}" if (sign := _currency(format_)) else digits


@lru_cache(maxsize=256)
def _currency(format_: str) -> str | None:
    return currency_in(_NOT_A_SIGN.sub("", format_.partition(";")[0]))


async def write_workbook(file: BinaryIO, title: str, rows: AsyncIterator[Sequence[Cell]]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    async for row in rows:
        sheet.append([_written_cell(sheet, value) for value in row])
    book.save(file)


def _written_cell(sheet: Any, value: Cell) -> object:
    is_exact_number = isinstance(value, Decimal) and len(value.as_tuple().digits) <= EXACT_DIGITS
    if value is None or is_exact_number or (isinstance(value, date) and value >= _FIRST_DAY):
        return value
    text = str(value)
    # A cell typed as text is never run, so only what an import would strip needs an apostrophe.
    text = text if unprotected(text) == text else as_cell(text)
    cell = WriteOnlyCell(sheet, _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"
    if as_cell(text) != text:
        cell.quotePrefix = True  # It stays text when someone edits it.
    return cell
