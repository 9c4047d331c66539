"""The actions behind a record's forms and buttons, and which of their inputs a form gives."""

from countermand.application.connector import Call
from countermand.domain.changes.fields import Field, Withheld
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import Record

ADD_TAGS = "add_tags"
TAGS = "tags"
CURRENCY = "currency"


def update_action(call: Call, kind: Kind) -> AnyAction | None:
    """`update_<kind>`, if it needs only the record and is carried out at once."""
    action = call.connector.action_named.get(f"update_{kind.name}")
    if action is None or action.background != "never":
        return None
    return action if required_inputs(action) == {kind.name} else None


def create_action(call: Call, kind: Kind) -> AnyAction | None:
    """`create_<kind>`, if the person may use it, and a form can give all that it requires."""
    if any(isinstance(field, Withheld) for field in kind.fields):
        return None
    action = _usable(call, f"create_{kind.name}")
    return action if action and required_inputs(action) <= editable(kind, action).keys() else None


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


def required_inputs(action: AnyAction) -> set[str]:
    return {name for name, field in action.inputs.model_fields.items() if field.is_required()}


def editable(kind: Kind, action: AnyAction) -> dict[str, Field]:
    return {
        field.public_name: field
        for field in kind.fields
        if field.public_name in action.inputs.model_fields
        and field.public_name != kind.name
        and not isinstance(field, Withheld)
    }


def is_required(field: Field) -> bool:
    return field.required or not field.clearable


def _usable(call: Call, name: str) -> AnyAction | None:
    action = call.connector.action_named.get(name)
    if action is None or action.background != "never":
        return None
    return action if call.authority.allows(action.need.for_writing()) else None
