"""Undoing a change."""

from collections.abc import Sequence

from countermand.application.changes.culprits import Culprits
from countermand.application.changes.planning import check_may_make, record_writes
from countermand.application.changes.reader import Reader
from countermand.application.changes.receipts import Receipt, undone_receipt
from countermand.application.changes.standing import standing_writes
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.domain.access.needs import Need
from countermand.domain.changes import change as changes
from countermand.domain.changes.card_making import card_of
from countermand.domain.changes.change import (
    Change,
    ChangeApplied,
    ChangeReinstated,
    ChangeRewound,
    ChangeUndone,
    is_change_id,
)
from countermand.domain.changes.records import Write
from countermand.domain.changes.undo import Blocked, check_undoable, undo_writes
from countermand.domain.refusals import Reason, Refusal, refused

STILL_RUNNING = "The change is still being applied."
_FINAL = "An undo cannot itself be undone."
_EMAILS_STAY = "Emails that have gone out stay sent."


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
        writes = plan_undo(call, transaction, reader, change)
        final = f"{_FINAL} {_EMAILS_STAY}" if applied.event.emailed else _FINAL
        versions = {write.record.id: write.record.version for write in writes}
        undone = ChangeUndone(change.action, card_of(writes, reader, irreversible=final), versions)
        record_writes(transaction, writes)
        transaction.record(change.id, [undone])
        for rewound in applied.event.rewound:
            transaction.record(rewound, [ChangeReinstated()])
        transaction.cost = "undos", 1
        return undone_receipt(change.id, applied.event, undone, transaction.now)

    return await call.transact(decide, turn=change_id)


def load_change(call: Call, transaction: Transaction, change_id: str) -> Change:
    """One of this workspace's and connector's that got further than a preview."""
    change = transaction.load(change_id, changes.evolve) if is_change_id(change_id) else None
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
    call: Call, transaction: Transaction, reader: Reader, change: Change
) -> Sequence[Write]:
    """Of a change that was rewound in part, it takes back the rest."""
    assert change.applied is not None
    if change.rewound and change.is_taken_back:
        rewind = change.rewound.event.by
        raise refused(f"It was already taken back, by the rewind {rewind}.", "Nothing is needed.")
    check_undoable(change.applied, transaction.now)
    rewound = change.applied.event.rewound
    _check_can_reinstate(call, transaction, change.id, rewound)
    try:
        return undo_writes(standing_writes(transaction, reader, change), reader, transaction.now)
    except Blocked as blocked:
        culprits = Culprits(transaction.view, reader)
        raise culprits.refusal(blocked, of_a_rewind=bool(rewound)) from blocked


def _check_can_reinstate(
    call: Call, transaction: Transaction, rewind: str, rewound: Sequence[str]
) -> None:
    """Undoing a rewind makes its changes again, so each must be as it left them, and allowed."""
    for last in transaction.latest(rewound) if rewound else ():
        if isinstance(last.event, ChangeRewound) and last.event.by == rewind:
            check_may_make(call, last.event.action, ())
            continue
        change = transaction.load(last.stream, changes.evolve)
        assert change is not None
        check_may_make(call, change.action, ())
        later = change.rewound.event.by if change.rewound else rewind
        if change.undone or later != rewind:
            raise refused(
                f"Nothing was undone, because more of {change.id} was taken back afterwards.",
                "Preview a new change." if change.undone else f"Undo {later} first.",
            )
