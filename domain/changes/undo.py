"""Undo, derived from a change's own writes. No action has undo code."""

from collections.abc import Sequence
from datetime import datetime

from countermand.domain.changes.change import UNDO_WINDOW, ChangeApplied, Moment
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Write,
)
from countermand.domain.changes.writes import (
    edited,
    missing_target,
    next_version,
    stranded_referrer,
)
from countermand.domain.refusals import Reason, Refusal, not_found


class Blocked(Exception):
    """Something that happened after a change stands in the way of undoing it."""

    def __init__(
        self, record_id: str, what: str, *, by: str | None = None, fields: Sequence[str] = ()
    ) -> None:
        self.record_id = record_id
        self.what = what
        self.by = by
        """The change that did it, or None if that is the record's last."""
        self.fields = fields


def check_undoable(applied: Moment[ChangeApplied], now: datetime) -> None:
    if not applied.event.versions:
        why = "It changed nothing, so there is nothing to undo."
    elif not applied.event.card.undoable:
        why = "This change cannot be undone, as its card said."
    elif now > applied.at + UNDO_WINDOW:
        why = "The change is more than 7 days old, so it can no longer be undone."
    else:
        return
    raise Refusal(Reason.CHANGE_REFUSED, why, "Preview a new change instead.")


def undo_writes(writes: Sequence[Write], records: Records, now: datetime) -> list[Write]:
    """The writes that take back all of a change. Raises Blocked if any part has to stay."""
    current = records.load([write.record.id for write in writes])
    undoing = [_inverse(write, current.get(write.record.id), now) for write in writes]
    if stranded := stranded_referrer(undoing, records):
        referrer, field = stranded
        raise Blocked(
            referrer.id,
            f"was made to refer to {referrer.values[field]}",
            by=referrer.writers.get(field, referrer.created_by),
        )
    if target := missing_target(undoing, records):
        raise Blocked(target, "was removed")
    return undoing


def check_may_see(undoing: Sequence[Write], records: Records) -> None:
    """People may take back their own handover of a record, but not edit one taken from them."""
    edits = [write.record for write in undoing if isinstance(write, RecordEdited)]
    current = records.load([after.id for after in edits])
    for after in edits:
        if not (records.can_see(current[after.id]) or records.can_see(after)):
            raise not_found(after.kind, "Ask an admin to undo this change.")


def _inverse(write: Write, record: Record | None, now: datetime) -> Write:
    if isinstance(write, RecordRemoved):
        return RecordCreated(write.change, next_version(write.record, now))
    if record is None:
        raise Blocked(write.record.id, "was removed")
    if isinstance(write, RecordEdited):
        overwritten = [name for name in write.before if record.writers.get(name) != write.change]
        _check_none(overwritten, record)
        return edited(record, write.before, write.displaced, write.change, now)
    _check_none(list(record.writers), record)
    return RecordRemoved(write.change, next_version(record, now))


def _check_none(changed_since: Sequence[str], record: Record) -> None:
    if changed_since:
        by = record.writers.get(changed_since[0])
        fields = [name for name in changed_since if record.writers.get(name) == by]
        raise Blocked(record.id, "was changed", by=by, fields=fields)
