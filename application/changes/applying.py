"""Previewing a change and applying it. Assistants and people take this same path."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from countermand.application.changes.lens import Lens
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, applied_receipt
from countermand.application.connector import Call
from countermand.application.engine import Transaction, new_id, new_secret
from countermand.domain.access.needs import Need
from countermand.domain.access.tokens import hash_of
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import Card, card_of
from countermand.domain.changes.change import (
    PREVIEW_LIFETIME,
    ChangeApplied,
    ChangePreviewed,
    Moment,
    stale,
)
from countermand.domain.changes.edits import check_within_card, editable_fields, with_edits
from countermand.domain.changes.plans import AnyAction, Plan, Records
from countermand.domain.changes.records import RecordCreated, Write, kind_of
from countermand.domain.changes.writes import fingerprint, writes_of
from countermand.domain.inputs import without_blanks
from countermand.domain.refusals import Reason, Refusal

# How a plan that once succeeded fails when the records under it have moved.
_OUTDATED = frozenset(
    {Reason.NOT_FOUND, Reason.AMBIGUOUS_REFERENCE, Reason.INVALID_INPUT, Reason.CHANGE_REFUSED}
)


class Preview(Struct, frozen=True):
    token: str
    expires_at: datetime
    action: str
    card: Card
    editable: list[str]


class Planned(Struct, frozen=True):
    reader: Reader
    plan: Plan
    writes: Sequence[Write]

    def card(self) -> Card:
        return card_of(self.writes, self.reader, self.plan.notes, self.plan.irreversible)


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
        planned = plan_with(reader, lambda records: action.plan(inputs, records), transaction.now)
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

    def decide(transaction: Transaction) -> Receipt:
        change = transaction.load(change_id, changes.evolve)
        if change is None:
            raise changes.unknown_preview()
        previewed = changes.preview_of(change, token_hash, call.actor)
        if first := change.applied:
            check_may_make(call, change.action, first.event.versions)
            changes.check_same_edits(change_id, first.event, _as_logged(edits))
            return applied_receipt(change_id, first.event, first.at)
        check_may_make(call, change.action, previewed.event.versions)
        changes.check_not_expired(previewed, transaction.now)
        planned = _plan_again(call, transaction, change_id, previewed, edits)
        card = planned.card() if edits else previewed.event.card
        applied = record_change(transaction, change.action, planned, card, _as_logged(edits))
        transaction.cost = "changes", 1
        return applied_receipt(change_id, applied, transaction.now)

    return await call.transact(decide, turn=change_id)


def apply_unpreviewed(
    transaction: Transaction, lens: Lens, action: str, make_plan: Callable[[Records], Plan]
) -> Plan:
    """Makes a change as part of a larger decision, such as a new member's person record."""
    reader = Reader(transaction, lens, new_id("change"), transaction.now)
    planned = plan_with(reader, make_plan, transaction.now)
    record_change(transaction, action, planned, planned.card())
    return planned.plan


def plan_with(reader: Reader, make_plan: Callable[[Records], Plan], now: datetime) -> Planned:
    plan = make_plan(reader)
    return Planned(reader, plan, writes_of(plan, reader.change, reader, now))


def record_change(
    transaction: Transaction,
    action: str,
    planned: Planned,
    card: Card,
    edits: dict[str, Any] | None = None,
) -> ChangeApplied:
    versions = {write.record.id: write.record.version for write in planned.writes}
    applied = ChangeApplied(action, card, versions, edits or {})
    record_writes(transaction, planned.writes)
    transaction.record(planned.reader.change, [applied])
    return applied


def record_writes(transaction: Transaction, writes: Iterable[Write]) -> None:
    for write in writes:
        transaction.record(write.record.id, [write])


def check_may_make(call: Call, action_name: str, record_ids: Iterable[str]) -> None:
    """Access as it is now, to the action and to every kind of record that the change writes."""
    action = call.connector.action_named.get(action_name)
    call.authority.check((action.need if action else Need()).for_writing())
    for kind in set(map(kind_of, record_ids)):
        call.authority.check(call.engine.kinds[kind].need)


def _plan_again(
    call: Call,
    transaction: Transaction,
    change: str,
    previewed: Moment[ChangePreviewed],
    edits: Mapping[str, Any],
) -> Planned:
    """Plans from today's records. The preview holds only if that gives the same writes."""
    shown = previewed.event
    action = call.connector.action_named[shown.action]
    reader = Reader(transaction, call.lens(transaction.view), change, previewed.at, shown.meanings)

    def plan(fields: Mapping[str, Any]) -> Planned:
        inputs = action.inputs.parse(fields)
        reader.restart_ids()
        return plan_with(reader, lambda records: action.plan(inputs, records), transaction.now)

    current = reader.load(shown.versions)
    for record_id, version in shown.versions.items():
        if record_id not in current or current[record_id].version != version:
            raise stale(record_id)
    try:
        planned = plan(shown.inputs)
    except Refusal as refusal:
        if refusal.reason not in _OUTDATED:
            raise
        raise stale("Something that the change relied on", refusal.message) from refusal
    if fingerprint(planned.writes) != shown.fingerprint:
        raise stale("Something that the change relied on")
    if not edits:
        return planned
    edited = plan(with_edits(action, shown.card, shown.inputs, edits))
    check_within_card(action, shown.card, planned.writes, edited.writes)
    return edited


def _as_logged(edits: Mapping[str, Any]) -> dict[str, Any]:
    logged: dict[str, Any] = msgspec.to_builtins(edits)
    return logged
