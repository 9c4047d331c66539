"""Custom fields. One is text until a definition gives it a type, which its values must fit."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal, get_args

from pydantic import TypeAdapter, ValidationError

from countermand.domain.access.rates import by_plan
from countermand.domain.changes.fields import Choice, Field, LongText, Text
from countermand.domain.changes.kinds import Kind, custom_field
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import Record, Write, transitions
from countermand.domain.inputs import Figure, IsoDay
from countermand.domain.refusals import invalid
from countermand.domain.text import match_key

CustomType = Literal["text", "number", "date", "checkbox", "choice"]

CUSTOM_FIELD = Kind(
    "custom_field",
    [
        Text("name", required=True),
        Field("applies_to", required=True, indexed=True),
        Choice("type", options=get_args(CustomType)),
        LongText("options"),
    ],
    plural="custom fields",
    told_apart_by=("applies_to", "type"),
    allowed=by_plan(10, 50, 200),
)
"""A definition. A connector that lists this among its kinds has typed custom fields."""

_TYPES = {"number": Figure, "date": IsoDay, "checkbox": bool}
_EXPECTED = {"number": "a number", "date": "a date written YYYY-MM-DD", "checkbox": "true or false"}


def definitions(kind: Kind, records: Records) -> dict[str, Record]:
    """By the stored name of the field that each defines."""
    if CUSTOM_FIELD.name not in records.kinds:
        return {}
    found = records.find(CUSTOM_FIELD, "applies_to", [kind.name])
    return {custom_field(definition.name): definition for definition in found}


def conformed(value: str, definition: Record | None) -> str:
    """The value in its type's one stored form. Raises ValueError with what it should be."""
    type_ = definition.values["type"] if definition else "text"
    if definition and type_ == "choice":
        options = definition.values["options"].splitlines()
        for option in options:
            if match_key(option) == match_key(value):
                return option
        raise ValueError(f"should be one of: {', '.join(options)}")
    return value if type_ == "text" else parsed(value, type_)


def fits(stored: str, definition: Record) -> bool:
    try:
        return conformed(stored, definition) == stored
    except ValueError:
        return False


def misfits(writes: Sequence[Write], records: Records) -> Iterator[tuple[Record, str, Record]]:
    """Each record that would get a value unfit for today's type; its field; that definition.

    A definition that is written along with its values is no bar.
    """
    written = {write.record.id for write in writes}
    kinds = (records.kinds[name] for name in {write.record.kind for write in writes})
    types = {kind.name: definitions(kind, records) for kind in kinds if kind.has_custom_fields}
    for write in writes:
        if not (defined := types.get(write.record.kind)):
            continue
        for field, (_, value) in transitions(write).items():
            typed = defined.get(field)
            if value and typed and typed.id not in written and not fits(value, typed):
                yield write.record, field, typed


def parsed(value: str, type_: str) -> str:
    try:
        return str(_reader(type_).validate_python(value)).lower()
    except ValidationError:
        raise ValueError(f"should be {_EXPECTED[type_]}") from None


def custom_value(value: str, definition: Record | None) -> str:
    try:
        return conformed(value, definition)
    except ValueError as error:
        detail = f"{definition.name if definition else ''} {error}."
        raise invalid(
            "custom_fields", "a value does not fit its field's type", detail=detail
        ) from None


@cache
def _reader(type_: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[type_])
