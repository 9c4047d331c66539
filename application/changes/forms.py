"""A record's form: its controls, and an action's inputs for those that were edited.

A new record's form is the edit form of a blank one.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal

import pydantic
from msgspec import Struct
from msgspec.structs import replace

from countermand.application.changes.lens import Lens
from countermand.application.changes.reader import reading
from countermand.application.connector import Call
from countermand.domain.changes.customs import conformed, definitions
from countermand.domain.changes.fields import (
    Amount,
    Choice,
    Day,
    Field,
    LongText,
    Reference,
    References,
    Withheld,
)
from countermand.domain.changes.kinds import (
    ARCHIVED,
    CUSTOM_PREFIX,
    TAG_PREFIX,
    Kind,
    custom_values,
    tag_field,
    tags_of,
)
from countermand.domain.changes.plans import Action, AnyAction, Records
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal, invalid

MAX_OPTIONS = 100
ADD_TAGS = "add_tags"
_TAGS = "tags"
_CURRENCY = "currency"

Edits = Mapping[str, str]
"""The new text of each control that the person changed, by its name."""


class Control(Struct, frozen=True):
    name: str
    label: str
    text: str = ""
    type: Literal["line", "lines", "date", "select", "tick"] = "line"
    options: Mapping[str, str] = {}
    """Labels by value: a select's choices, or suggestions for a line."""
    required: bool = False
    help: str | None = None


class Unfit(Refusal):
    """Every control that is wrong, so that the person can mend them all at once."""

    def __init__(self, problems: Mapping[str, Refusal]) -> None:
        super().__init__(Reason.INVALID_INPUT, "Some fields are wrong.", "Correct them.")
        self.problems = problems


def update_action(call: Call, kind: Kind) -> AnyAction | None:
    """`update_<kind>`, if it needs only the record and is carried out at once."""
    action = call.connector.action_named.get(f"update_{kind.name}")
    if action is None or action.background != "never":
        return None
    return action if _required(action) == {kind.name} else None


def create_action(call: Call, kind: Kind) -> AnyAction | None:
    """`create_<kind>`, if the person may use it, and a form can give all that it requires."""
    if any(isinstance(field, Withheld) for field in kind.fields):
        return None
    action = _usable(call, f"create_{kind.name}")
    return action if action and _required(action) <= _editable(kind, action).keys() else None


def archive_action(call: Call, kind: Kind, *, restores: bool) -> AnyAction | None:
    action = _usable(call, "restore_record" if restores else "archive_record")
    return action if action and kind in action.works_on else None


def blank(call: Call, kind: Kind) -> Record:
    now = call.engine.clock()
    return Record(f"{kind.name}:", call.authority.workspace.id, 0, {}, "", now, now)


def may_edit(call: Call, record: Record) -> bool:
    action = update_action(call, call.engine.kinds[record.kind])
    is_allowed = action is not None and call.authority.allows(action.need.for_writing())
    return is_allowed and not record.get(ARCHIVED.name)


def controls_of(call: Call, lens: Lens, action: AnyAction, record: Record) -> list[Control]:
    kind, takes = lens.kinds[record.kind], action.inputs.model_fields
    controls = [
        control
        for field in _editable(kind, action).values()
        for control in _controls(lens, field, record)
    ]
    if not record.version:  # What is left empty gets its default.
        controls = [replace(one, required=one.name in _required(action)) for one in controls]
    if "custom_fields" in takes:
        types = definitions(kind, reading(lens, call.engine.clock()))
        names = sorted({*types, *(CUSTOM_PREFIX + name for name in custom_values(record))})
        controls += [_custom_control(kind, name, record, types.get(name)) for name in names]
    if _TAGS in takes:
        controls.append(Control(_TAGS, "Tags", help="Separated by commas."))
    if ADD_TAGS in takes:
        controls.append(Control(ADD_TAGS, "Add tags", help="Separated by commas."))
    if "remove_tags" in takes:
        controls += [
            Control(tag_field(tag), f"Remove the tag {tag}", type="tick") for tag in tags_of(record)
        ]
    return controls


def inputs_of(action: Action[Inputs], record: Record, edits: Edits, records: Records) -> Inputs:
    """Each edit is tried alone first, since a plan's refusal does not say which field it is for."""
    kind = records.kinds[record.kind]
    subject = {kind.name: record.id} if record.version else {}
    alone = action.inputs if record.version else _all_optional(action.inputs)
    given: dict[str, Any] = {}
    problems: dict[str, Refusal] = {}
    for name in edits:
        try:
            part = _part(action, record, name, edits, records)
            parsed = alone.parse(part | subject)
            if field := _editable(kind, action).get(name):
                taken = {key: value for key, value in parsed if key in part}
                field.take(taken, record.get(field.name), records)
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            problems[_CURRENCY if _CURRENCY in refusal.fields else name] = refusal
        else:
            given |= {key: _joined(given.get(key), value) for key, value in part.items()}
    if problems:
        raise Unfit(problems)
    return action.inputs.parse(given | subject)


def label_of(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


def custom_label(kind: Kind, name: str, definition: Record | None) -> str:
    label = definition.name if definition else label_of(name)
    return f"{label} (custom)" if name in kind.declared else label


def _usable(call: Call, name: str) -> AnyAction | None:
    action = call.connector.action_named.get(name)
    if action is None or action.background != "never":
        return None
    return action if call.authority.allows(action.need.for_writing()) else None


def _required(action: AnyAction) -> set[str]:
    return {name for name, field in action.inputs.model_fields.items() if field.is_required()}


@cache
def _all_optional(inputs: type[Inputs]) -> type[Inputs]:
    fields: dict[str, Any] = {
        name: (field.rebuild_annotation(), None) for name, field in inputs.model_fields.items()
    }
    return pydantic.create_model(inputs.__name__, __base__=Inputs, **fields)


def _editable(kind: Kind, action: AnyAction) -> dict[str, Field]:
    return {
        field.public_name: field
        for field in kind.fields
        if field.public_name in action.inputs.model_fields
        and field.public_name != kind.name
        and not isinstance(field, Withheld)
    }


def _is_required(field: Field) -> bool:
    return field.required or not field.clearable


def _controls(lens: Lens, field: Field, record: Record) -> Iterator[Control]:
    def control(text: str, type_: Any = "line", **more: Any) -> Control:
        name = field.public_name
        # A one-line input would drop the line breaks of a value that has some.
        type_ = "lines" if "\n" in text or "\r" in text else type_
        return Control(name, label_of(name), text, type_, required=_is_required(field), **more)

    stored = record.get(field.name) or ""
    if isinstance(field, Reference):
        yield from _reference_controls(lens, field, stored)
    elif isinstance(field, Amount):
        figure, currency = field.cells(stored or f" {lens.authority.workspace.currency}", {})
        yield control(figure)
        yield Control(_CURRENCY, "Currency", currency)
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
            required=_is_required(field) and not is_hidden,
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


def _part(
    action: AnyAction, record: Record, name: str, edits: Edits, records: Records
) -> dict[str, Any]:
    """The inputs that one edit stands for."""
    kind, text = records.kinds[record.kind], edits[name]
    if name in (ADD_TAGS, _TAGS):
        return {name: [tag for tag in text.split(",") if tag.strip()]}
    if name.startswith(TAG_PREFIX):
        return {"remove_tags": [record.get(name)]} if record.get(name) else {}
    if name.startswith(CUSTOM_PREFIX):
        return _custom_part(name, text, definitions(kind, records).get(name))
    if name == _CURRENCY and (amount := kind.amount_field):
        figure = (record.get(amount) or "").partition(" ")[0]
        return {} if amount in edits else {amount: figure, _CURRENCY: text}
    field = _editable(kind, action).get(name)
    if field is None:
        raise invalid(name, "cannot be edited here")
    if not text:
        if _is_required(field):
            raise invalid(name, "cannot be empty")
        return {"clear": [field.name]}
    if isinstance(field, References):
        # Someone already on the list is still meant, even if another has the same name.
        held = records.load(field.targets(record.get(field.name))).values()
        return {name: list(_as_ids(text.splitlines(), list(held)))}
    if isinstance(field, Amount):
        return {name: text, _CURRENCY: edits.get(_CURRENCY)}
    return {name: text}


def _as_ids(lines: Sequence[str], held: list[Record]) -> Iterator[str]:
    for line in filter(None, map(str.strip, lines)):
        same = next((index for index, one in enumerate(held) if one.name == line), None)
        yield line if same is None else held.pop(same).id


def _custom_part(name: str, text: str, definition: Record | None) -> dict[str, Any]:
    bare = name.removeprefix(CUSTOM_PREFIX)
    if not text:
        return {"clear_custom_fields": [bare]}
    try:
        return {"custom_fields": {bare: conformed(text, definition)}}
    except ValueError as error:
        raise invalid(name, str(error)) from None


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict):
        return earlier | later
    return earlier + later if isinstance(earlier, list) else later
