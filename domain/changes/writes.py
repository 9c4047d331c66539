"""Turns a plan into record events."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import cast

import msgspec
from msgspec.structs import replace

from countermand.domain.changes.plans import Create, Edit, Plan, Records, Remove
from countermand.domain.changes.records import (
    Mark,
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Values,
    Write,
    kind_of,
)
from countermand.domain.changes.rules import check_writes


def writes_of(plan: Plan, change: str, records: Records, now: datetime) -> list[Write]:
    """The events that carry out the plan. A field that already has its new value is left out."""
    writes: list[Write] = []
    for step in plan.steps:
        match step:
            case Create():
                values = _filled(step.values)
                shape = records.kinds[kind_of(step.id)].shape
                record = Record(
                    step.id, records.workspace, 1, values, change, now, now, shape=shape
                )
                writes.append(RecordCreated(change, record))
            case Edit() if edit := _edit(step, change, now):
                if guard := records.kinds[step.record.kind].guard:
                    guard(step.record, edit.before)
                writes.append(edit)
            case Remove():
                writes.append(RecordRemoved(change, next_version(step.record, now)))
    check_writes(writes, records)
    return writes


def next_version(record: Record, now: datetime) -> Record:
    return replace(record, version=record.version + 1, updated_at=now)


def edited(
    record: Record, values: Values, marks: Mapping[str, Mark], change: str, now: datetime
) -> RecordEdited:
    """Writes `values`, and leaves `marks` on those fields."""
    after = replace(
        next_version(record, now),
        values={name: value for name, value in {**record.values, **values}.items() if value},
        marks={name: mark for name, mark in {**record.marks, **marks}.items() if mark != Mark()},
    )
    return RecordEdited(
        change,
        after,
        before={name: record.get(name) for name in values},
        displaced={name: record.marks[name] for name in values if name in record.marks},
    )


def plus(stored: str | None, amount: Decimal) -> str:
    return f"{(Decimal(stored or 0) + amount).normalize() + 0:f}"


def fingerprint(writes: Sequence[Write]) -> str:
    """Equal for two plannings exactly when they write the same values over the same versions."""
    digest = hashlib.sha256()
    for write in writes:  # One at a time, so that a large change is not copied.
        essence = write.topic, write.record.id, write.record.version, write.record.values
        digest.update(msgspec.json.encode(essence, order="sorted"))
    return digest.hexdigest()


def _filled(values: Values) -> dict[str, str]:
    """A plan's own dict where that will do, which spares a large import a second copy."""
    if isinstance(values, dict) and all(values.values()):
        return cast(dict[str, str], values)
    return {name: value for name, value in values.items() if value}


def _edit(step: Edit, change: str, now: datetime) -> RecordEdited | None:
    record = step.record
    values = {n: new for n, new in step.values.items() if step.insists or record.get(n) != new}
    marks = dict.fromkeys(values, Mark(change))
    for name, amount in step.adds.items():
        values[name] = plus(record.get(name), amount)
        marks[name] = record.mark(name).with_additions(1)
    if not values:
        return None
    edit = edited(record, values, marks, change, now)
    return replace(edit, added={name: plus(None, amount) for name, amount in step.adds.items()})
