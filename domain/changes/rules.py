"""The rules that every set of writes must keep, whether it makes a change or undoes one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

import msgspec

from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Values,
    Write,
    kind_of,
)
from countermand.domain.inputs import NUMBER_CEILING
from countermand.domain.refusals import Reason, Refusal, invalid, not_found
from countermand.domain.text import counted

# Small enough that any one record fits in an answer.
MAX_RECORD_BYTES = 60_000
MAX_FIELDS_PER_RECORD = 250


def missing_targets(writes: Sequence[Write], records: Records) -> list[tuple[Record, str, str]]:
    """Each written record that would refer to one that is not there; its field; that one."""
    created = {write.record.id for write in writes if isinstance(write, RecordCreated)}
    links = [
        (write.record, field.name, target)
        for write in writes
        if not isinstance(write, RecordRemoved)
        for field in records.kinds[write.record.kind].references
        if isinstance(write, RecordCreated) or field.name in write.before
        for target in field.targets(write.record.get(field.name))
        if target not in created
    ]
    there = records.load({target for _, _, target in links}).keys() - _removed(writes)
    return [link for link in links if link[2] not in there]


def missing_target(writes: Sequence[Write], records: Records) -> str | None:
    return min((target for _, _, target in missing_targets(writes, records)), default=None)


def stranded_referrers(
    writes: Sequence[Write], records: Records
) -> Iterator[tuple[Record, str, str]]:
    """Each record that would be left referring to one these writes remove; its field; that one."""
    removed = _removed(writes)
    if not removed:
        return
    rewritten = {write.record.id: write.record for write in writes}
    for referrer in records.referrers(removed):
        if referrer.id not in removed:
            after = rewritten.get(referrer.id, referrer)
            for field in records.kinds[referrer.kind].references:
                for target in removed.intersection(field.targets(after.get(field.name))):
                    yield referrer, field.name, target


def _removed(writes: Sequence[Write]) -> set[str]:
    return {write.record.id for write in writes if isinstance(write, RecordRemoved)}


def check_writes(writes: Sequence[Write], records: Records) -> None:
    if len({write.record.id for write in writes}) < len(writes):
        raise ValueError("A plan may have only one step for each record.")
    for write in writes:
        if not isinstance(write, RecordRemoved):
            _check_values(write, records)
    _check_plan_limits(writes, records)
    if target := missing_target(writes, records):
        raise not_found(kind_of(target))
    if stranded := next(stranded_referrers(writes, records), None):
        raise Refusal(
            Reason.CHANGE_REFUSED,
            f"It cannot be removed while {stranded[0].id} refers to it.",
            "Change or remove what refers to it first.",
        )


def _check_plan_limits(writes: Sequence[Write], records: Records) -> None:
    created = Counter(write.record.kind for write in writes if isinstance(write, RecordCreated))
    for name, count in created.items():
        kind = records.kinds[name]
        if kind.allowed and count + len(records.every(kind)) > (
            most := kind.allowed[records.plan_name]
        ):
            allowance = counted(most, kind.noun, kind.plural)
            raise Refusal(
                Reason.PLAN_LIMIT,
                f"The workspace's plan allows {allowance}.",
                "Use those that there are, or ask for a larger plan.",
            )


def _check_values(write: Write, records: Records) -> None:
    record, kind = write.record, records.kinds[write.record.kind]
    touched = write.before if isinstance(write, RecordEdited) else kind.declared
    for name in kind.required_fields:
        if name in touched and name not in record.values:
            raise invalid(kind.field(name).public_name, f"every {kind.name} needs one")
    for name in write.added if isinstance(write, RecordEdited) else ():
        if abs(Decimal(record.values[name])) >= NUMBER_CEILING:
            raise invalid(name, f"the total would reach {NUMBER_CEILING:,}")
    if kind.check:
        kind.check(record)
    if problem := why_too_large(record.values):
        raise invalid(record.kind, problem)


def why_too_large(values: Values) -> str | None:
    if len(values) > MAX_FIELDS_PER_RECORD:
        return f"a record holds at most {MAX_FIELDS_PER_RECORD} fields"
    if len(msgspec.json.encode(values)) > MAX_RECORD_BYTES:
        return f"a record holds at most {MAX_RECORD_BYTES:,} bytes"
    return None
