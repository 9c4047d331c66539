"""Turns cells into stored values, held to the same rules as any other input."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from countermand.domain.changes.fields import (
    Amount,
    Choice,
    Day,
    Field,
    Flag,
    Identifier,
    LongText,
    Number,
    Text,
)
from countermand.domain.changes.importing.amounts import with_currencies
from countermand.domain.changes.importing.columns import Headings, Vocabulary
from countermand.domain.changes.importing.dates import date_readings
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.numbers import number_readings
from countermand.domain.changes.importing.problems import listed, quoted
from countermand.domain.changes.importing.spellings import read_either_way
from countermand.domain.changes.importing.table import Choices, Column
from countermand.domain.changes.importing.tags import TAGS
from countermand.domain.changes.kinds import CUSTOM_PREFIX, Kind
from countermand.domain.changes.records import Record
from countermand.domain.text import match_key

TRUTHS = {"true": "yes, y, 1, x, on, checked, archived", "false": "no, n, 0, off, unchecked"}
_NO_VALUE = frozenset({"n/a", "#n/a", "null", "\\n", "-", "--", "\u2013", "\u2014"})
# Among names, these could be North America or someone called Nan.
_NO_FIGURE = _NO_VALUE | {"na", "nan", "nat", "none", "tbd"}
# How exports keep a spreadsheet from running a cell as a formula, or dropping its leading zeros.
_PROTECTED = re.compile(r"""'('*\s*[-=+@].*)|="([^"]*)\"""", re.DOTALL)
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+")


def fields_of(kind: Kind, names: Iterable[str], defined: Mapping[str, Record]) -> dict[str, Field]:
    """The type of each column. One that is no field, such as a currency, holds a line of text."""

    def field_of(name: str) -> Field:
        match defined[name].values if name in defined else {}:
            case {"type": "number"}:
                return Number(name)
            case {"type": "date"}:
                return Day(name)
            case {"type": "checkbox"}:
                return Flag(name)
            case {"type": "choice", "options": options}:
                return Choice(name, options=tuple(options.splitlines()))
        is_long = name == TAGS or name.startswith(CUSTOM_PREFIX)
        return kind.declared.get(name) or (LongText(name) if is_long else Field(name))

    return {name: field_of(name) for name in names}


def read_text(
    draft: ImportDraft,
    columns: Mapping[str, Column],
    fields: Mapping[str, Field],
    vocabulary: Vocabulary,
) -> None:
    """Fills the draft from the columns. Dates and numbers stay as written for now."""
    for name, column in columns.items():
        field = fields[name]
        draft.values[name] = [cell.strip() or None for cell in column.cells]
        if type(field) not in (Text, LongText):
            _drop_placeholders(draft, name, _placeholders(field))
        if not _is_figure(field):
            other_words = vocabulary.fields.get(name, Headings()).options or {}
            draft.values[name] = draft.read(name, _text_reader(field, other_words))


def read_figures(
    draft: ImportDraft, columns: Mapping[str, Column], fields: Mapping[str, Field], inputs: Choices
) -> None:
    """Comes after matching, because an amount with no currency keeps the one its record has."""
    for name, field in fields.items():
        if isinstance(field, Day):
            draft.values[name] = read_either_way(
                draft, name, date_readings, "--dates", inputs.dates
            )
        elif field.numeric:
            figures = _figures(draft, field, columns[name].typed, inputs)
            draft.values[name] = (
                with_currencies(draft, name, figures, inputs.currency)
                if isinstance(field, Amount)
                else [None if figure is None else str(figure) for figure in figures]
            )


def is_placeholder(cell: str) -> bool:
    return cell.lower() in _NO_VALUE


def unprotected(cell: str) -> str:
    protected = _PROTECTED.fullmatch(cell)
    return (protected[1] or protected[2]) if protected else cell


def _placeholders(field: Field) -> frozenset[str]:
    if isinstance(field, Choice):
        return _NO_VALUE - set(map(match_key, field.options))
    return _NO_FIGURE if _is_figure(field) else _NO_VALUE


def _is_figure(field: Field) -> bool:
    return field.numeric or isinstance(field, Day)


def _drop_placeholders(draft: ImportDraft, name: str, placeholders: frozenset[str]) -> None:
    if found := [cell for cell in draft.first_rows(name) if cell.lower() in placeholders]:
        draft.values[name] = [None if cell in found else cell for cell in draft.values[name]]
        cells = listed(list(map(quoted, found)))
        draft.notes.append(f"Read as blank in {quoted(draft.headings[name])}: {cells}.")


def _text_reader(field: Field, other_words: Mapping[str, str]) -> Callable[[str], str | None]:
    check = _checker(field.accepts)
    if isinstance(field, Flag):
        check = _chooser(list(TRUTHS), TRUTHS)
    elif isinstance(field, Choice):
        check = _chooser(field.options, other_words)

    def read(cell: str) -> str | None:
        cell = unprotected(cell)
        if isinstance(field, Identifier) and _ROUNDED_ID.fullmatch(cell):
            raise ValueError("is an id that a spreadsheet has rounded; export the file again")
        if not (cell.isprintable() or isinstance(field, LongText)):
            cell = " ".join(cell.split())  # Line breaks, tabs and no-break spaces.
        return str(check(cell)) if cell else None

    return read


def _chooser(options: Sequence[str], other_words: Mapping[str, str]) -> Callable[[Any], str]:
    meanings = {
        _spaced(word): option for option, words in other_words.items() for word in words.split(",")
    } | {match_key(option): option for option in options}

    def choose(cell: str) -> str:
        if option := meanings.get(match_key(cell)) or meanings.get(_spaced(cell)):
            return option
        raise ValueError(f"should be one of: {listed(list(options), 40)}")

    return choose


def _spaced(word: str) -> str:
    return match_key(re.sub("[-_]", " ", word))


def _figures(draft: ImportDraft, field: Field, typed: str, inputs: Choices) -> list[Decimal | None]:
    """A workbook's own numbers have no spelling, so they neither settle a column nor follow it."""
    cells = draft.values[field.name]
    exact = {row: cell for row, cell in draft.filled(field.name) if typed[row : row + 1] == "1"}
    draft.values[field.name] = [None if row in exact else cell for row, cell in enumerate(cells)]
    figures = read_either_way(draft, field.name, number_readings, "--decimal", inputs.decimal)
    draft.values[field.name] = cells
    for row, cell in exact.items():
        figures[row] = Decimal(cell.partition(" ")[0])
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
