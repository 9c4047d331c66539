"""Undo, derived from a change's own writes. No action has undo code."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from msgspec.structs import replace

from countermand.domain.changes.change import UNDO_WINDOW, ChangeApplied, Moment
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.customs import CUSTOM_FIELD, definitions, fits
from countermand.domain.changes.kinds import custom_field
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import (
    Mark,
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Write,
    transitions,
)
from countermand.domain.changes.rules import missing_target, stranded_referrer
from countermand.domain.changes.writes import edited, next_version, plus
from countermand.domain.inputs import NUMBER_CEILING
from countermand.domain.refusals import Reason, Refusal, not_found


class Blocked(Exception):
    """Something that happened after a change stands in the way of undoing it."""

    def __init__(
        self, record_id: str, what: str, *, by: str | None = None, fields: Sequence[str] = ()
    ) -> None:
        self.record_id = record_id
        self.what = what
        self.by = by
        """The change that did it, where the record itself says."""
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
        referrer, field, target = stranded
        raise Blocked(
            referrer.id,
            f"was made to refer to {target}",
            by=referrer.mark(field).writer or referrer.created_by,
        )
    if missing := missing_target(undoing, records):
        raise Blocked(missing, "was removed")
    for write in undoing:
        _check_consistent(write, records)
    _check_old_values_fit(undoing, records)
    _check_old_types_fit(undoing, records)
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
    if isinstance(write, RecordCreated):
        _check_none(list(record.marks), record)
        return RecordRemoved(write.change, next_version(record, now))
    _check_none([name for name in write.before if not _stands(write, name, record)], record)
    values = dict(write.before)
    marks = {name: write.displaced.get(name, Mark()) for name in values}
    for name, amount in write.added.items():
        values[name] = total = plus(record.get(name), -Decimal(amount))
        if abs(Decimal(total)) >= NUMBER_CEILING:
            raise Blocked(record.id, "was changed", fields=[name])
        marks[name] = record.mark(name).with_additions(-1)
    return replace(edited(record, values, marks, write.change, now), undoes=True)


def _stands(write: RecordEdited, field: str, record: Record) -> bool:
    """An addition stands until the field is next set; a setting, until any other write."""
    if field in write.added:
        return record.mark(field).writer == write.record.mark(field).writer
    return record.mark(field) == Mark(write.change)


def _check_none(changed_since: Sequence[str], record: Record) -> None:
    if changed_since:
        mark = record.mark(changed_since[0])
        fields = [name for name in changed_since if record.mark(name) == mark]
        by = None if mark.additions else mark.writer
        raise Blocked(record.id, "was changed", by=by, fields=fields)


def _check_old_values_fit(undoing: Sequence[Write], records: Records) -> None:
    """A custom field may have been given a type since. One undone with its values is no bar."""
    undone = {write.record.id for write in undoing}
    kinds = (records.kinds[name] for name in {write.record.kind for write in undoing})
    types = {kind.name: definitions(kind, records) for kind in kinds if kind.has_custom_fields}
    for write in undoing:
        if not (defined := types.get(write.record.kind)):
            continue
        for field, (_, value) in transitions(write).items():
            typed = defined.get(field)
            if value and typed and typed.id not in undone and not fits(value, typed):
                by = typed.mark("options").writer or typed.mark("type").writer or typed.created_by
                raise Blocked(typed.id, "was given a stricter type", by=by)


def _check_old_types_fit(undoing: Sequence[Write], records: Records) -> None:
    undone = {write.record.id for write in undoing}
    for write in undoing:
        typed = write.record
        if typed.kind != CUSTOM_FIELD.name or not isinstance(write, RecordEdited):
            continue
        kind, field = records.kinds[typed.values["applies_to"]], custom_field(typed.name)
        for holder in records.matching(kind, [Condition(field, "not_empty")], archived=True):
            if holder.id not in undone and not fits(holder.values[field], typed):
                by = holder.mark(field).writer or holder.created_by
                raise Blocked(holder.id, "was given a value of another type", by=by)


def _check_consistent(undoing: Write, records: Records) -> None:
    """Old values in some fields may not go with later ones in others."""
    if not isinstance(undoing, RecordEdited):
        return
    kind = records.kinds[undoing.record.kind]
    if kind.guard:
        kind.guard(undoing.record, undoing.before)
    if kind.check:
        try:
            kind.check(undoing.record)
        except Refusal as refusal:
            raise Blocked(undoing.record.id, "was changed to fit the new values") from refusal
