"""What of an applied change still stands, once rewinds have had their part."""

from collections.abc import Sequence

from msgspec.structs import replace

from countermand.application.engine import Transaction
from countermand.domain.changes import change as changes
from countermand.domain.changes.change import Change, ChangeApplied
from countermand.domain.changes.records import RecordEdited, RecordRemoved, Write
from countermand.domain.changes.undo import only
from countermand.domain.events import Recorded


def as_they_stand(transaction: Transaction, applies: Sequence[Recorded]) -> list[Change]:
    """Where nothing followed an apply, its preview is left unread: it may hold a whole file."""
    lasts = {last.stream: last for last in transaction.latest([each.stream for each in applies])}
    folded = (
        changes.evolve(None, each)
        if isinstance(lasts[each.stream].event, ChangeApplied)
        else transaction.load(each.stream, changes.evolve)
        for each in applies
    )
    return [change for change in folded if change]


def standing_writes(transaction: Transaction, change: Change) -> Sequence[Write]:
    assert change.applied is not None
    versions = change.applied.event.versions
    if change.rewound:
        left = change.rewound.event.left
        versions = {id_: version for id_, version in versions.items() if id_ in left}
    writes = [r.event for r in transaction.view.log.at(versions) if isinstance(r.event, Write)]
    if change.rewound:
        writes = [only(w, left[w.record.id]) if isinstance(w, RecordEdited) else w for w in writes]
    # A rewind and its undo may have brought a removed record back and removed it again.
    removed = [write.record.id for write in writes if isinstance(write, RecordRemoved)]
    moved_on = (
        {last.stream: last.version for last in transaction.latest(removed)} if removed else {}
    )
    return [
        replace(write, record=replace(write.record, version=moved_on[write.record.id]))
        if write.record.id in moved_on
        else write
        for write in writes
    ]
