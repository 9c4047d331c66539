"""countermand export."""

import re
from collections.abc import AsyncIterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, BinaryIO

import click
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.importing import importer_of
from countermand.adapters.workbooks import EXACT_DIGITS
from countermand.application.access.workspaces import find_workspace
from countermand.application.changes.activity.exporting import record_export
from countermand.application.changes.exporting import Cell, exported_rows
from countermand.application.changes.spreadsheet import csv_line
from countermand.domain.changes.importing.cells import unprotected
from countermand.domain.text import as_cell

Rows = AsyncIterator[Sequence[Cell]]
# Spreadsheets disagree about earlier days.
_FIRST_DAY = date(1900, 3, 1)
# What XML cannot hold, and text that would be taken for the escape of it.
_TO_ESCAPE = re.compile("[\r\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@click.command()
@click.argument("file", type=click.File("wb", lazy=True), default="-")
@click.option("--kind", required=True, metavar="KIND", help="Which records, such as deal.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["csv", "xlsx"]),
    help="[default: xlsx for a FILE named so, or else csv]",
)
@workspace_option
@on_store()
async def export(
    system: System, file: BinaryIO, kind: str, format_: str | None, workspace: str | None
) -> None:
    """Write all records of a kind, as `countermand import` reads them, to FILE or the output."""
    connector, importer = importer_of(kind)
    call = system.as_operator(connector, await find_workspace(system.engine, workspace))
    rows = exported_rows(call, importer)
    is_named_xlsx = str(getattr(file, "name", "")).lower().endswith(".xlsx")
    format_ = format_ or ("xlsx" if is_named_xlsx else "csv")
    await record_export(system.engine, call.actor, f"the {importer.kind.plural}", format_)
    if format_ == "xlsx":
        await _write_xlsx(file, importer.kind.plural, rows)
    else:
        await _write_csv(file, rows)


async def _write_csv(file: BinaryIO, rows: Rows) -> None:
    file.write("\ufeff".encode())  # Without it, Excel does not read UTF-8.
    async for row in rows:
        file.write(csv_line(row).encode())


async def _write_xlsx(file: BinaryIO, title: str, rows: Rows) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    async for row in rows:
        sheet.append([_xlsx_cell(sheet, value) for value in row])
    book.save(file)


def _xlsx_cell(sheet: Any, value: Cell) -> object:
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
