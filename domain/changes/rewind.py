"""A rewind: the undo rule applied to many changes, newest first, and made as one change.

An undo is all or nothing. A rewind divides a change where that is safe, so that one later edit does
not keep a whole import or bulk update in place.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.changes.cards import Item
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import (
    Record,
    RecordCreated,
    RecordEdited,
    RecordRemoved,
    Write,
)
from countermand.domain.changes.undo import Blocked, Obstacle, attempt_undo, only
from countermand.domain.changes.writes import edited, next_version, plus
from countermand.domain.refusals import Refusal


class Held(Struct, frozen=True):
    """Some of a change's writes that have to stay, for one cause."""

    writes: Sequence[Write]
    cause: Blocked | Refusal


def parts_of(ids: Collection[str], items: Sequence[Item], is_separable: bool) -> list[set[str]]:
    """A change's records, in the groups that go back together or not at all."""
    if is_separable:
        return [{id_} for id_ in ids]
    parts: list[set[str]] = []
    for item in items:
        own = {change.id for change in item.changes}
        joined = own.union(*(part for part in parts if part & own))
        parts = [part for part in parts if not part & own] + [joined]
    return parts if set(ids) <= set().union(*parts) else [set(ids)]


class Rewinder:
    """Is given each change, newest first, and then says what all of that comes to."""

    def __init__(self, records: Records, writes: Sequence[Write], now: datetime) -> None:
        """`writes` are all that it will be given, so that what they need is read at once."""
        self._stored = records.load([write.record.id for write in writes])
        created = [write.record.id for write in writes if isinstance(write, RecordCreated)]
        self._draft = _Draft(records, records.referrers(created))
        self._next_versions: dict[str, int] = {}
        self._now = now

    def take_back(self, writes: Sequence[Write], parts: Iterable[set[str]]) -> list[Held]:
        part_of = {id_: part for part in parts for id_ in part}
        going, held = {write.record.id: write for write in writes}, []
        while True:
            undoing, lazily = attempt_undo(list(going.values()), self._draft, self._now)
            if not (obstacles := list(lazily)):
                break
            # What stays may be in the way of the rest, so that is tried again.
            for obstacle in obstacles:
                if staying := self._withhold(going, obstacle, part_of[obstacle.record_id]):
                    held.append(Held(staying, obstacle.cause))
        for write in undoing:
            self._next_versions.setdefault(write.record.id, write.record.version)
            self._draft.take(write)
        return held

    def writes(self, change: str) -> list[Write]:
        """One for each record, from where it is now to where it ends up."""
        writes: list[Write] = []
        for id_, after in self._draft.pending.items():
            before = self._stored.get(id_)
            if before and after:
                writes.append(_edit_between(before, after, change, self._now))
            elif before:
                writes.append(RecordRemoved(change, next_version(before, self._now)))
            elif after:
                restored = replace(after, version=self._next_versions[id_])
                writes.append(RecordCreated(change, restored))
        return writes

    def _withhold(self, going: dict[str, Write], obstacle: Obstacle, part: set[str]) -> list[Write]:
        """Takes out of `going` the least that the obstacle requires."""
        write = going.get(obstacle.record_id)
        if not (len(part) == 1 and isinstance(write, RecordEdited) and self._can_split(write)):
            return [going.pop(id_) for id_ in sorted(part) if id_ in going] if write else []
        staying = only(write, obstacle.fields or write.before)
        if rest := write.before.keys() - staying.before.keys():
            going[obstacle.record_id] = only(write, rest)
        else:
            del going[obstacle.record_id]
        return [staying] if staying.before else []

    def _can_split(self, edit: RecordEdited) -> bool:
        """Fields that people can set one at a time can go back one at a time."""
        kind = self._draft.kinds[edit.record.kind]
        return all(kind.field(name).settable for name in edit.before)


def _edit_between(before: Record, after: Record, change: str, now: datetime) -> RecordEdited:
    """It leaves the marks that the undos would, so that earlier changes can still be undone."""
    fields = [name for name in before.marks if before.mark(name) != after.mark(name)]
    values, marks = {n: after.get(n) for n in fields}, {n: after.mark(n) for n in fields}
    added = {
        name: plus(after.get(name), -Decimal(before.get(name) or 0))
        for name in fields
        if before.mark(name).writer == after.mark(name).writer
    }
    return replace(edited(before, values, marks, change, now), added=added, undoes=True)


class _Draft:
    """The records as the undos so far leave them, for the questions that the undo rule asks.

    Its searches may give too many, since the rule looks at each record that it is given.
    """

    def __init__(self, stored: Records, referrers: Iterable[Record]) -> None:
        self._stored = stored
        self.pending: dict[str, Record | None] = {}
        self._pending_of_kind: dict[str, dict[str, None]] = defaultdict(dict)
        self._referring_to: dict[str, dict[str, None]] = defaultdict(dict)
        for referrer in referrers:
            self._note_links(referrer)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stored, name)

    def take(self, write: Write) -> None:
        record = write.record
        self.pending[record.id] = None if isinstance(write, RecordRemoved) else record
        self._pending_of_kind[record.kind][record.id] = None
        self._note_links(record)

    def load(self, ids: Collection[str]) -> Mapping[str, Record]:
        stored = self._stored.load([id_ for id_ in ids if id_ not in self.pending])
        return {id_: record for id_ in ids if (record := self.pending.get(id_) or stored.get(id_))}

    def referrers(self, ids: Collection[str]) -> list[Record]:
        found = [id_ for target in sorted(ids) for id_ in self._referring_to.get(target, ())]
        return list(self.load(found).values())

    def find(
        self,
        kind: Kind,
        field: str,
        values: Iterable[str],
        *,
        hidden: bool = False,
        owner: str | None = None,
    ) -> list[Record]:
        wanted = list(values)
        stored = self._stored.find(kind, field, wanted, hidden=hidden, owner=owner)
        found = self._with_pending(kind, stored)
        return [r for r in found if r.get(field) in wanted and kind.is_owned(r, owner)]

    def matching(
        self, kind: Kind, conditions: Sequence[Condition], *, archived: bool = False
    ) -> list[Record]:
        return self._with_pending(kind, self._stored.matching(kind, conditions, archived=archived))

    def _with_pending(self, kind: Kind, stored: Iterable[Record]) -> list[Record]:
        ids = [*(record.id for record in stored), *self._pending_of_kind[kind.name]]
        return list(self.load(ids).values())

    def _note_links(self, record: Record) -> None:
        for field in self._stored.kinds[record.kind].references:
            for target in field.targets(record.get(field.name)):
                self._referring_to[target][record.id] = None
