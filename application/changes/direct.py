"""Changes that have a tool of their own, and are made safe to retry by what was asked.

An add is keyed by its connection, workspace, action and inputs. The key is a stream in the log, so
it holds across restarts and processes.
"""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime

import msgspec
from msgspec import Struct

from countermand.application.changes.planning import (
    Planned,
    check_may_make,
    plan_again,
    plan_anew,
    record_change,
)
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.domain.access.tokens import hash_of
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import REPLAY_WINDOW, Change, KeySpent, key_stream
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import Record, Write
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal, invalid


class Made(Struct, frozen=True):
    """All that an answer is built from. A replay reads the same off the log."""

    change: str | None
    """None if there was nothing to change."""
    at: datetime
    card: Card
    records: Mapping[str, Record]
    """As the change left them, the main one first."""
    replayed: bool = False


async def make(call: Call, action: AnyAction, inputs: Inputs, *, keyed: bool) -> Made:
    """Makes a change at once. Keyed, an identical call within 10 minutes gets the first result."""
    asked = msgspec.json.encode(inputs.model_dump(mode="json"), order="sorted").decode()
    key = _key(call, action.name, asked)

    def replay(transaction: Transaction) -> Made | None:
        match [last.event for last in transaction.latest([key])]:
            case [KeySpent(change)] if first := transaction.load(change, changes.evolve):
                return _replay(call, transaction, first)
        return None

    def anew(transaction: Transaction) -> Made:
        planned = plan_anew(
            transaction, call.lens(transaction.view), lambda r: action.plan(inputs, r)
        )
        if not planned.writes:
            return Made(None, transaction.now, planned.card(), _unchanged(planned))
        applied = record_change(transaction, action.name, planned)
        if keyed:
            transaction.record(key, [KeySpent(planned.reader.change)])
        return Made(planned.reader.change, transaction.now, applied.card, _records(planned.writes))

    return await (_once(call, key, replay, anew) if keyed else call.transact(anew))


async def make_previewed(call: Call, action: AnyAction, token: str, skip: Collection[int]) -> Made:
    """Applies a preview of this one action. Only the identical call may be repeated."""
    token_hash = hash_of(token)
    change_id = changes.change_id(token_hash)
    edits = {"skip": sorted(set(skip))} if skip else {}

    def load(transaction: Transaction) -> tuple[Change, changes.Moment[changes.ChangePreviewed]]:
        found = transaction.load(change_id, changes.evolve)
        change, previewed = changes.preview_of(found, token_hash, call.actor)
        if change.action != action.name:
            raise invalid("preview_token", f"is for {change.action}", "Give it to that tool.")
        return change, previewed

    def replay(transaction: Transaction) -> Made | None:
        change, _ = load(transaction)
        if change.applied is None:
            return None
        if change.applied.event.edits == edits and (made := _replay(call, transaction, change)):
            return made
        raise Refusal(
            Reason.CHANGE_REFUSED,
            f"This token was already used by {change.action} at"
            f" {change.applied.at:%Y-%m-%d %H:%M} UTC, as {change.id}.",
            "Check what that made before previewing again.",
        )

    def anew(transaction: Transaction) -> Made:
        _, previewed = load(transaction)
        changes.check_not_expired(previewed, transaction.now)
        planned = plan_again(call, transaction, change_id, previewed, {}, skip)
        applied = record_change(transaction, action.name, planned, edits=edits)
        records = _records(planned.writes) or _unchanged(planned)
        return Made(change_id, transaction.now, applied.card, records)

    return await _once(call, _key(call, change_id), replay, anew)


async def _once(
    call: Call,
    key: str,
    replay: Callable[[Transaction], Made | None],
    anew: Callable[[Transaction], Made],
) -> Made:
    in_flight = call.engine.in_flight
    if key in in_flight:
        if made := await call.transact(replay):
            return made
        raise Refusal(
            Reason.CHANGE_REFUSED,
            "An identical request is still being carried out.",
            "Check whether it went through before asking again.",
        )
    in_flight.add(key)
    try:
        return await call.transact(lambda transaction: replay(transaction) or anew(transaction))
    finally:
        in_flight.discard(key)


def _replay(call: Call, transaction: Transaction, change: Change) -> Made | None:
    """Nothing, once the change is old or taken back: its answer would no longer be true."""
    applied = change.applied
    if applied is None or not change.is_intact or transaction.now > applied.at + REPLAY_WINDOW:
        return None
    check_may_make(call, change.action, applied.event.versions)
    events = (recorded.event for recorded in transaction.view.log.at(applied.event.versions))
    records = _records([event for event in events if isinstance(event, Write)])
    return Made(change.id, applied.at, applied.event.card, records, replayed=True)


def _key(call: Call, *parts: str) -> str:
    return key_stream(call.authority.workspace.id, call.actor.connection or "", *parts)


def _unchanged(planned: Planned) -> Mapping[str, Record]:
    return planned.reader.load([step.id for step in planned.plan.steps])


def _records(writes: Collection[Write]) -> dict[str, Record]:
    return {write.record.id: write.record for write in writes}
