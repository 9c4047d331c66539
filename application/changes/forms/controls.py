"""The controls that a form shows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.changes.forms.actions import (
    ADD_TAGS,
    CURRENCY,
    TAGS,
    editable,
    is_required,
    required_inputs,
)
from countermand.application.changes.lens import Lens
from countermand.application.changes.reader import reading
from countermand.application.connector import Call
from countermand.domain.changes.customs import definitions
from countermand.domain.changes.fields import (
    Amount,
    Choice,
    Day,
    Field,
    LongText,
    Reference,
    References,
)
from countermand.domain.changes.kinds import CUSTOM_PREFIX, Kind, custom_values, tag_field, tags_of
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import Record

MAX_OPTIONS = 100


class Control(Struct, frozen=True):
    name: str
    label: str
    text: str = ""
    type: Literal["line", "lines", "date", "select", "tick"] = "line"
    options: Mapping[str, str] = {}
    """Labels by value: a select's choices, or suggestions for a line."""
    required: bool = False
    help: str | None = None


def controls_of(call: Call, lens: Lens, action: AnyAction, record: Record) -> list[Control]:
    kind, takes = lens.kinds[record.kind], action.inputs.model_fields
    controls = [
        control
        for field in editable(kind, action).values()
        for control in _controls(lens, field, record)
    ]
    if not record.version:  # What is left empty gets its default.
        controls = [replace(one, required=one.name in required_inputs(action)) for one in controls]
    if "custom_fields" in takes:
        types = definitions(kind, reading(lens, call.engine.clock()))
        names = sorted({*types, *(CUSTOM_PREFIX + name for name in custom_values(record))})
        controls += [_custom_control(kind, name, record, types.get(name)) for name in names]
    if TAGS in takes:
        controls.append(Control(TAGS, "Tags", help="Separated by commas."))
    if ADD_TAGS in takes:
        controls.append(Control(ADD_TAGS, "Add tags", help="Separated by commas."))
    if "remove_tags" in takes:
        controls += [
            Control(tag_field(tag), f"Remove the tag {tag}", type="tick") for tag in tags_of(record)
        ]
    return controls


def label_of(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


def custom_label(kind: Kind, name: str, definition: Record | None) -> str:
    label = definition.name if definition else label_of(name)
    return f"{label} (custom)" if name in kind.declared else label


def _controls(lens: Lens, field: Field, record: Record) -> Iterator[Control]:
    def control(text: str, type_: Any = "line", **more: Any) -> Control:
        name = field.public_name
        # A one-line input would drop the line breaks of a value that has some.
        type_ = "lines" if "\n" in text or "\r" in text else type_
        return Control(name, label_of(name), text, type_, required=is_required(field), **more)

    stored = record.get(field.name) or ""
    if isinstance(field, Reference):
        yield from _reference_controls(lens, field, stored)
    elif isinstance(field, Amount):
        figure, currency = field.cells(stored or f" {lens.authority.workspace.currency}", {})
        yield control(figure)
        yield Control(CURRENCY, "Currency", currency)
    elif isinstance(field, Choice):
        yield control(stored, "select", options={one: label_of(one) for one in field.options})
    elif isinstance(field, LongText):
        yield control(stored, "lines")
    else:
        yield control(stored, "date" if isinstance(field, Day) else "line")


def _reference_controls(lens: Lens, field: Reference, stored: str) -> Iterator[Control]:
    name, label, target = field.name, label_of(field.name), lens.kinds[field.to]
    if not lens.authority.allows(target.need):
        return
    ids = field.targets(stored)
    seen = lens.visible(ids)
    names = "\n".join(seen[id_].name for id_ in ids if id_ in seen)
    is_hidden = len(seen) < len(ids)
    if isinstance(field, References):
        if not is_hidden:  # A list is set as a whole, which would drop those that are hidden.
            yield Control(name, label, names, "lines", help="One name on each line.")
        return
    choices: Sequence[Record] = lens.first(lens.select(target), MAX_OPTIONS + 1)
    choices = choices if len(choices) <= MAX_OPTIONS else ()
    if choices and not field.clearable and not is_hidden:
        linked = lens.linked(choices)
        options = {one.id: target.label(one, linked) for one in choices}
        yield Control(name, label, stored, "select", options, required=True)
    else:
        yield Control(
            name,
            label,
            names,
            options={one.name: one.name for one in choices},
            required=is_required(field) and not is_hidden,
            help="Hidden from you. It stays unless you name another." if is_hidden else None,
        )


def _custom_control(kind: Kind, name: str, record: Record, definition: Record | None) -> Control:
    text = record.get(name) or ""
    label = custom_label(kind, name.removeprefix(CUSTOM_PREFIX), definition)
    match definition.values if definition else {}:
        case {"type": "choice", "options": options}:
            return Control(name, label, text, "select", {one: one for one in options.splitlines()})
        case {"type": "checkbox"}:
            return Control(name, label, text, "select", {"true": "Yes", "false": "No"})
        case {"type": "date"}:
            return Control(name, label, text, "date")
    return Control(name, label, text, "lines" if "\n" in text or "\r" in text else "line")
