"""What of an applied change still stands, once rewinds have had their part."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.changes import change as changes
from countermand.domain.changes.change import Change, ChangeApplied
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import RecordEdited, RecordRemoved, Write
from countermand.domain.changes.undo import only
from countermand.domain.events import Recorded

WRITES_PER_READ = 2_000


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


def standing_versions(change: Change) -> Mapping[str, int]:
    """The version that it wrote of each record on which it stands."""
    assert change.applied is not None
    versions = change.applied.event.versions
    return {id_: version for id_, version in versions.items() if change.stands_on(id_)}


def standing_writes(transaction: Transaction, records: Records, change: Change) -> Sequence[Write]:
    writes = list(_logged(standing_versions(change), transaction.view, records))
    if change.rewound:
        left = change.rewound.event.left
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


def _logged(versions: Mapping[str, int], view: View, records: Records) -> Iterator[Write]:
    """Where a record is as its write left it the two share one copy, to spare memory."""
    unread = iter(versions.items())
    while some := dict(islice(unread, WRITES_PER_READ)):
        current = records.load(some)
        for recorded in view.log.at(some):
            if isinstance(write := recorded.event, Write):
                record = current.get(recorded.stream)
                is_last = record and record.version == recorded.version
                yield replace(write, record=record) if is_last else write
