"""The actions that nearly every kind has, derived from its declaration."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import pydantic

from countermand.domain.access.needs import Need
from countermand.domain.changes.batches import MAX_ITEMS
from countermand.domain.changes.customs import custom_value, definitions
from countermand.domain.changes.fields import Field
from countermand.domain.changes.footprints import creating, editing
from countermand.domain.changes.kinds import CustomName, Kind, custom_field, tag_field
from countermand.domain.changes.plans import Action, AnyAction, Batch, Create, Edit, Plan, Records
from countermand.domain.changes.records import Record
from countermand.domain.changes.rules import MAX_FIELDS_PER_RECORD
from countermand.domain.inputs import Inputs, Line, Nested, Prose, without_blanks
from countermand.domain.refusals import invalid


def _is_modest_number(value: object) -> bool:
    return isinstance(value, int | Decimal) and abs(Decimal(value).adjusted()) < 40


def _custom_values(given: object) -> object:
    if not isinstance(given, dict):
        return given
    return {
        name: str(value) if _is_modest_number(value) else value
        for name, value in without_blanks(given).items()
    }


T = TypeVar("T")
Items = Nested[Annotated[list[Nested[T]], pydantic.Field(min_length=1, max_length=MAX_ITEMS)]]
Tags = Nested[Annotated[list[CustomName], pydantic.Field(max_length=50)]]
CustomValues = Annotated[
    dict[CustomName, Prose],
    pydantic.Field(max_length=MAX_FIELDS_PER_RECORD),
    pydantic.BeforeValidator(_custom_values),
]


def creates(kind: Kind, description: str, *, need: Need | None = None) -> Action[Inputs]:
    """`create_<kind>`, which takes each of the kind's fields."""

    def plan(inputs: Inputs, records: Records) -> Plan:
        return Plan([new_record(kind, _given(inputs), records)])

    fields = [field for field in kind.fields if field.settable]
    required = {field.public_name for field in fields if field.required and not field.initial}
    model = _model(
        f"create_{kind.name}",
        _inputs_of(kind, fields) | ({"tags": Tags} if kind.has_tags else {}),
        required,
    )
    return Action(
        model.__name__, description, model, plan, need=need or kind.need, touches=creating(kind)
    )


def updates(
    kind: Kind, description: str, *, only: Collection[str] = (), need: Need | None = None
) -> Action[Inputs]:
    """`update_<kind>`, which takes a record and the fields to set or clear."""

    def plan(inputs: Inputs, records: Records) -> Plan:
        record = records.get(kind, getattr(inputs, kind.name))
        return Plan([Edit(record, edit_of(kind, inputs, record, records))])

    subject = Annotated[
        Line, pydantic.Field(description=f"Its id or {kind.field('name').public_name}.")
    ]
    model = _model(
        f"update_{kind.name}", {kind.name: subject} | _setting_types(kind, only), {kind.name}
    )
    return Action(
        model.__name__, description, model, plan, need=need or kind.need, touches=editing(kind)
    )


def setting_inputs(kind: Kind) -> type[Inputs]:
    """What the update action takes, but for the record."""
    return _model(f"set_{kind.name}", _setting_types(kind, ()), ())


def edit_of(kind: Kind, inputs: Inputs, record: Record, records: Records) -> dict[str, str | None]:
    given = _given(inputs)
    cleared = [
        *given.get("clear", ()),
        *map(custom_field, given.get("clear_custom_fields", ())),
        *map(tag_field, given.get("remove_tags", ())),
    ]
    values = _values(kind, given, record, records)
    if not values.keys().isdisjoint(cleared):
        raise invalid("clear", "names something that is also given a value")
    return values | dict.fromkeys(cleared)


def batch_of(action: AnyAction, name: str, description: str) -> Action[Inputs]:
    """An action that takes `items`, and makes the given action once for each."""

    def plan(inputs: Any, records: Records) -> Batch:
        return Batch([partial(action.plan_one, item) for item in inputs.items])

    items: Any = Items
    return Action(
        name,
        description,
        _model(name, {"items": items[action.inputs]}, {"items"}),
        plan,
        need=action.need,
        emails=action.emails,
        touches=action.touches,
    )


def new_record(kind: Kind, given: Mapping[str, Any], records: Records) -> Create:
    """A record made from validated inputs, with defaults for what they leave out."""
    values = _values(kind, given, None, records)
    declared: dict[str, str | None] = {}
    for field in kind.fields:
        declared[field.name] = values.get(field.name) or (
            field.initial(declared | values, records) if field.initial else field.default(records)
        )
    return Create(records.new_id(kind), declared | values)


def tagged(held: Mapping[str, str], tags: Iterable[str]) -> dict[str, str]:
    """The values that add the tags. One that is already there keeps its spelling."""
    return {tag_field(tag): held.get(tag_field(tag), tag) for tag in tags}


def _given(inputs: Inputs) -> dict[str, Any]:
    return {name: value for name, value in vars(inputs).items() if value is not None}


def _values(
    kind: Kind, given: Mapping[str, Any], record: Record | None, records: Records
) -> dict[str, str | None]:
    held = record.values if record else {}
    values: dict[str, str | None] = {
        field.name: value
        for field in kind.fields
        if (value := field.take(given, held.get(field.name), records))
    }
    if custom := given.get("custom_fields"):
        types = definitions(kind, records)
        for name, value in custom.items():
            values[custom_field(name)] = custom_value(value, types.get(custom_field(name)))
    if tags := given.get("tags") or given.get("add_tags"):
        values |= tagged(held, tags)
    return values


def _inputs_of(kind: Kind, fields: Sequence[Field]) -> dict[str, Any]:
    types = {name: type_ for field in fields for name, type_ in field.inputs().items()}
    if kind.has_custom_fields:
        described = pydantic.Field(description="Text by field name. Others are left as they are.")
        types["custom_fields"] = Annotated[Nested[CustomValues], described]
    return types


def _setting_types(kind: Kind, only: Collection[str]) -> dict[str, Any]:
    fields = [field for field in kind.fields if field.settable and (not only or field.name in only)]
    types = _inputs_of(kind, fields)
    if kind.has_tags:
        types |= {"add_tags": Tags, "remove_tags": Tags}
    if optional := tuple(field.name for field in fields if field.clearable and not field.required):
        described = pydantic.Field(description="Fields to empty. A null or '' empties nothing.")
        types["clear"] = Annotated[Nested[list[Literal[optional]]], described]  # type: ignore[valid-type]
    if kind.has_custom_fields:
        types["clear_custom_fields"] = Nested[list[CustomName]]
    return types


def _model(name: str, types: Mapping[str, Any], required: Collection[str]) -> type[Inputs]:
    fields: dict[str, Any] = {
        field: (type_, ... if field in required else None) for field, type_ in types.items()
    }
    return pydantic.create_model(name, __base__=Inputs, **fields)
