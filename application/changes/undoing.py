"""Undoing a change."""

from collections.abc import Sequence

from countermand.application.changes.applying import check_may_make, record_writes
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, undone_receipt
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access.needs import Need
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import card_of
from countermand.domain.changes.change import Change, ChangeApplied, ChangeUndone, Moment
from countermand.domain.changes.kinds import CUSTOM_PREFIX
from countermand.domain.changes.records import Write, is_id
from countermand.domain.changes.undo import Blocked, check_may_see, check_undoable, undo_writes
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal

OPERATOR = "the operator"
_FINAL = "An undo cannot itself be undone."


async def undo(call: Call, change_id: str) -> Receipt:
    """Takes back all of a change, or none of it. A repeat is answered with the first receipt."""

    def decide(transaction: Transaction) -> Receipt:
        change, applied = load_applied(call, transaction, change_id)
        check_may_undo(call, change, applied.event)
        if first := change.undone:
            return undone_receipt(change.id, applied.event, first.event, first.at)
        reader = Reader(transaction, call.lens(transaction.view), change.id, transaction.now)
        writes = plan_undo(transaction, reader, applied)
        undone = ChangeUndone(change.action, card_of(writes, reader, irreversible=_FINAL))
        record_writes(transaction, writes)
        transaction.record(change.id, [undone])
        transaction.cost = "undos", 1
        return undone_receipt(change.id, applied.event, undone, transaction.now)

    return await call.transact(decide, turn=change_id)


def load_applied(
    call: Call, transaction: Transaction, change_id: str
) -> tuple[Change, Moment[ChangeApplied]]:
    change = transaction.load(change_id, changes.evolve) if is_id(change_id) else None
    if change is None or change.applied is None:
        raise changes.unknown_change()
    if (change.author.workspace, change.author.connector) != (
        call.actor.workspace,
        call.actor.connector,
    ):
        raise changes.unknown_change()
    return change, change.applied


def check_may_undo(call: Call, change: Change, applied: ChangeApplied) -> None:
    check_may_make(call, change.action, applied.versions)
    if change.author.user != call.actor.user and not call.authority.allows(Need(admin=True)):
        raise Refusal(
            Reason.PERMISSION_DENIED,
            "Only the person who made a change, or an admin, can undo it.",
            "Ask one of them, or preview a new change.",
        )


def plan_undo(
    transaction: Transaction, reader: Reader, applied: Moment[ChangeApplied]
) -> Sequence[Write]:
    check_undoable(applied, transaction.now)
    events = (recorded.event for recorded in transaction.view.log.at(applied.event.versions))
    try:
        writes = undo_writes([e for e in events if isinstance(e, Write)], reader, transaction.now)
    except Blocked as blocked:
        raise _explain(blocked, transaction.view, reader) from blocked
    check_may_see(writes, reader)
    return writes


def name_of(actor: Actor, view: View) -> str:
    return view.access.users([actor.user])[actor.user].name if actor.user else OPERATOR


def _explain(blocked: Blocked, view: View, reader: Reader) -> Refusal:
    """Names what changed and who changed it."""
    if blocked.by:
        culprit = next(
            r for r in view.log.history(blocked.by) if isinstance(r.event, ChangeApplied)
        )
    else:
        (culprit,) = view.log.latest([blocked.record_id])
    record = reader.load([blocked.record_id]).get(blocked.record_id)
    named = f'"{record.name}"' if record and reader.can_see(record) else blocked.record_id
    fields = ", ".join(field.removeprefix(CUSTOM_PREFIX) for field in blocked.fields)
    return Refusal(
        Reason.CHANGE_REFUSED,
        f"Nothing was undone, because {blocked.record_id} {blocked.what} afterwards.",
        f"Undo {blocked.by} first, or preview a new change."
        if blocked.by
        else "Preview a new change.",
        detail=f"{named} {blocked.what}{f' ({fields})' if fields else ''}"
        f" by {name_of(culprit.actor, view)} through {culprit.actor.app},"
        f" at {culprit.at:%Y-%m-%d %H:%M} UTC.",
    )
