"""Turns cells into stored values, held to the same rules as any other input."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from countermand.domain.changes.fields import Amount, Day, Field, Identifier, LongText, Text
from countermand.domain.changes.importing.amounts import with_currencies
from countermand.domain.changes.importing.dates import date_readings
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.numbers import number_readings
from countermand.domain.changes.importing.problems import listed, quoted
from countermand.domain.changes.importing.spellings import read_either_way
from countermand.domain.changes.importing.table import Column, Import
from countermand.domain.changes.kinds import CUSTOM_PREFIX

_NO_VALUE = frozenset({"n/a", "#n/a", "null", "\\n", "-", "--", "\u2013", "\u2014"})
# Among names, these could be North America or someone called Nan.
_NO_FIGURE = _NO_VALUE | {"na", "nan", "nat", "none", "tbd"}
# How exports keep a spreadsheet from running a cell as a formula, or dropping its leading zeros.
_PROTECTED = re.compile(r"""'([-=+@].*)|="([^"]*)\"""", re.DOTALL)
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+")


def read_text(draft: ImportDraft, columns: Mapping[str, Column]) -> None:
    """Fills the draft from the columns. Dates and numbers stay as written for now."""
    for name, column in columns.items():
        field = _field(draft, name)
        draft.values[name] = [cell.strip() or None for cell in column.cells]
        if type(field) not in (Text, LongText):
            _drop_placeholders(draft, name, _NO_FIGURE if _is_figure(field) else _NO_VALUE)
        if not _is_figure(field):
            draft.values[name] = draft.read(name, _text_reader(field))


def read_figures(draft: ImportDraft, inputs: Import) -> None:
    """Comes after matching, because an amount with no currency keeps the one its record has."""
    for field in draft.kind.fields:
        if field.name not in draft.values:
            continue
        if isinstance(field, Day):
            days = read_either_way(draft, field.name, date_readings, "--dates", inputs.dates)
            draft.values[field.name] = days
        elif isinstance(field, Amount):
            figures = _figures(draft, field, inputs)
            draft.values[field.name] = with_currencies(draft, field.name, figures, inputs.currency)
        elif field.numeric:
            figures = _figures(draft, field, inputs)
            draft.values[field.name] = [None if f is None else str(f) for f in figures]


def _field(draft: ImportDraft, name: str) -> Field:
    """A column that is no field of the kind, such as a currency, holds a line of text."""
    is_stored = name in draft.kind.declared or name.startswith(CUSTOM_PREFIX)
    return draft.kind.field(name) if is_stored else Field(name)


def _is_figure(field: Field) -> bool:
    return field.numeric or isinstance(field, Day)


def _drop_placeholders(draft: ImportDraft, name: str, placeholders: frozenset[str]) -> None:
    if found := [cell for cell in draft.first_rows(name) if cell.lower() in placeholders]:
        draft.values[name] = [None if cell in found else cell for cell in draft.values[name]]
        cells = listed(list(map(quoted, found)))
        draft.notes.append(f"Read as blank in {quoted(draft.headings[name])}: {cells}.")


def _text_reader(field: Field) -> Callable[[str], str | None]:
    check = _checker(field.accepts)

    def read(cell: str) -> str | None:
        if protected := _PROTECTED.fullmatch(cell):
            cell = protected[1] or protected[2]
        if isinstance(field, Identifier) and _ROUNDED_ID.fullmatch(cell):
            raise ValueError("is an id that a spreadsheet has rounded; export the file again")
        if not (cell.isprintable() or isinstance(field, LongText)):
            cell = " ".join(cell.split())  # Line breaks, tabs and no-break spaces.
        return str(check(cell)) if cell else None

    return read


def _figures(draft: ImportDraft, field: Field, inputs: Import) -> list[Decimal | None]:
    figures = read_either_way(draft, field.name, number_readings, "--decimal", inputs.decimal)
    check = cache(_checker(field.accepts))
    for row, cell in draft.filled(field.name):
        try:
            figures[row] = None if figures[row] is None else check(figures[row])
        except ValueError as error:
            figures[row] = None
            draft.report(row, field.name, f"{quoted(cell)} {error}")
    return figures


@cache
def _checker(accepts: Any) -> Callable[[object], Any]:
    validate = TypeAdapter(accepts).validate_python

    def check(value: object) -> Any:
        try:
            return validate(value)
        except ValidationError as error:
            problem = re.sub("^(Value error,|Input|String) ", "", error.errors()[0]["msg"])
            raise ValueError(problem) from None

    return check
