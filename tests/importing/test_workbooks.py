"""Workbooks: typed cells, formulas, sheets and limits."""

import base64
import io
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook

from countermand.adapters.workbooks import MAX_SHARED_BYTES


def workbook(formats=None, **sheets):
    book, file = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, format_ in (formats or {}).items():
            sheet[cell].number_format = format_
    book.save(file)
    return file.getvalue()


def rewritten(content, old, new):
    file = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(file, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_typed_cells_are_taken_as_they_are_whatever_the_text_beside_them(desk):
    rows = [
        ["id", "amount", "close date"],
        [123456789012345, 1.234, datetime.fromisoformat("2026-02-01 14:05")],
        [42, 0.1 + 0.2, "02/25/2026"],
        ["007", "1.234,5", None],
    ]
    desk.load(workbook({"A3": "00000", "B3": "[$€-407] #,##0.00"}, Deals=rows), "--currency", "USD")

    assert desk.values("external_id amount currency close_date") == [
        "123456789012345,1.234,USD,2026-02-01",
        "00042,0.30,EUR,2026-02-25",
        "007,1234.50,USD,",
    ]


def test_a_formula_gives_its_stored_result_and_is_refused_without_one(desk):
    content = workbook(Deals=[["name", "amount"], ["One", "=2*3"]])
    assert "B2's formula has no stored result" in desk.refused(content)

    desk.load(rewritten(content, b"</f><v />", b"</f><v>6</v>"))
    assert desk.values("amount") == ["6.00"]


def test_the_only_sheet_with_known_headings_is_read_and_two_wait_for_a_choice(desk, assistant):
    sheets = {"About": [["Exported in March"]], "Q1": [["name"], ["One"]]}
    desk.load(workbook(**sheets))
    both = workbook(**sheets, Q2=[["name"], ["Two"]])
    assert 'The sheets are "Q1", "Q2"' in desk.refused(both)

    assistant.change(
        "import_records", kind="deal", xlsx=base64.b64encode(both).decode(), sheet="q2"
    )
    assert sorted(desk.values("name")) == ["One", "Two"]


def test_a_damaged_or_inflated_workbook_is_refused(refused):
    content = workbook(Deals=[["name"], ["One"]])
    assert "not an xlsx workbook" in refused(content[:-200])
    inflated = rewritten(content, b"</styleSheet>", b" " * MAX_SHARED_BYTES + b"</styleSheet>")
    assert "at most 50,000,000 bytes of shared" in refused(inflated)
