"""Records: a table for each kind, laid out from its declaration.

A row holds the whole record as JSON, and beside it a column to match and sort each field by.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

import msgspec

from countermand.domain.changes.fields import Amount, Field, LongText
from countermand.domain.changes.kinds import Kind, Kinds
from countermand.domain.changes.records import Record, RecordEdited, RecordRemoved, Write, kind_of
from countermand.domain.events import Recorded
from countermand.projections.sql import ColumnType, Row, Table, Tables

_LAYOUT_VERSION = 1


def currency_column(amount_field: str) -> str:
    return f"{amount_field}_currency"


class Layout:
    def __init__(self, kind: Kind) -> None:
        self._keyed: list[Field] = [f for f in kind.fields if not isinstance(f, LongText)]
        self._amounts = [field.name for field in kind.fields if isinstance(field, Amount)]
        columns: dict[str, ColumnType] = {"workspace": "TEXT", "id": "TEXT", "updated_at": "BIGINT"}
        columns |= {field.name: "BIGINT" if field.numeric else "TEXT" for field in self._keyed}
        columns |= {currency_column(name): "TEXT" for name in self._amounts}
        self.indexed = kind.looked_up_by
        self.table = Table(
            f"record_{kind.name}",
            columns | {"document": "BLOB"},
            key_length=2,
            indexes=[(name, "workspace", "id") for name in self.indexed],
        )

    def row(self, record: Record) -> Row:
        values = record.values
        return [
            record.workspace,
            record.id,
            int(record.updated_at.timestamp() * 1000),
            *[f.key(value) if (value := values.get(f.name)) else None for f in self._keyed],
            *[value[-3:] if (value := values.get(name)) else None for name in self._amounts],
            msgspec.json.encode(record),
        ]


class RecordsProjection:
    name = "records"
    events = frozenset(get_args(Write))

    def __init__(self, kinds: Kinds) -> None:
        self.layouts = {name: Layout(kind) for name, kind in sorted(kinds.items())}
        self.tables = [layout.table for layout in self.layouts.values()]
        self.version = f"{_LAYOUT_VERSION}-{declaration_digest(kinds, self.tables)}"

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        by_kind: dict[str, list[Write]] = defaultdict(list)
        for recorded in batch:
            if isinstance(write := recorded.event, Write):
                by_kind[kind_of(recorded.stream)].append(write)
        # Records of a connector that is not installed wait in the log until it is.
        for kind in by_kind.keys() & self.layouts.keys():
            layout, writes = self.layouts[kind], by_kind[kind]
            last = {write.record.id: write for write in writes}.values()
            removed = [w.record for w in last if isinstance(w, RecordRemoved)]
            standing = [w.record for w in last if not isinstance(w, RecordRemoved)]
            tables.delete(layout.table, [(record.workspace, record.id) for record in removed])
            tables.put(layout.table, map(layout.row, standing), _untouched(layout.indexed, writes))


def _untouched(fields: Sequence[str], writes: Sequence[Write]) -> set[str]:
    untouched = set(fields)
    for write in writes:
        if not isinstance(write, RecordEdited):
            return set()
        untouched -= write.before.keys()
    return untouched


def declaration_digest(kinds: Kinds, tables: Sequence[Table] = ()) -> str:
    """Changes when a kind is migrated, or gains, loses or retypes a field."""
    fields = {
        name: (kind.shape, [(f.name, type(f).__name__) for f in kind.fields])
        for name, kind in kinds.items()
    }
    return hashlib.sha256(repr((sorted(fields.items()), tables)).encode()).hexdigest()[:8]
