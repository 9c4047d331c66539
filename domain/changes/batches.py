"""A batch becomes one plan, with an outcome for each item."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from countermand.domain.changes.card_making import card_of
from countermand.domain.changes.cards import Item, ItemStatus, Problem
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Batch, Create, Edit, Plan, Records, Remove, Step
from countermand.domain.changes.records import Record, RecordRemoved, Write
from countermand.domain.changes.writes import writes_of
from countermand.domain.refusals import ABOUT_THE_RECORDS, Refusal, invalid, not_found
from countermand.domain.text import match_key

MAX_ITEMS = 25


def preview_batch(
    batch: Batch, change: str, records: Records, shown: Sequence[Item] = ()
) -> tuple[Plan, list[Item]]:
    """Checks every item. One that an earlier preview showed as refused stays so."""
    if len(batch.items) > MAX_ITEMS:
        raise invalid("items", f"a batch has at most {MAX_ITEMS}")
    draft, refused = _Draft(records, change), _refused(shown)
    items = [
        refused.get(index) or draft.attempt(batch, index, "ready", "refused")
        for index in range(len(batch.items))
    ]
    return draft.plan(), items


def apply_batch(
    batch: Batch, change: str, records: Records, shown: Sequence[Item], skip: Collection[int]
) -> tuple[Plan, list[Item]]:
    """Makes the items in order. The first that cannot be made stops the run."""
    if not set(skip) <= set(range(len(shown))):
        raise invalid("skip", f"the items are numbered from 0 to {len(shown) - 1}")
    draft, refused = _Draft(records, change), _refused(shown)
    items: list[Item] = []
    for index in range(len(batch.items)):
        if index in refused:
            items.append(refused[index])
        elif index in skip:
            items.append(Item(index, "skipped"))
        elif any(item.status == "failed" for item in items):
            items.append(Item(index, "not_attempted"))
        else:
            items.append(draft.attempt(batch, index, "applied", "failed"))
    return draft.plan(), items


def _refused(shown: Sequence[Item]) -> dict[int, Item]:
    return {item.index: item for item in shown if item.status == "refused"}


class _Draft:
    """The records as the items so far leave them."""

    def __init__(self, records: Records, change: str) -> None:
        self.kinds, self.workspace = records.kinds, records.workspace
        self.currency, self.plan_name = records.currency, records.plan_name
        self.me, self.now, self.meanings = records.me, records.now, records.meanings
        self.matching, self.tally = records.matching, records.tally
        self.check_access = records.check_access
        self._stored = records
        self._change = change
        self._item = 0
        self._plans: list[Plan] = []
        self._steps: dict[str, Step] = {}
        self._pending: dict[str, Record | None] = {}

    def attempt(self, batch: Batch, index: int, good: ItemStatus, bad: ItemStatus) -> Item:
        self._item = index
        try:
            plan = batch.items[index](self)
            writes = writes_of(plan, self._change, self, self.now)
        except Refusal as refusal:
            if refusal.reason not in ABOUT_THE_RECORDS:
                raise
            return Item(index, bad, error=Problem.of(refusal))
        changes = card_of(writes, self).changes
        self._take(plan, writes)
        return Item(index, good, changes)

    def plan(self) -> Plan:
        return Plan(
            list(self._steps.values()),
            notes=list(dict.fromkeys(note for plan in self._plans for note in plan.notes)),
            irreversible=next((p.irreversible for p in self._plans if p.irreversible), None),
            spends=[key for plan in self._plans for key in plan.spends],
            notices=[notice for plan in self._plans for notice in plan.notices],
        )

    def new_id(self, kind: Kind, item: int = 0) -> str:
        return self._stored.new_id(kind, self._item)

    def is_spent(self, key: str) -> bool:
        return any(key in plan.spends for plan in self._plans) or self._stored.is_spent(key)

    def can_see(self, record: Record) -> bool:
        return isinstance(self._steps.get(record.id), Create) or self._stored.can_see(record)

    def get(self, kind: Kind, reference: str) -> Record:
        """A name means the batch's own latest record of that name, before any stored one."""
        meaning = f"{self._item} {kind.name} {reference}"
        own = [
            record.id
            for record in self._drafted(kind)
            if isinstance(self._steps[record.id], Create)
            and match_key(record.name) == match_key(reference)
        ]
        if own:
            self.meanings.setdefault(meaning, own[-1])
        record_id = self.meanings.get(meaning, reference)
        if record_id not in self._pending:
            record_id = self._stored.get(kind, record_id).id
        if record := self.load([record_id]).get(record_id):
            return record
        raise not_found(kind.name)

    def find(
        self,
        kind: Kind,
        field: str,
        values: Iterable[str],
        *,
        hidden: bool = False,
        owner: str | None = None,
    ) -> list[Record]:
        values = list(values)
        key = kind.declared[field].key
        keys = set(map(key, values))
        drafted = [r for r in self._drafted(kind) if (held := r.get(field)) and key(held) in keys]
        stored = self._stored.find(kind, field, values, hidden=hidden, owner=owner)
        return self._untouched(stored) + [r for r in drafted if kind.is_owned(r, owner)]

    def every(self, kind: Kind) -> list[Record]:
        return self._untouched(self._stored.every(kind)) + self._drafted(kind)

    def referrers(self, ids: Collection[str]) -> list[Record]:
        drafted = [
            record
            for kind in self.kinds.values()
            for record in self._drafted(kind)
            if any(
                t in ids for field in kind.references for t in field.targets(record.get(field.name))
            )
        ]
        return self._untouched(self._stored.referrers(ids)) + drafted

    def load(self, ids: Collection[str]) -> Mapping[str, Record]:
        stored = self._stored.load([id_ for id_ in ids if id_ not in self._pending])
        return {id_: record for id_ in ids if (record := self._pending.get(id_) or stored.get(id_))}

    def _drafted(self, kind: Kind) -> list[Record]:
        return [record for record in self._pending.values() if record and record.kind == kind.name]

    def _untouched(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if record.id not in self._pending]

    def _take(self, plan: Plan, writes: Sequence[Write]) -> None:
        self._plans.append(plan)
        written = {w.record.id: None if isinstance(w, RecordRemoved) else w.record for w in writes}
        self._pending |= written
        for step in plan.steps:
            if step.id in written:
                earlier = self._steps.get(step.id)
                merged = _merged(earlier, step, written[step.id]) if earlier else step
                if merged:
                    self._steps[step.id] = merged
                else:
                    del self._steps[step.id]


def _merged(earlier: Step, later: Step, after: Record | None) -> Step | None:
    """One step that does what the two do, since a change writes each record once."""
    if isinstance(earlier, Create):
        return Create(earlier.id, after.values) if after else None
    if after is None or not (isinstance(earlier, Edit) and isinstance(later, Edit)):
        return Remove(earlier.record)
    values = {name: after.get(name) for name in (*earlier.values, *later.values)}
    adds = {
        name: earlier.adds.get(name, Decimal(0)) + later.adds.get(name, Decimal(0))
        for name in (*earlier.adds, *later.adds)
        if name not in values
    }
    return Edit(earlier.record, values, adds, insists=earlier.insists or later.insists)
