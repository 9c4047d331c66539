"""From a record as an answer gives it to what a page shows. People's text stays fenced."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from countermand.application.changes.forms.controls import label_of
from countermand.application.changes.lens import Lens
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import is_id
from countermand.domain.text import fence

_MONEY = re.compile(r"(-?\d+\.\d{2,4})( [A-Z]{3})?")
_PERCENT = "_percent"


def label(name: str) -> str:
    return label_of(name.removesuffix(_PERCENT))


def plain(text: str) -> str:
    """A string that no person wrote: money, a word such as `on_track`, or a date."""
    if money := _MONEY.fullmatch(text):
        return f"{Decimal(money[1]):,}{money[2] or ''}"
    return label_of(text) if re.fullmatch("[a-z_]+", text) else text


def cell_class(value: object) -> str:
    if type(value) in (int, float) or (isinstance(value, str) and _MONEY.fullmatch(value)):
        return "figure"
    return "word" if isinstance(value, str) and " " not in value else ""


def fields(kind: Kind, shown: Mapping[str, Any]) -> dict[str, Any]:
    """All but the name and the id, with an amount and its currency as one."""
    left_out = {"id", "url", kind.field("name").public_name}
    values = dict(shown)
    if (amount := kind.amount_field) and amount in values:
        values[amount] = f"{values[amount]} {values.pop('currency')}"
    return {
        name: f"{value}%" if name.endswith(_PERCENT) and value is not None else value
        for name, value in values.items()
        if name not in left_out
    }


def with_links(lens: Lens, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """An answer gives some records by id alone, such as a deal's pipeline."""
    seen = lens.visible({value for row in rows for value in row.values() if is_bare_id(value)})

    def cell(name: str, value: Any) -> tuple[str, Any]:
        if not is_bare_id(value):
            return name, value
        named = {"name": fence(seen[value].name)} if value in seen else {}
        return name.removesuffix("_id"), {"id": value, **named}

    return [dict(cell(name, value) for name, value in row.items()) for row in rows]


def is_bare_id(value: object) -> bool:
    return isinstance(value, str) and is_id(value)


def is_link(value: object) -> bool:
    return isinstance(value, dict) and "id" in value and value.keys() <= {"id", "name"}


def is_table(value: object) -> bool:
    return isinstance(value, list) and any(map(_is_group, value))


def is_block(value: object) -> bool:
    """Too much for one cell, such as a report's results."""
    return _is_group(value) or is_table(value)


def columns(rows: Iterable[Mapping[str, Any]]) -> Sequence[str]:
    return [name for name in dict.fromkeys(name for row in rows for name in row) if name != "id"]


def _is_group(value: object) -> bool:
    return isinstance(value, dict) and "untrusted" not in value and not is_link(value)
