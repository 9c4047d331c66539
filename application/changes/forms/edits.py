"""An action's inputs for the controls that were edited."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import pydantic

from countermand.application.changes.forms.actions import (
    ADD_TAGS,
    CURRENCY,
    TAGS,
    editable,
    is_required,
)
from countermand.domain.changes.customs import conformed, definitions
from countermand.domain.changes.fields import Amount, References
from countermand.domain.changes.kinds import CUSTOM_PREFIX, TAG_PREFIX
from countermand.domain.changes.plans import Action, AnyAction, Records
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal, invalid

Edits = Mapping[str, str]
"""The new text of each control that the person changed, by its name."""


class Unfit(Refusal):
    """Every control that is wrong, so that the person can mend them all at once."""

    def __init__(self, problems: Mapping[str, Refusal]) -> None:
        super().__init__(Reason.INVALID_INPUT, "Some fields are wrong.", "Correct them.")
        self.problems = problems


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
            if field := editable(kind, action).get(name):
                taken = {key: value for key, value in parsed if key in part}
                field.take(taken, record.get(field.name), records)
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            problems[CURRENCY if CURRENCY in refusal.fields else name] = refusal
        else:
            given |= {key: _joined(given.get(key), value) for key, value in part.items()}
    if problems:
        raise Unfit(problems)
    return action.inputs.parse(given | subject)


@cache
def _all_optional(inputs: type[Inputs]) -> type[Inputs]:
    fields: dict[str, Any] = {
        name: (field.rebuild_annotation(), None) for name, field in inputs.model_fields.items()
    }
    return pydantic.create_model(inputs.__name__, __base__=Inputs, **fields)


def _part(
    action: AnyAction, record: Record, name: str, edits: Edits, records: Records
) -> dict[str, Any]:
    """The inputs that one edit stands for."""
    kind, text = records.kinds[record.kind], edits[name]
    if name in (ADD_TAGS, TAGS):
        return {name: [tag for tag in text.split(",") if tag.strip()]}
    if name.startswith(TAG_PREFIX):
        return {"remove_tags": [record.get(name)]} if record.get(name) else {}
    if name.startswith(CUSTOM_PREFIX):
        return _custom_part(name, text, definitions(kind, records).get(name))
    if name == CURRENCY and (amount := kind.amount_field):
        figure = (record.get(amount) or "").partition(" ")[0]
        return {} if amount in edits else {amount: figure, CURRENCY: text}
    field = editable(kind, action).get(name)
    if field is None:
        raise invalid(name, "cannot be edited here")
    if not text:
        if is_required(field):
            raise invalid(name, "cannot be empty")
        return {"clear": [field.name]}
    if isinstance(field, References):
        # Someone already on the list is still meant, even if another has the same name.
        held = records.load(field.targets(record.get(field.name))).values()
        return {name: list(_as_ids(text.splitlines(), list(held)))}
    if isinstance(field, Amount):
        return {name: text, CURRENCY: edits.get(CURRENCY)}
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
