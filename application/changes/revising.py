"""A person's edit or new record. The form was its preview."""

from functools import partial

import msgspec

from countermand.application.changes.forms.actions import blank
from countermand.application.changes.forms.edits import Edits, inputs_of
from countermand.application.changes.planning import (
    check_may_make,
    check_versions,
    plan_with,
    record_change,
)
from countermand.application.changes.reader import Reader
from countermand.application.connector import Call
from countermand.application.engine import Transaction, new_id
from countermand.domain.changes import change as changes
from countermand.domain.changes.change import Change, KeySpent, key_stream
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import kind_of
from countermand.domain.inputs import Inputs


async def revise(
    call: Call, action: AnyAction, record_id: str, version: int, edits: Edits
) -> str | None:
    """The change's id, or None if nothing changed. It holds only for the version that was shown."""
    key = _key(call, record_id, version, edits)

    def decide(transaction: Transaction) -> str | None:
        check_may_make(call, action.name, [record_id])
        if first := _first(transaction, key):
            return first.id
        reader = Reader(transaction, call.lens(transaction.view), new_id("change"), transaction.now)
        check_versions(transaction, reader, {record_id: version})
        record = reader.get(reader.kinds[kind_of(record_id)], record_id)
        inputs = inputs_of(action, record, edits, reader)
        return reader.change if _make(call, transaction, reader, action, inputs, key) else None

    return await call.transact(decide, turn=key)


async def create(
    call: Call, action: AnyAction, kind: Kind, form: str, edits: Edits
) -> tuple[str, str]:
    """The new record's id and the change's. `form` tells one opening of the form from another."""
    key, empty = _key(call, kind.name, form, edits), blank(call, kind)

    def decide(transaction: Transaction) -> tuple[str, str]:
        check_may_make(call, action.name, [empty.id])
        if (first := _first(transaction, key)) and first.applied:
            return next(iter(first.applied.event.versions)), first.id
        reader = Reader(transaction, call.lens(transaction.view), new_id("change"), transaction.now)
        inputs = inputs_of(action, empty, edits, reader)
        return _make(call, transaction, reader, action, inputs, key)[0], reader.change

    return await call.transact(decide, turn=key)


def _make(
    call: Call,
    transaction: Transaction,
    reader: Reader,
    action: AnyAction,
    inputs: Inputs,
    key: str,
) -> list[str]:
    """Returns the ids of the records that it writes. With none, nothing is recorded."""
    planned = plan_with(transaction, reader, partial(action.plan, inputs))
    if planned.writes:
        check_may_make(call, action.name, planned.record_ids)
        record_change(transaction, action.name, planned)
        transaction.record(key, [KeySpent(reader.change)])
    return planned.record_ids


def _key(call: Call, *form: object) -> str:
    asked = msgspec.json.encode([call.actor.user, *form], order="sorted")
    return key_stream(call.authority.workspace.id, "form", asked.decode())


def _first(transaction: Transaction, key: str) -> Change | None:
    """The change that the same form made when it was sent before, while that stands."""
    match [last.event for last in transaction.latest([key])]:
        case [KeySpent(change)] if first := transaction.load(change, changes.evolve):
            return first if first.is_intact else None
    return None
