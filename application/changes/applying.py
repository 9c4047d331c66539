"""Previewing a change and applying it. Assistants and people take this same path."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from countermand.application.changes.planning import (
    check_may_make,
    plan_again,
    plan_with,
    record_change,
)
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, applied_receipt
from countermand.application.connector import Call
from countermand.application.engine import Transaction, new_secret
from countermand.domain.access.tokens import hash_of
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import PREVIEW_LIFETIME, ChangePreviewed
from countermand.domain.changes.edits import editable_fields
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import RecordCreated
from countermand.domain.changes.writes import fingerprint
from countermand.domain.inputs import without_blanks


class Preview(Struct, frozen=True):
    token: str
    expires_at: datetime
    action: str
    card: Card
    editable: list[str]


def change_of(token: str) -> str:
    return changes.change_id(hash_of(token))


async def preview(call: Call, action: AnyAction, fields: object) -> Preview:
    """Plans the change and keeps the plan under a token. No record changes."""
    call.authority.check(action.need.for_writing())
    inputs = action.inputs.parse(fields)
    token = new_secret(f"{call.connector.name}_pv_")
    change = change_of(token)

    def decide(transaction: Transaction) -> Preview:
        reader = Reader(transaction, call.lens(transaction.view), change, transaction.now)
        planned = plan_with(transaction, reader, lambda records: action.plan(inputs, records))
        card = planned.card()
        previewed = ChangePreviewed(
            action.name,
            hash_of(token),
            inputs.model_dump(mode="json", exclude_unset=True),
            card,
            fingerprint(planned.writes),
            versions={
                write.record.id: write.record.version - 1
                for write in planned.writes
                if not isinstance(write, RecordCreated)
            },
            meanings=reader.meanings,
        )
        transaction.rely_on_nothing()
        transaction.record(change, [previewed])
        expires_at = transaction.now + PREVIEW_LIFETIME
        return Preview(token, expires_at, action.name, card, editable_fields(action, card))

    return await call.transact(decide)


async def apply(call: Call, token: str, edits: Mapping[str, Any] | None = None) -> Receipt:
    """Makes the previewed change, once. A repeat is answered with the first receipt."""
    token_hash = hash_of(token)
    change_id = changes.change_id(token_hash)
    edits = without_blanks(edits or {})
    logged: dict[str, Any] = msgspec.to_builtins(edits)

    def decide(transaction: Transaction) -> Receipt:
        found = transaction.load(change_id, changes.evolve)
        change, previewed = changes.preview_of(found, token_hash, call.actor)
        if first := change.applied:
            check_may_make(call, change.action, first.event.versions)
            changes.check_same_edits(change_id, first.event, logged)
            return applied_receipt(change_id, first.event, first.at)
        planned = plan_again(call, transaction, change_id, previewed, edits)
        as_shown = None if edits or planned.items else previewed.event.card
        applied = record_change(transaction, change.action, planned, as_shown, logged)
        return applied_receipt(change_id, applied, transaction.now)

    return await call.transact(decide, turn=change_id)
