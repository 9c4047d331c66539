"""A person's edit. The form was its preview, so it holds only for the version that it showed."""

import msgspec

from countermand.application.changes.forms import Edits, inputs_of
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
from countermand.domain.changes.change import KeySpent, key_stream
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import kind_of


async def revise(
    call: Call, action: AnyAction, record_id: str, version: int, edits: Edits
) -> str | None:
    """The change's id, or None if nothing changed. The same form sent again gets the first's."""
    asked = msgspec.json.encode([call.actor.user, record_id, version, edits], order="sorted")
    key = key_stream(call.authority.workspace.id, "form", asked.decode())

    def decide(transaction: Transaction) -> str | None:
        check_may_make(call, action.name, [record_id])
        match [last.event for last in transaction.latest([key])]:
            case [KeySpent(change)] if first := transaction.load(change, changes.evolve):
                if first.is_intact:
                    return change
        reader = Reader(transaction, call.lens(transaction.view), new_id("change"), transaction.now)
        check_versions(transaction, reader, {record_id: version})
        record = reader.get(reader.kinds[kind_of(record_id)], record_id)
        inputs = inputs_of(action, record, edits, reader)
        planned = plan_with(transaction, reader, lambda records: action.plan(inputs, records))
        if not planned.writes:
            return None
        record_change(transaction, action.name, planned)
        transaction.record(key, [KeySpent(reader.change)])
        return reader.change

    return await call.transact(decide, turn=key)
