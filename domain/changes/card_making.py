"""Making the card of a set of writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from countermand.domain.changes.cards import (
    MAX_RECORDS_SHOWN,
    Card,
    Count,
    FieldChange,
    Item,
    Operation,
    RecordChange,
    within_budget,
)
from countermand.domain.changes.conditions import Tally, combined
from countermand.domain.changes.fields import Linked
from countermand.domain.changes.kinds import CUSTOM_PREFIX, TAG_PREFIX, Kind, Kinds
from countermand.domain.changes.money import Money
from countermand.domain.changes.plans import Notice, Records
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Write,
    differences,
)
from countermand.domain.text import counted, fence

SAMPLES_PER_GROUP = 3
MAX_SAMPLE_BYTES = 20_000
_OPERATIONS: dict[type[Write], Operation] = {
    RecordCreated: "create",
    RecordEdited: "edit",
    RecordRemoved: "remove",
}


def card_of(
    writes: Sequence[Write],
    records: Records,
    notes: Sequence[str] = (),
    irreversible: str | None = None,
    items: Sequence[Item] = (),
) -> Card:
    sample = _sample(writes)
    linked = _linked(sample, writes, records)
    shown = [_record_change(write, records.kinds, linked) for write in sample]
    changes = within_budget(shown, MAX_SAMPLE_BYTES)
    counts = _counts_of(writes, records.kinds)
    summary = _summary_of(counts, records.kinds) if writes else _why_nothing(items)
    return Card(
        f"{summary} {irreversible}" if irreversible else summary,
        changes,
        undoable=bool(writes) and not irreversible,
        counts=counts if len(writes) > 1 else [],
        records_not_shown=len(writes) - len(changes),
        notes=[fence(note) for note in notes],
        items=list(items),
    )


def with_emails(card: Card, notices: Iterable[Notice]) -> Card:
    """Says in the summary, which every receipt repeats, who is emailed."""
    people: dict[str, set[str]] = defaultdict(set)
    for notice in notices:
        people[notice.role].add(notice.person)
    if not people:
        return card
    whom = " and ".join(counted(len(ids), role) for role, ids in people.items())
    summary = f"{card.summary} Emails {whom}. An email cannot be undone."
    return replace(card, summary=summary)


def _counts_of(writes: Iterable[Write], kinds: Kinds) -> list[Count]:
    groups: dict[tuple[Operation, str], list[Write]] = defaultdict(list)
    for write in writes:
        groups[_OPERATIONS[type(write)], write.record.kind].append(write)
    return [
        Count(operation, kind, len(group), *_totals(group, kinds[kind].amount_field))
        for (operation, kind), group in groups.items()
    ]


def _why_nothing(items: Sequence[Item]) -> str:
    if left_out := sum(item.status not in ("ready", "applied") for item in items):
        return f"Changes nothing, with {counted(left_out, 'item')} left out."
    return "Changes nothing: everything already is as asked."


def _summary_of(counts: Sequence[Count], kinds: Kinds) -> str:
    return " ".join(
        f"{operation.capitalize()}s "
        + ", ".join(
            counted(each.count, kinds[each.kind].noun, kinds[each.kind].plural)
            for each in counts
            if each.operation == operation
        )
        + "."
        for operation in dict.fromkeys(each.operation for each in counts)
    )


def _totals(
    writes: Sequence[Write], field: str | None
) -> tuple[dict[str, str], dict[str, str] | None]:
    if field is None:
        return {}, None
    after = _sum(write.record.get(field) for write in writes)
    edits = [write for write in writes if isinstance(write, RecordEdited)]
    before = (
        _sum(edit.before.get(field, edit.record.get(field)) for edit in edits) if edits else after
    )
    return after, None if before == after else before


def _sum(amounts: Iterable[str | None]) -> dict[str, str]:
    parsed = (Money.parse(amount) for amount in amounts if amount)
    return combined(Tally(1, {money.currency: money.amount}) for money in parsed).figures


def _sample(writes: Sequence[Write]) -> Sequence[Write]:
    """All of a small change; of a large one, the first few of each thing that it does.

    Those may already have some of the new values, so the first edit of each field is shown too.
    """
    if len(writes) <= MAX_RECORDS_SHOWN:
        return writes
    seen: Counter[tuple[str, str]] = Counter()
    shown: dict[str, set[str]] = defaultdict(set)
    sample: list[Write] = []
    for write in writes:
        group = (write.topic, write.record.kind)
        seen[group] += 1
        edited = write.before if isinstance(write, RecordEdited) else ()
        if seen[group] <= SAMPLES_PER_GROUP or not shown[write.record.kind].issuperset(edited):
            shown[write.record.kind].update(edited)
            sample.append(write)
    return sample


def _linked(sample: Sequence[Write], writes: Sequence[Write], records: Records) -> Linked:
    wanted = {
        target
        for write in sample
        for field in records.kinds[write.record.kind].references
        for stored in differences(write).get(field.name, ())
        for target in field.targets(stored)
    }
    written: dict[str, Record] = {w.record.id: w.record for w in writes if w.record.id in wanted}
    stored = records.load(wanted - written.keys())
    return written | {id_: record for id_, record in stored.items() if records.can_see(record)}


def _record_change(write: Write, kinds: Kinds, linked: Linked) -> RecordChange:
    record = write.record
    fields = [
        _field_change(kinds[record.kind], name, before, after, linked)
        for name, (before, after) in differences(write).items()
    ]
    return RecordChange(_OPERATIONS[type(write)], record.id, fence(record.name), fields)


def _field_change(
    kind: Kind, name: str, before: str | None, after: str | None, linked: Linked
) -> FieldChange:
    field = kind.field(name)
    return FieldChange(
        field.public_name,
        None if before is None else field.show(before, linked),
        None if after is None else field.show(after, linked),
        None
        if name in kind.declared or name.startswith(TAG_PREFIX)
        else fence(name.removeprefix(CUSTOM_PREFIX)),
    )
