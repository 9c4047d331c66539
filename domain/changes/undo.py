"""Undo, derived from a change's own writes. No action has undo code."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.changes.change import UNDO_WINDOW, ChangeApplied, Moment
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.customs import CUSTOM_FIELD, definitions, fits, misfits
from countermand.domain.changes.kinds import custom_field
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import (
    Mark,
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Write,
)
from countermand.domain.changes.rules import missing_targets, stranded_referrers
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


class Obstacle(Struct, frozen=True):
    record_id: str
    """The record whose write has to stay."""
    cause: Blocked | Refusal
    fields: Sequence[str] = ()
    """Given if the write's other fields could go back without these."""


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
    """The writes that take back all of a change. Raises the first cause for any part to stay."""
    undoing, obstacles = attempt_undo(writes, records, now)
    if first := next(obstacles, None):
        raise first.cause
    return undoing


def attempt_undo(
    writes: Sequence[Write], records: Records, now: datetime
) -> tuple[list[Write], Iterator[Obstacle]]:
    """The writes that would take these back, which are good only if there is no obstacle."""
    current = records.load([write.record.id for write in writes])
    undoing, obstacles = [], []
    for write in writes:
        try:
            if write.record.kind == CUSTOM_FIELD.name:
                records.check_access(records.kinds[write.record.values["applies_to"]])
            undoing.append(_inverse(write, current.get(write.record.id), now))
        except Blocked as blocked:
            obstacles.append(Obstacle(write.record.id, blocked, blocked.fields))
        except Refusal as refusal:
            obstacles.append(Obstacle(write.record.id, refusal))
    if obstacles:
        return undoing, iter(obstacles)
    checks = _broken_links, _inconsistent, _old_values_unfit, _old_types_unfit, _out_of_sight
    return undoing, (obstacle for check in checks for obstacle in check(undoing, records))


def only(write: RecordEdited, fields: Collection[str]) -> RecordEdited:
    """The edit, as if it had written just these of its fields."""
    return replace(
        write,
        before={name: value for name, value in write.before.items() if name in fields},
        added={name: amount for name, amount in write.added.items() if name in fields},
    )


def _inverse(write: Write, record: Record | None, now: datetime) -> Write:
    if isinstance(write, RecordRemoved):
        return RecordCreated(write.change, next_version(write.record, now))
    if record is None:
        raise Blocked(write.record.id, "was removed")
    if isinstance(write, RecordCreated):
        marked = record.marks | write.record.marks
        _check_none([n for n in marked if record.mark(n) != write.record.mark(n)], record)
        return RecordRemoved(write.change, next_version(record, now))
    _check_none([name for name in write.before if not _stands(write, name, record)], record)
    values = dict(write.before)
    marks = {name: write.displaced.get(name, Mark()) for name in values}
    for name, amount in write.added.items():
        values[name] = total = plus(record.get(name), -Decimal(amount))
        if abs(Decimal(total)) >= NUMBER_CEILING:
            raise Blocked(record.id, "was changed", fields=[name])
        counted = write.record.mark(name).additions - marks[name].additions
        marks[name] = record.mark(name).with_additions(-counted)
    return replace(edited(record, values, marks, write.change, now), undoes=True)


def _stands(write: RecordEdited, field: str, record: Record) -> bool:
    """An addition stands until the field is next set; a setting, until any other write."""
    left, mark = write.record.mark(field), record.mark(field)
    if field in write.added:
        return mark.writer == left.writer
    # Only a rewind leaves a mark that counts additions, and others could make up the same count.
    return mark == left and (not left.additions or record.get(field) == write.record.get(field))


def _check_none(changed_since: Sequence[str], record: Record) -> None:
    if changed_since:
        mark = record.mark(changed_since[0])
        fields = [name for name in changed_since if record.mark(name) == mark]
        by = None if mark.additions else mark.writer
        raise Blocked(record.id, "was changed", by=by, fields=fields)


def _broken_links(undoing: Sequence[Write], records: Records) -> Iterator[Obstacle]:
    for referrer, field, target in stranded_referrers(undoing, records):
        by = referrer.mark(field).writer or referrer.created_by
        yield Obstacle(target, Blocked(referrer.id, f"was made to refer to {target}", by=by))
    for referrer, field, target in missing_targets(undoing, records):
        yield Obstacle(referrer.id, Blocked(target, "was removed"), [field])


def _inconsistent(undoing: Sequence[Write], records: Records) -> Iterator[Obstacle]:
    """Old values in some fields may not go with later ones in others."""
    for edit in _edits(undoing):
        record, kind = edit.record, records.kinds[edit.record.kind]
        try:
            if kind.guard:
                kind.guard(record, edit.before)
        except Refusal as refusal:
            yield Obstacle(record.id, refusal)
        try:
            if kind.check:
                kind.check(record)
        except Refusal:
            yield Obstacle(record.id, Blocked(record.id, "was changed to fit the new values"))


def _old_values_unfit(undoing: Sequence[Write], records: Records) -> Iterator[Obstacle]:
    """A custom field may have been given a type since."""
    for record, field, typed in misfits(undoing, records):
        by = typed.mark("options").writer or typed.mark("type").writer or typed.created_by
        yield Obstacle(record.id, Blocked(typed.id, "was given a stricter type", by=by), [field])


def _old_types_unfit(undoing: Sequence[Write], records: Records) -> Iterator[Obstacle]:
    """A definition that comes back must be its field's only one, and fit the values given since."""
    undone = {write.record.id for write in undoing}
    restored = (write.record for write in undoing if not isinstance(write, RecordRemoved))
    for typed in (record for record in restored if record.kind == CUSTOM_FIELD.name):
        kind, field = records.kinds[typed.values["applies_to"]], custom_field(typed.name)
        rival = definitions(kind, records).get(field)
        if rival and rival.id not in undone:
            yield Obstacle(typed.id, Blocked(rival.id, "was defined anew", by=rival.created_by))
        for holder in records.matching(kind, [Condition(field, "not_empty")], archived=True):
            if holder.id not in undone and (value := holder.get(field)) and not fits(value, typed):
                by = holder.mark(field).writer or holder.created_by
                blocked = Blocked(holder.id, "was given a value of another type", by=by)
                yield Obstacle(typed.id, blocked)


def _out_of_sight(undoing: Sequence[Write], records: Records) -> Iterator[Obstacle]:
    """People may take back their own handover of a record, but not edit one taken from them."""
    edited_to = [edit.record for edit in _edits(undoing)]
    current = records.load([after.id for after in edited_to])
    for after in edited_to:
        if not (records.can_see(current[after.id]) or records.can_see(after)):
            yield Obstacle(after.id, not_found(after.kind, "Ask an admin to undo this change."))


def _edits(writes: Sequence[Write]) -> Iterator[RecordEdited]:
    return (write for write in writes if isinstance(write, RecordEdited))
