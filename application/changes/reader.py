"""The records that a plan reads.

Read models only say where to look. Every value comes from the record's own stream, so a faulty
projection cannot put a wrong "before" into the log.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from countermand.application.changes.lens import Lens
from countermand.application.changes.queries import Selection
from countermand.application.engine import Transaction
from countermand.domain.changes.change import key_stream
from countermand.domain.changes.conditions import Condition, Grouping, Tally
from countermand.domain.changes.fields import Reference, References
from countermand.domain.changes.kinds import ARCHIVED, CUSTOM_PREFIX, Kind
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    Write,
    kind_of,
    record_after,
    transitions,
)
from countermand.domain.events import Actor, Event
from countermand.domain.refusals import not_found, refused

_IDS_PER_ITEM = 4_096


class Reader:
    def __init__(
        self,
        transaction: Transaction,
        lens: Lens,
        change: str,
        now: datetime,
        meanings: Mapping[str, str] | None = None,
    ) -> None:
        self.kinds = lens.kinds
        self.workspace = lens.workspace
        self.currency = lens.authority.workspace.currency
        self.plan_name = lens.authority.workspace.plan
        self.me = lens.me
        self.now = now
        self.meanings = dict(meanings or {})
        self.change = change
        self._transaction = transaction
        self._lens = lens
        self._loaded: dict[str, Record | None] = {}
        self._found: dict[tuple[object, ...], list[Record]] = {}
        self._serials: Counter[int] = Counter()

    def new_id(self, kind: Kind, item: int = 0) -> str:
        """Ids sort by the time of the preview, and come out the same each time it is planned."""
        milliseconds = int(self.now.timestamp() * 1000)
        serial = item * _IDS_PER_ITEM + self._serials[item]
        self._serials[item] += 1
        return f"{kind.name}:{milliseconds:011x}{self.change[-8:]}{serial:05x}"

    def restart_ids(self) -> None:
        self._serials.clear()

    def is_spent(self, key: str) -> bool:
        return bool(self._transaction.latest([key_stream(self.workspace, key)]))

    def can_see(self, record: Record) -> bool:
        return self._lens.can_see(record)

    def check_access(self, kind: Kind) -> None:
        self._lens.authority.check(kind.need)

    def get(self, kind: Kind, reference: str) -> Record:
        name = f"{kind.name} {reference}"
        record_id = self._lens.identify(kind, self.meanings.get(name, reference))
        if record_id != reference:
            self.meanings[name] = record_id
        record = self.load([record_id]).get(record_id)
        if record is None or not self.can_see(record):
            raise not_found(kind.name)
        if record.get(ARCHIVED.name):
            raise refused(f"{record.id} is archived.", "Restore it first, with restore_record.")
        return record

    def find(
        self,
        kind: Kind,
        field: str,
        values: Iterable[str],
        *,
        hidden: bool = False,
        owner: str | None = None,
    ) -> list[Record]:
        self.check_access(kind)
        return [r for r in self._having(kind, field, values, owner) if hidden or self.can_see(r)]

    def every(self, kind: Kind) -> list[Record]:
        self._transaction.watch(
            lambda event: isinstance(event, RecordCreated) and self._is_ours(event, kind)
        )
        found = self.load(
            self._transaction.view.records.ids(self._lens.select(kind, archived=True))
        )
        return self._as_made([record for record in found.values() if self.can_see(record)])

    def matching(
        self, kind: Kind, conditions: Sequence[Condition], *, archived: bool = False
    ) -> list[Record]:
        for condition in conditions:
            # Giving a custom field a type relies on having seen every value that it has.
            if condition.test == "not_empty" and condition.field.startswith(CUSTOM_PREFIX):
                self._watch(kind, {condition.field}, lambda record: True)
        ids = self._transaction.view.records.ids(
            self._lens.select(kind, *conditions, archived=archived)
        )
        return [record for record in self.load(ids).values() if self.can_see(record)]

    def tally(
        self,
        kind: Kind,
        conditions: Sequence[Condition],
        by: Grouping | None = None,
        *,
        archived: bool = False,
        hidden: bool = False,
    ) -> Mapping[Any, Tally]:
        return self._transaction.view.records.tally(
            self._lens.select(kind, *conditions, archived=archived, hidden=hidden), by
        )

    def referrers(self, ids: Collection[str]) -> list[Record]:
        return [
            referrer
            for kind in self.kinds.values()
            for field in kind.references
            if (targets := {id_ for id_ in ids if kind_of(id_) == field.to})
            for referrer in self._referring(kind, field, targets)
        ]

    def load(self, ids: Collection[str]) -> Mapping[str, Record]:
        if unread := [id_ for id_ in ids if id_ not in self._loaded]:
            found = {last.stream: record_after(last) for last in self._transaction.latest(unread)}
            self._loaded |= dict.fromkeys(unread) | found
        return {
            id_: record
            for id_ in ids
            if (record := self._loaded[id_]) and record.workspace == self.workspace
        }

    def _as_made(self, records: list[Record]) -> list[Record]:
        """Ids sort by the time of the preview. The log orders changes that share an instant."""
        one_of = {record.created_by: record for record in records}
        sharing = Counter(record.created_at for record in one_of.values())
        position = {
            change: self._transaction.view.log.history(record.id)[0].position
            for change, record in one_of.items()
            if sharing[record.created_at] > 1
        }
        return sorted(records, key=lambda r: (r.created_at, position.get(r.created_by, 0)))

    def _referring(self, kind: Kind, field: Reference, targets: set[str]) -> list[Record]:
        if not isinstance(field, References):
            return self._having(kind, field.name, targets)
        # No index reaches inside a list, and what lists refer to is seldom removed.
        return self._watched(
            kind, field.name, lambda value: not targets.isdisjoint(field.targets(value))
        )

    def _having(
        self, kind: Kind, name: str, values: Iterable[str], owner: str | None = None
    ) -> list[Record]:
        field = kind.declared[name]
        wanted = {field.key(value): value for value in values}
        if not wanted:
            return []
        asked = kind, name, owner, *wanted
        if asked not in self._found:  # A bulk change asks the same for each of its records.
            condition = Condition(name, "any_of", list(wanted.values()))
            self._found[asked] = self._watched(
                kind, name, lambda v: field.key(v) in wanted, condition, owner=owner
            )
        return self._found[asked]

    def _watched(
        self,
        kind: Kind,
        field: str,
        matches: Callable[[str], bool],
        *narrowing: Condition,
        owner: str | None = None,
    ) -> list[Record]:
        deciding = {field}
        if owner and kind.owner_field:
            deciding.add(kind.owner_field)
            narrowing = (*narrowing, Condition(kind.owner_field, "any_of", [owner]))

        def is_match(record: Record) -> bool:
            value = record.get(field)
            return value is not None and matches(value) and kind.is_owned(record, owner)

        self._watch(kind, deciding, is_match)
        ids = self._transaction.view.records.ids(Selection(self.workspace, kind, narrowing))
        return list(filter(is_match, self.load(ids).values()))

    def _watch(self, kind: Kind, deciding: set[str], is_match: Callable[[Record], bool]) -> None:
        def comes_to_match(event: Event) -> bool:
            return (
                isinstance(event, RecordCreated | RecordEdited)
                and self._is_ours(event, kind)
                and not deciding.isdisjoint(transitions(event))
                and is_match(event.record)
            )

        self._transaction.watch(comes_to_match)

    def _is_ours(self, write: Write, kind: Kind) -> bool:
        return write.record.workspace == self.workspace and write.record.kind == kind.name


def reading(lens: Lens, now: datetime) -> Reader:
    """For a read that shares its logic with plans. Nothing that it notes is ever committed."""
    return Reader(Transaction(lens.view, Actor("a read"), now), lens, "", now)
