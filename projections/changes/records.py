"""Records: a table for each kind, laid out from its declaration.

A row holds the whole record as JSON, and beside it a column to match and sort each field by. Long
text, custom fields and tags have theirs inside one JSON column.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, get_args

import msgspec

from countermand.application.changes.queries import Key
from countermand.domain.changes.fields import Amount, Field, LongText, Number, Reference, References
from countermand.domain.changes.kinds import Kind, Kinds
from countermand.domain.changes.records import Record, RecordEdited, RecordRemoved, Write, kind_of
from countermand.domain.events import Recorded
from countermand.domain.text import match_key
from countermand.projections.sql import ColumnType, Row, Table, Tables

_LAYOUT_VERSION = 2
_MAX_INDEXED_LENGTH = 600
"""Of up to 4 bytes each, where PostgreSQL indexes no row of more than 2,704 bytes."""
_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]+)?")
_CURRENCY: Callable[[str], Key] = itemgetter(slice(-3, None))
AS_NUMBER = Number("extra")


def currency_column(amount_field: str) -> str:
    return f"{amount_field}_currency"


@lru_cache(maxsize=4_096)
def extra_key(field: str, as_number: bool) -> str:
    """People name custom fields and tags, so only a digest of the name goes into SQL."""
    return ("n" if as_number else "t") + hashlib.sha256(field.encode()).hexdigest()[:12]


def indexable(key: Key) -> Key:
    """Normalizing can make a name eighteen times longer. Its start and a digest still match it."""
    if isinstance(key, int) or len(key) <= _MAX_INDEXED_LENGTH:
        return key
    return key[:_MAX_INDEXED_LENGTH] + hashlib.sha256(key.encode()).hexdigest()[:32]


def _key_of(field: Field, *, is_indexed: bool) -> Callable[[str], Key] | None:
    if type(field).key is not Field.key:
        return (lambda stored: indexable(field.key(stored))) if is_indexed else field.key
    is_one_id = isinstance(field, Reference) and not isinstance(field, References)
    return indexable if is_indexed and not is_one_id else None


class Layout:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        keyed: list[Field] = [f for f in kind.fields if not isinstance(f, LongText)]
        amounts = [field.name for field in kind.fields if isinstance(field, Amount)]
        columns: dict[str, ColumnType] = {"workspace": "TEXT", "id": "TEXT", "updated_at": "BIGINT"}
        columns |= {field.name: "BIGINT" if field.numeric else "TEXT" for field in keyed}
        columns |= {currency_column(name): "TEXT" for name in amounts}
        self._names = [*(field.name for field in keyed), *amounts]
        self.columns = set(self._names)
        self.indexed = kind.looked_up_by
        # Most values are their own keys, and go into a row untouched.
        self._keys = [
            (list(columns).index(field.name), key)
            for field in keyed
            if (key := _key_of(field, is_indexed=field.name in self.indexed))
        ]
        self._keys += [(list(columns).index(currency_column(name)), _CURRENCY) for name in amounts]
        self.table = Table(
            f"record_{kind.name}",
            columns | {"extras": "TEXT", "document": "BLOB"},
            key_length=2,
            indexes=[(name, "workspace", "id") for name in self.indexed],
        )

    def row(self, record: Record) -> Row:
        values = record.values
        row: list[Any] = [
            record.workspace,
            record.id,
            int(record.updated_at.timestamp() * 1000),
            *map(values.get, self._names),
            None if self.columns.issuperset(values) else self._extras(values),
            msgspec.json.encode(record),
        ]
        for at, key in self._keys:
            if row[at] is not None:
                row[at] = key(row[at])
        return row

    def _extras(self, values: Mapping[str, str]) -> str:
        extras: dict[str, str | int] = {}
        for name in sorted(values.keys() - self.columns):
            extras[extra_key(name, False)] = match_key(value := values[name])
            if _NUMBER.fullmatch(value):
                extras[extra_key(name, True)] = AS_NUMBER.key(value)
        return msgspec.json.encode(extras).decode()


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
