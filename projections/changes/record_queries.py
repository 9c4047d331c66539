"""Queries over the record tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec
from msgspec.structs import replace

from countermand.application.changes.queries import Key, Order, Place, Selection, Tally
from countermand.domain.changes.fields import NUMBER_SCALE
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record, kind_of
from countermand.projections.changes.records import RecordsProjection, currency_column
from countermand.projections.sql import MAX_PARAMETERS, Tables, chunks, marks

# Short enough that a cursor, which holds one, stays within its 512 characters.
SORT_KEY_LENGTH = 64
LAST_CHARACTER = "\U0010ffff"
_LARGEST_NUMBER = 2**62
_SPLIT = 10**9

decode_record = msgspec.json.Decoder(Record).decode


class RecordTables:
    def __init__(self, tables: Tables, projection: RecordsProjection) -> None:
        self._tables = tables
        self._layouts = projection.layouts
        self._gets: dict[tuple[str, ...], str] = {}

    def get(self, workspace: str, ids: Collection[str]) -> Mapping[str, Record]:
        found: dict[str, Record] = {}
        for chunk in chunks(sorted(ids), MAX_PARAMETERS):
            kinds = tuple(map(kind_of, chunk))
            if (sql := self._gets.get(kinds)) is None:
                sql = self._gets[kinds] = self._get_statement(kinds)
            for (document,) in self._tables.rows(sql, [workspace, *chunk]):
                record = decode_record(document)
                found[record.id] = record
        return found

    def ids(self, selection: Selection) -> list[str]:
        found: list[str] = []
        for part in _split(selection):
            source, parameters = self.source(part)
            found += [row[0] for row in self._tables.rows(f"SELECT id {source}", parameters)]
        return sorted(found)

    def page(
        self, selection: Selection, order: Order, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        source, parameters = self.source(selection)
        direction, beyond = ("DESC", "<") if order.descending else ("ASC", ">")
        key = _sort_key(selection.kind, order)
        if after:
            source += f" AND ({key}, id) {beyond} (?, ?)" if key else f" AND id {beyond} ?"
            parameters += after if key else after[1:]
        rows = self._tables.rows(
            f"SELECT {key or 0}, id, document {source}"
            f" ORDER BY {f'1 {direction},' if key else ''} id {direction} LIMIT ?",
            [*parameters, limit],
        )
        return [((key, record_id), decode_record(document)) for key, record_id, document in rows]

    def tally(self, selection: Selection, amount_field: str | None = None) -> Tally:
        source, parameters = self.source(selection)
        if amount_field is None:
            return Tally(self._tables.rows(f"SELECT count(*) {source}", parameters)[0][0], {})
        # Summed in two halves, since the whole could overflow 64 bits.
        rows = self._tables.rows(
            f'SELECT "{currency_column(amount_field)}", count(*),'
            f' sum("{amount_field}" / {_SPLIT}), sum("{amount_field}" % {_SPLIT})'
            f" {source} GROUP BY 1",
            parameters,
        )
        totals = {
            currency: Decimal(high * _SPLIT + low) / NUMBER_SCALE
            for currency, _, high, low in rows
            if currency
        }
        return Tally(sum(row[1] for row in rows), totals)

    def source(self, selection: Selection) -> tuple[str, list[Any]]:
        """The FROM and WHERE of a selection, and their parameters."""
        sql = f"FROM {self._name(selection.kind.name)} WHERE workspace=?"
        parameters: list[Key] = [selection.workspace]
        for condition in selection.conditions:
            field = selection.kind.declared[condition.field]
            match condition.test:
                case "in_currency":
                    sql += f' AND "{currency_column(field.name)}"=?'
                    parameters += condition.values
                    continue
                case "any_of":
                    sql += f' AND "{field.name}" IN ({marks(len(condition.values)) or "NULL"})'
                case "at_least":
                    sql += f' AND "{field.name}">=?'
                case "at_most":
                    sql += f' AND "{field.name}"<=?'
            parameters += map(field.key, condition.values)
        return sql, parameters

    def _get_statement(self, kinds: Sequence[str]) -> str:
        by_kind: dict[str, list[str]] = defaultdict(list)
        for number, kind in enumerate(kinds, start=2):
            by_kind[kind].append(f"?{number}")
        return " UNION ALL ".join(
            f"SELECT document FROM {self._name(kind)}"
            f" WHERE workspace=?1 AND id IN ({','.join(numbers)})"
            for kind, numbers in by_kind.items()
        )

    def _name(self, kind: str) -> str:
        return self._tables[self._layouts[kind].table]


def _split(selection: Selection) -> list[Selection]:
    """Cuts a look-up by many values into some that fit a statement."""
    if not selection.conditions:
        return [selection]
    first, *others = selection.conditions
    return [
        replace(selection, conditions=[replace(first, values=values), *others])
        for values in chunks(first.values, MAX_PARAMETERS)
    ]


def _sort_key(kind: Kind, order: Order) -> str | None:
    """None when the id alone gives the order, as it does for creation."""
    if order.field == "created_at":
        return None
    if order.field == "updated_at":
        return "updated_at"
    if kind.declared[order.field].numeric:
        last = -_LARGEST_NUMBER if order.descending else _LARGEST_NUMBER
        return f'coalesce("{order.field}", {last})'
    last_text = "" if order.descending else LAST_CHARACTER
    return f"coalesce(substr(\"{order.field}\", 1, {SORT_KEY_LENGTH}), '{last_text}')"
