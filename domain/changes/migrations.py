"""Changing a kind's fields after release. Old events stay as they are, and are migrated as read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from msgspec.structs import replace

from countermand.domain.changes.records import RecordEdited, Write

T = TypeVar("T")


@dataclass(frozen=True)
class Renamed:
    field: str
    to: str

    def migrate(self, write: Write) -> Write:
        record = write.record
        record = replace(record, values=self._keys(record.values), marks=self._keys(record.marks))
        if not isinstance(write, RecordEdited):
            return replace(write, record=record)
        before, displaced, added = (
            self._keys(write.before),
            self._keys(write.displaced),
            self._keys(write.added),
        )
        return replace(write, record=record, before=before, displaced=displaced, added=added)

    def _keys(self, by_field: Mapping[str, T]) -> dict[str, T]:
        return {self.to if name == self.field else name: held for name, held in by_field.items()}


@dataclass(frozen=True)
class Converted:
    """A new stored form for a field. `convert` is given None where there was no value."""

    field: str
    convert: Callable[[str | None], str | None]

    def migrate(self, write: Write) -> Write:
        values = write.record.values | {self.field: self.convert(write.record.get(self.field))}
        record = replace(
            write.record, values={name: value for name, value in values.items() if value}
        )
        if not (isinstance(write, RecordEdited) and self.field in write.before):
            return replace(write, record=record)
        before = write.before | {self.field: self.convert(write.before[self.field])}
        added = dict(write.added)
        if self.field in added:
            old, new = (Decimal(value or 0) for value in (before[self.field], values[self.field]))
            added[self.field] = str(new - old)
        return replace(write, record=record, before=before, added=added)


Migration = Renamed | Converted


def migrated(write: Write, migrations: Sequence[Migration]) -> Write:
    if write.record.shape > len(migrations):
        raise ValueError(f"{write.record.id} was written by a later release of its connector.")
    if write.record.shape == len(migrations):
        return write
    for migration in migrations[write.record.shape :]:
        write = migration.migrate(write)
    return replace(write, record=replace(write.record, shape=len(migrations)))
