"""The card: what a set of writes changes, from what to what, for a person to approve."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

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
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import Untrusted, counted, fence

MAX_RECORDS_SHOWN = 25
SAMPLES_PER_GROUP = 3
MAX_SAMPLE_BYTES = 20_000
MAX_LEFTOVER_BYTES = 40_000

T = TypeVar("T")
Operation = Literal["create", "edit", "remove"]
_OPERATIONS: dict[type[Write], Operation] = {
    RecordCreated: "create",
    RecordEdited: "edit",
    RecordRemoved: "remove",
}


class FieldChange(Struct, frozen=True, omit_defaults=True):
    field: str
    before: Any = msgspec.field(name="from")
    after: Any = msgspec.field(name="to")
    name: Untrusted | None = None
    """Which custom field, when `field` is `custom_fields`."""


class RecordChange(Struct, frozen=True):
    operation: Operation
    id: str
    name: Untrusted
    fields: list[FieldChange]


ItemStatus = Literal["ready", "refused", "applied", "skipped", "failed", "not_attempted"]


class Problem(Struct, frozen=True, omit_defaults=True):
    """A refusal as data, with people's text fenced."""

    code: str
    message: str
    hint: str
    reason: Untrusted | None = None
    candidates: list[dict[str, Any]] = []

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        is_reason_owed = refusal.code == Reason.CHANGE_REFUSED
        reason = refusal.detail or (refusal.message if is_reason_owed else None)
        return cls(
            refusal.code,
            refusal.message,
            refusal.hint,
            fence(reason) if reason else None,
            [{"id": found.id, "label": fence(found.label)} for found in refusal.candidates],
        )


class Item(Struct, frozen=True, omit_defaults=True):
    index: int
    status: ItemStatus
    changes: list[RecordChange] = []
    error: Problem | None = None


class Count(Struct, frozen=True, omit_defaults=True):
    operation: Operation
    kind: str
    count: int
    totals: dict[str, str] = {}
    """The records' amounts, by currency."""
    totals_before: dict[str, str] | None = None
    """Given when an edit changes them."""


class TakenBack(Struct, frozen=True, omit_defaults=True):
    change_id: str
    at: datetime
    action: str
    summary: str
    record: dict[str, Any] | None = None
    in_part: bool = False


class Leftover(Struct, frozen=True, omit_defaults=True):
    change_id: str
    at: datetime
    action: str
    summary: str
    why: Untrusted
    record: dict[str, Any] | None = None
    """Where it stays. With none, all of the change does."""
    fields: list[Untrusted] = []
    """Given for an edit."""


class RewindReport(Struct, frozen=True, omit_defaults=True):
    """Both lists are newest first."""

    changes: list[TakenBack]
    leftovers: list[Leftover]
    changes_not_shown: int = 0
    leftovers_not_shown: int = 0

    def abridged(self) -> Self:
        changes = self.changes[:MAX_RECORDS_SHOWN]
        leftovers = _within_budget(self.leftovers, MAX_LEFTOVER_BYTES)
        return replace(
            self,
            changes=changes,
            leftovers=leftovers,
            changes_not_shown=len(self.changes) - len(changes),
            leftovers_not_shown=len(self.leftovers) - len(leftovers),
        )


class Card(Struct, frozen=True, omit_defaults=True):
    summary: str
    changes: list[RecordChange]
    undoable: bool
    counts: list[Count] = []
    """Given when there are several records."""
    records_not_shown: int = 0
    notes: list[Untrusted] = []
    items: list[Item] = []
    """What a batch does, or did, with each of its items."""
    rewind: RewindReport | None = None

    def linked_ids(self) -> list[str]:
        """The records that it names besides those that it changes."""
        rows = (row for change in self.changes for row in change.fields)
        values = [value for row in rows for value in (row.before, row.after)]
        if self.rewind:
            values += [taken.record for taken in self.rewind.changes]
            values += [leftover.record for leftover in self.rewind.leftovers]
        links = (link for v in values for link in (v if isinstance(v, list) else [v]))
        return [link["id"] for link in links if isinstance(link, dict) and "name" in link]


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
    changes = _within_budget(shown, MAX_SAMPLE_BYTES)
    counts = counts_of(writes, records.kinds)
    summary = summary_of(counts, records.kinds)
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
    return msgspec.structs.replace(card, summary=summary)


def counts_of(writes: Iterable[Write], kinds: Kinds) -> list[Count]:
    groups: dict[tuple[Operation, str], list[Write]] = defaultdict(list)
    for write in writes:
        groups[_OPERATIONS[type(write)], write.record.kind].append(write)
    return [
        Count(operation, kind, len(group), *_totals(group, kinds[kind].amount_field))
        for (operation, kind), group in groups.items()
    ]


def summary_of(counts: Sequence[Count], kinds: Kinds) -> str:
    if not counts:
        return "Changes nothing: everything already is as asked."
    return " ".join(
        f"{operation.capitalize()}s "
        + ", ".join(
            counted(each.count, each.kind.replace("_", " "), kinds[each.kind].plural)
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


def _within_budget(entries: list[T], most_bytes: int) -> list[T]:
    """The first, such as the main record, is always shown whole; the others while there is room."""
    spent = 0
    for index, entry in enumerate(entries[1:], start=1):
        spent += len(msgspec.json.encode(entry))
        if spent > most_bytes:
            return entries[:index]
    return entries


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
