"""Turns a plan into record events, and holds it to the rules that every change must keep."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from countermand.domain.changes.plans import Create, Edit, Plan, Records, Remove
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Values,
    Write,
    transitions,
)
from countermand.domain.refusals import Reason, Refusal, invalid, not_found

# Small enough that any one record fits in an answer.
MAX_RECORD_BYTES = 60_000
MAX_FIELDS_PER_RECORD = 250


def writes_of(plan: Plan, change: str, records: Records, now: datetime) -> list[Write]:
    """The events that carry out the plan. A field that already has its new value is left out."""
    writes: list[Write] = []
    for step in plan.steps:
        match step:
            case Create():
                values = {name: value for name, value in step.values.items() if value is not None}
                record = Record(step.id, records.workspace, 1, values, change, now, now)
                writes.append(RecordCreated(change, record))
            case Edit(record=record):
                changed = {
                    name: new for name, new in step.values.items() if record.get(name) != new
                }
                if changed:
                    writers = dict.fromkeys(changed, change)
                    writes.append(edited(record, changed, writers, change, now))
            case Remove():
                writes.append(RecordRemoved(change, next_version(step.record, now)))
    _check(writes, records)
    return writes


def next_version(record: Record, now: datetime) -> Record:
    return replace(record, version=record.version + 1, updated_at=now)


def edited(
    record: Record, values: Values, writers: Mapping[str, str], change: str, now: datetime
) -> RecordEdited:
    """Writes `values`, and leaves `writers` standing on those fields."""
    others = {name: writer for name, writer in record.writers.items() if name not in values}
    merged = {**record.values, **values}
    after = replace(
        next_version(record, now),
        values={name: value for name, value in merged.items() if value is not None},
        writers={**others, **writers},
    )
    return RecordEdited(
        change,
        after,
        before={name: record.get(name) for name in values},
        displaced={name: writer for name, writer in record.writers.items() if name in values},
    )


def fingerprint(writes: Sequence[Write]) -> str:
    """Equal for two plannings exactly when they write the same values over the same versions."""
    essence = [(w.topic, w.record.id, w.record.version, w.record.values) for w in writes]
    return hashlib.sha256(msgspec.json.encode(essence, order="sorted")).hexdigest()


def missing_target(writes: Sequence[Write], records: Records) -> str | None:
    """The id of a record that these writes would refer to, but that would not be there."""
    created = {write.record.id for write in writes if isinstance(write, RecordCreated)}
    wanted = {
        target
        for write in writes
        if not isinstance(write, RecordRemoved)
        for field in records.kinds[write.record.kind].references
        if isinstance(write, RecordCreated) or field.name in write.before
        if (target := write.record.get(field.name))
    } - created
    there = records.load(wanted).keys() - _removed(writes)
    return min(wanted - there, default=None)


def stranded_referrer(writes: Sequence[Write], records: Records) -> tuple[Record, str] | None:
    """A record that would be left referring to one these writes remove, and the field."""
    removed = _removed(writes)
    if not removed:
        return None
    rewritten = {write.record.id: write.record for write in writes}
    for referrer in records.referrers(removed):
        if referrer.id not in removed:
            after = rewritten.get(referrer.id, referrer)
            for field in records.kinds[referrer.kind].references:
                if after.get(field.name) in removed:
                    return referrer, field.name
    return None


def _removed(writes: Sequence[Write]) -> set[str]:
    return {write.record.id for write in writes if isinstance(write, RecordRemoved)}


def _check(writes: Sequence[Write], records: Records) -> None:
    if len({write.record.id for write in writes}) < len(writes):
        raise ValueError("A plan may have only one step for each record.")
    for write in writes:
        if not isinstance(write, RecordRemoved):
            _check_values(write, records)
    if target := missing_target(writes, records):
        raise not_found(target.partition(":")[0])
    if stranded := stranded_referrer(writes, records):
        raise Refusal(
            Reason.CHANGE_REFUSED,
            f"It cannot be removed while a {stranded[0].kind} refers to it.",
            "Change or remove what refers to it first.",
        )


def _check_values(write: Write, records: Records) -> None:
    record = write.record
    touched = transitions(write) if isinstance(write, RecordEdited) else None
    for field in records.kinds[record.kind].fields:
        is_missing = field.required and field.name not in record.values
        if is_missing and (touched is None or field.name in touched):
            raise invalid(field.name, f"every {record.kind} needs one")
    if len(record.values) > MAX_FIELDS_PER_RECORD:
        raise invalid(record.kind, f"a record holds at most {MAX_FIELDS_PER_RECORD} fields")
    if len(msgspec.json.encode(record.values)) > MAX_RECORD_BYTES:
        raise invalid(record.kind, f"a record holds at most {MAX_RECORD_BYTES:,} bytes")
