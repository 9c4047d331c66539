"""Undoing a change."""

from collections.abc import Sequence

from countermand.application.changes.blame import blame
from countermand.application.changes.planning import check_may_make, record_writes
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, undone_receipt
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access.needs import Need
from countermand.domain.changes import change as changes
from countermand.domain.changes.cards import card_of
from countermand.domain.changes.change import (
    Change,
    ChangeApplied,
    ChangeQueued,
    ChangeUndone,
    Moment,
)
from countermand.domain.changes.records import RecordEdited, RecordRemoved, Write, is_id
from countermand.domain.changes.undo import Blocked, check_may_see, check_undoable, undo_writes
from countermand.domain.events import Recorded
from countermand.domain.refusals import Reason, Refusal, refused

STILL_RUNNING = "The change is still being applied."
_FINAL = "An undo cannot itself be undone."


async def undo(call: Call, change_id: str) -> Receipt:
    """Takes back all of a change, or none of it. A repeat is answered with the first receipt."""

    def decide(transaction: Transaction) -> Receipt:
        change = load_change(call, transaction, change_id)
        if (applied := change.applied) is None:
            raise refused(STILL_RUNNING, "Fetch it until it has finished, then undo it.")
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


def load_change(call: Call, transaction: Transaction, change_id: str) -> Change:
    """One of this workspace's and connector's that got further than a preview."""
    change = transaction.load(change_id, changes.evolve) if is_id(change_id) else None
    if change is None or not (change.applied or change.queued):
        raise changes.unknown_change()
    author, actor = change.author, call.actor
    if (author.workspace, author.connector) != (actor.workspace, actor.connector):
        raise changes.unknown_change()
    return change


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


def _explain(blocked: Blocked, view: View, reader: Reader) -> Refusal:
    culprit = _culprit(blocked, view)
    change = culprit.event.change if isinstance(culprit.event, Write) else culprit.stream
    # A record that went with the undo of its creation cannot come back.
    can_return = (
        isinstance(last := culprit.event, RecordRemoved) and last.record.created_by != change
    )
    return Refusal(
        Reason.CHANGE_REFUSED,
        f"Nothing was undone, because {blocked.record_id} {blocked.what} afterwards.",
        f"Undo {change} first, or preview a new change."
        if blocked.by or blocked.fields or can_return
        else "Preview a new change.",
        detail=blame(blocked.record_id, blocked.what, blocked.fields, culprit, view, reader),
    )


def _culprit(blocked: Blocked, view: View) -> Recorded:
    if blocked.by:
        # A change that is committed in parts has written before it counts as applied.
        made = (ChangeQueued, ChangeApplied)
        return next(r for r in view.log.history(blocked.by) if isinstance(r.event, made))
    (last,) = view.log.latest([blocked.record_id])
    if not blocked.fields:
        return last
    # The field was added to, which its mark counts but does not name.
    undone: set[str] = set()
    for version in range(last.version, 1, -1):
        (recorded,) = view.log.at({blocked.record_id: version})
        if isinstance(edit := recorded.event, RecordEdited) and blocked.fields[0] in edit.before:
            if not (edit.undoes or edit.change in undone):
                return recorded
            undone.add(edit.change)
    return last
