"""From a file's bytes to an import's inputs, the same for every way in."""

from typing import Annotated

from pydantic import AfterValidator

from countermand.domain.changes.importing.delimited import read_table
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.problems import too_large, unreadable
from countermand.domain.changes.importing.sheets import OpenWorkbook, read_sheet
from countermand.domain.changes.importing.table import MAX_BYTES, Choices, Import
from countermand.domain.inputs import Line
from countermand.domain.refusals import invalid

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def _separator(text: str) -> str:
    if len(text) != 1 or text in '"\r\n \0':
        raise ValueError("should be one character")
    return text


class Layout(Choices):
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    sheet: Line | None = None


class Reading(Layout):
    encoding: Line = "utf-8"


def read_file(
    importer: Importer, content: bytes, reading: Reading, open_workbook: OpenWorkbook
) -> Import:
    if len(content) > MAX_BYTES:
        raise too_large(MAX_BYTES, "bytes")
    if content.startswith(_OLD_OFFICE):
        raise unreadable(
            "The file is an xls workbook, or has a password", "Save it as xlsx, with no password."
        )
    is_known = importer.vocabulary.knowing(reading.mapping)
    if content.startswith(_ZIP):
        table = read_sheet(open_workbook(content), is_known, reading.sheet)
    else:
        table = read_table(_text(content, reading.encoding), is_known, reading.separator)
    choices = reading.model_dump(include=set(Choices.model_fields))
    return importer.without_skipped(Import.parse({"table": table, **choices}))


def _text(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError:
        raise invalid("encoding", "is not a known one") from None
    except UnicodeError as error:
        raise unreadable(
            f"The file is not {encoding} text",
            "Save it as CSV UTF-8, or name its encoding: --encoding cp1252 for Excel's plain CSV"
            " in western Europe and the Americas, --encoding utf-16 for its Unicode Text.",
            str(error),
        ) from None
