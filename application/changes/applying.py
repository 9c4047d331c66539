"""Previewing a change and applying it. Assistants and people take this same path."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from countermand.application.changes.planning import (
    check_may_make,
    check_versions,
    plan_action,
    plan_again,
    record_change,
)
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, applied_receipt, queued_receipt
from countermand.application.connector import Call
from countermand.application.engine import Transaction, new_secret
from countermand.domain.access.tokens import hash_of
from countermand.domain.changes import change as changes
from countermand.domain.changes.actions.rewinding import REWIND
from countermand.domain.changes.cards import Card, RewindReport
from countermand.domain.changes.change import PREVIEW_LIFETIME, ChangePreviewed, ChangeQueued
from countermand.domain.changes.edits import editable_fields, with_edits
from countermand.domain.changes.jobs import LARGE_CHANGE_WRITES, JobQueued, job_stream
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import RecordCreated
from countermand.domain.inputs import without_blanks
from countermand.domain.refusals import refused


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
    return (await _preview(call, action, fields))[0]


async def preview_rewind(call: Call, fields: object) -> tuple[Preview, RewindReport]:
    """With the whole report, of which the card may hold only the start."""
    made, report = await _preview(call, REWIND, fields)
    assert report is not None
    return made, report


async def _preview(
    call: Call, action: AnyAction, fields: object
) -> tuple[Preview, RewindReport | None]:
    call.authority.check(action.need.for_writing())
    inputs = action.inputs.parse(fields)
    if action.intake:
        inputs = await asyncio.to_thread(action.intake.read, inputs, call.engine.open_workbook)
    if look_up := call.connector.look_ups.get(action.name):
        inputs = await look_up(call, inputs)
    token = new_secret(f"{call.connector.name}_pv_")
    change = change_of(token)

    def decide(transaction: Transaction) -> tuple[Preview, RewindReport | None]:
        reader = Reader(transaction, call.lens(transaction.view), change, transaction.now)
        planned = plan_action(call, transaction, reader, action, inputs)
        check_may_make(call, action.name, planned.record_ids)
        card = planned.card()
        previewed = ChangePreviewed(
            action.name,
            hash_of(token),
            inputs.model_dump(mode="json", exclude_unset=True),
            card,
            planned.fingerprint,
            versions={
                write.record.id: write.record.version - 1
                for write in planned.writes
                if not isinstance(write, RecordCreated)
            },
            meanings=reader.meanings,
            write_count=len(planned.writes),
            emailed=sorted(planned.audience),
        )
        transaction.rely_on_nothing()
        transaction.record(change, [previewed])
        expires_at = transaction.now + PREVIEW_LIFETIME
        made = Preview(token, expires_at, action.name, card, editable_fields(action, card))
        return made, planned.rewinding.report if planned.rewinding else None

    is_long = action.background == "if_large" or action is REWIND
    return await call.engine.transact(call.actor, decide, toll=call.toll, is_long=is_long)


async def apply(
    call: Call, token: str, edits: Mapping[str, Any] | None = None, *, claims_job: bool = False
) -> Receipt:
    """Makes the previewed change, or queues it, once. A repeat is answered with the first receipt.

    With `claims_job` the caller runs the job itself, and a server leaves it alone while it moves.
    """
    token_hash = hash_of(token)
    change_id = changes.change_id(token_hash)
    edits = without_blanks(edits or {})
    logged: dict[str, Any] = msgspec.to_builtins(edits)

    def decide(transaction: Transaction) -> Receipt:
        found = transaction.load(change_id, changes.evolve)
        change, previewed = changes.preview_of(found, token_hash, call.actor)
        if queued := change.queued:
            check_may_make(call, change.action, [shown.id for shown in queued.event.card.changes])
            changes.check_same_edits(change_id, queued.event, logged)
            return queued_receipt(change_id, queued.event, queued.at)
        if first := change.applied:
            check_may_make(call, change.action, first.event.versions)
            changes.check_same_edits(change_id, first.event, logged)
            return applied_receipt(change_id, first.event, first.at)
        changes.check_not_expired(previewed, transaction.now)
        if _is_for_a_job(call, transaction, previewed.event):
            return _queue(call, transaction, change_id, previewed.event, logged, claims_job)
        planned = plan_again(call, transaction, change_id, previewed, edits)
        as_shown = None if edits or planned.items else previewed.event.card
        applied = record_change(transaction, change.action, planned, as_shown, logged)
        return applied_receipt(change_id, applied, transaction.now)

    return await call.transact(decide, turn=change_id)


def _is_for_a_job(call: Call, transaction: Transaction, previewed: ChangePreviewed) -> bool:
    background = call.connector.action_named[previewed.action].background
    if background == "if_large":
        _check_none_in_parts(call, transaction)
    return background == "always" or (
        background == "if_large" and previewed.write_count > LARGE_CHANGE_WRITES
    )


def _check_none_in_parts(call: Call, transaction: Transaction) -> None:
    """A plan made on half of an import would create the other half again."""
    transaction.watch(lambda event: isinstance(event, JobQueued) and event.in_parts)
    for job in transaction.view.jobs.open():
        if job.queued.in_parts and job.actor.workspace == call.actor.workspace:
            raise refused(
                f"{job.change} is still being applied.", "Wait for it, then preview again."
            )


def _queue(
    call: Call,
    transaction: Transaction,
    change: str,
    previewed: ChangePreviewed,
    edits: dict[str, Any],
    is_claimed: bool,
) -> Receipt:
    """Only what is quick is checked here. The job plans again, and may still find it stale."""
    action = call.connector.action_named[previewed.action]
    check_may_make(call, action.name, previewed.versions)
    if edits:
        with_edits(action, previewed.card, previewed.inputs, edits)
    reader = Reader(transaction, call.lens(transaction.view), change, transaction.now)
    check_versions(
        transaction, reader, dict(islice(previewed.versions.items(), LARGE_CHANGE_WRITES))
    )
    queued = ChangeQueued(action.name, previewed.card, edits)
    transaction.record(change, [queued])
    job = JobQueued(action.name, in_parts=action.background == "if_large", is_claimed=is_claimed)
    transaction.record(job_stream(change), [job])
    transaction.cost = "changes", 1
    return queued_receipt(change, queued, transaction.now)
