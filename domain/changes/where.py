"""Filters as a caller writes them, on any field, turned into conditions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal, Self

import pydantic

from countermand.domain.changes.conditions import TIMES, Condition, Test
from countermand.domain.changes.customs import conformed, definitions, parsed
from countermand.domain.changes.fields import Choice, Day, Flag, Number, Withheld
from countermand.domain.changes.kinds import Kind, custom_field, tag_field
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Inputs, Line, Nested
from countermand.domain.refusals import invalid

Op = Literal[
    "is", "is_not", "contains", "at_least", "at_most", "above", "below", "empty", "not_empty"
]
_TESTS: dict[str, Test] = {"is": "any_of", "is_not": "none_of"}
_TYPE_OF = {Number: "number", Day: "date", Flag: "checkbox"}
_DAY_MS = timedelta(days=1) // timedelta(milliseconds=1)


def _as_text(given: object) -> object:
    is_modest = isinstance(given, int | Decimal) and abs(Decimal(given).adjusted()) < 40
    return str(given).lower() if is_modest else given


_Value = Annotated[Line, pydantic.BeforeValidator(_as_text)]


class Filter(Inputs):
    field: Line = pydantic.Field(
        description="Any field, a custom one, `tag`, or created_at. amount implies the workspace's"
        " currency, unless `currency` is filtered too."
    )
    op: Op = "is"
    value: _Value | None = None
    values: Nested[Annotated[list[_Value], pydantic.Field(max_length=100)]] | None = pydantic.Field(
        None, description="For is and is_not: any of these."
    )

    @property
    def given(self) -> list[str]:
        return [*([self.value] if self.value else []), *(self.values or ())]

    @pydantic.model_validator(mode="after")
    def _has_its_values(self) -> Self:
        count = len(self.given)
        if self.op in ("empty", "not_empty"):
            if count:
                raise ValueError(f"{self.op} takes no value")
        elif not count or (count > 1 and self.op not in _TESTS):
            raise ValueError(f"{self.op} takes one value")
        return self

    @property
    def test(self) -> Test:
        return _TESTS.get(self.op, self.op)  # type: ignore[arg-type]


Where = Nested[Annotated[list[Nested[Filter]], pydantic.Field(max_length=10)]]


def conditions_of(kind: Kind, filters: Sequence[Filter], records: Records) -> list[Condition]:
    """Amounts are compared in the workspace's currency, unless a filter on `currency` names one."""
    conditions = [c for one in filters for c in _conditions(kind, one, records)]
    amount = kind.amount_field
    tests = {condition.test for condition in conditions if condition.field == amount}
    if amount and "in_currency" not in tests and tests - {"empty", "not_empty", "none_of"}:
        conditions.append(Condition(amount, "in_currency", [records.currency]))
    return conditions


def stored_field(
    kind: Kind, name: str, records: Records, input_name: str
) -> tuple[str, Record | None]:
    """The stored name of the field that a caller means, and its definition if it has one."""
    for field in kind.fields:
        if field.public_name == name and not isinstance(field, Withheld):
            return field.name, None
    if name in TIMES:
        return name, None
    if kind.has_custom_fields:
        stored = custom_field(name.removeprefix("custom."))
        definition = definitions(kind, records).get(stored)
        # A misspelt name would otherwise match nothing, or with `empty`, everything.
        if definition or records.tally(kind, [Condition(stored, "not_empty")], archived=True):
            return stored, definition
    names = [field.public_name for field in kind.fields if not isinstance(field, Withheld)]
    names += [name for reference in kind.references for name in reference.borrows]
    filters_only = ["currency"] * bool(kind.amount_field) + ["tag"] * kind.has_tags
    names += filters_only if input_name == "where" else []
    problem = "can only be filtered by that" if name in filters_only else "have no such field"
    raise invalid(
        input_name,
        f"{kind.plural} {problem}",
        f"Use a custom field that is in use, or one of: {', '.join([*names, *TIMES])}.",
    )


def _conditions(kind: Kind, one: Filter, records: Records) -> Iterator[Condition]:
    for reference in kind.references:
        if one.field in reference.filter_names:
            _require(one, "is", "is_not", "empty", "not_empty")
            ids = [
                id_ for value in one.given for id_ in reference.ids_for(one.field, value, records)
            ]
            yield Condition(reference.name, one.test, ids)
            return
    if one.field in ("tag", "tags") and kind.has_tags:
        yield from _by_tag(one)
    elif one.field == "currency" and kind.amount_field:
        _require(one, "is")
        if not all(re.fullmatch("[A-Za-z]{3}", code) for code in one.given):
            raise invalid("where", "currency is a three-letter code, such as USD")
        yield Condition(kind.amount_field, "in_currency", [code.upper() for code in one.given])
    else:
        name, definition = stored_field(kind, one.field, records, "where")
        try:
            yield from (
                _by_time(name, one) if name in TIMES else _by_value(kind, name, definition, one)
            )
        except ValueError as error:
            raise invalid(
                "where", "a value does not fit its field", detail=f"{one.field} {error}."
            ) from None


def _by_value(kind: Kind, name: str, definition: Record | None, one: Filter) -> Iterable[Condition]:
    field = kind.field(name)
    own_type = next((type_ for cls, type_ in _TYPE_OF.items() if isinstance(field, cls)), "text")
    type_ = definition.values["type"] if definition else own_type
    if one.op == "contains":
        if type_ in ("number", "checkbox"):
            raise ValueError("is not text, so it contains nothing")
        return [Condition(name, "contains", one.given)]
    if isinstance(field, Choice) and not set(one.given) <= set(field.options):
        raise ValueError(f"should be one of: {', '.join(field.options)}")
    values = [
        conformed(v, definition) if own_type == "text" else parsed(v, own_type) for v in one.given
    ]
    if type_ == "checkbox" and one.given:
        return _by_checkbox(name, one, values)
    if not definition and name not in kind.declared and one.op not in _TESTS and one.given:
        type_ = "number" if _is_number(values[0]) else type_  # As text, 9 would be above 10.
    return [Condition(name, one.test, values, as_number=type_ == "number")]


def _by_checkbox(name: str, one: Filter, values: Sequence[str]) -> list[Condition]:
    """A box that was never ticked is not ticked, so only "true" is ever compared."""
    _require(one, "is", "is_not")
    ticked, unticked = ((state in values) == (one.op == "is") for state in ("true", "false"))
    if unticked:
        return [Condition(name, "none_of", [] if ticked else ["true"])]
    return [Condition(name, "any_of", ["true"] if ticked else [])]


def _by_time(name: str, one: Filter) -> Iterator[Condition]:
    """A date stands for its whole day, in UTC."""
    _require(one, "is", "at_least", "at_most", "above", "below")
    if len(one.given) > 1:
        raise ValueError("takes one date")
    start = (
        int(datetime.fromisoformat(parsed(one.given[0], "date")).replace(tzinfo=UTC).timestamp())
        * 1000
    )
    if one.op in ("is", "at_least", "above"):
        yield Condition(name, "at_least", [str(start + _DAY_MS * (one.op == "above"))])
    if one.op in ("is", "at_most", "below"):
        yield Condition(name, "below", [str(start + _DAY_MS * (one.op != "below"))])


def _by_tag(one: Filter) -> Iterator[Condition]:
    _require(one, "is", "is_not")
    if one.op == "is" and len(one.given) > 1:
        raise invalid("where", "a tag filter takes one tag", "Give a filter for each tag required.")
    for tag in one.given:
        yield Condition(tag_field(tag), "not_empty" if one.op == "is" else "empty")


def _require(one: Filter, *ops: Op) -> None:
    if one.op not in ops:
        raise invalid("where", f"that field takes only {', '.join(ops)}")


def _is_number(value: str) -> bool:
    try:
        return bool(parsed(value, "number"))
    except ValueError:
        return False
