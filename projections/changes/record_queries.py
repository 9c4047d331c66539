"""Queries over the record tables."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from countermand.application.changes.paging import check_place
from countermand.application.changes.queries import Key, Order, Place, Selection
from countermand.domain.changes.conditions import TIMES, Condition, Grouping, Tally, Test, combined
from countermand.domain.changes.fields import NUMBER_SCALE, Reference
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record, kind_of
from countermand.projections.changes.records import (
    AS_NUMBER,
    RecordsProjection,
    currency_column,
    extra_key,
    indexable,
)
from countermand.projections.sql import MAX_PARAMETERS, Row, Tables, chunks, marks

# Short enough that a cursor, which holds one, stays within its 512 characters.
SORT_KEY_LENGTH = 64
LAST_CHARACTER = "\U0010ffff"
_LARGEST_NUMBER = 2**62
_SPLIT = 10**9
_WITHOUT_VALUES: dict[Test, str] = {"any_of": "FALSE", "none_of": "TRUE", "in_currency": "FALSE"}
_TESTS: dict[Test, str] = {
    "any_of": "{0} IN ({1})",
    "none_of": "({0} IS NULL OR {0} NOT IN ({1}))",
    "contains": "{0} {like} ? ESCAPE '!'",
    "at_least": "{0}>=?",
    "at_most": "{0}<=?",
    "above": "{0}>?",
    "below": "{0}<?",
    "empty": "{0} IS NULL",
    "not_empty": "{0} IS NOT NULL",
    "in_currency": "{0} IN ({1})",
}

decode_record = msgspec.json.Decoder(Record).decode


class RecentTotals:
    """Spares each page of a listing the totals of its first, until the log moves on."""

    _MOST = 256
    _MOST_GROUPS = 50

    def __init__(self) -> None:
        self._known: dict[bytes, Sequence[Row]] = {}

    def get(self, question: object, work_out: Callable[[], Sequence[Row]]) -> Sequence[Row]:
        digest = hashlib.sha256(msgspec.msgpack.encode(question)).digest()
        if (known := self._known.get(digest)) is not None:
            return known
        if len(rows := work_out()) <= self._MOST_GROUPS:
            if len(self._known) >= self._MOST:
                self._known.clear()
            self._known[digest] = rows
        return rows


class RecordTables:
    def __init__(
        self, tables: Tables, projection: RecordsProjection, link: str, recent: RecentTotals
    ) -> None:
        self._tables = tables
        self._link = link
        self._recent = recent
        self._projection = projection
        self._layouts = projection.layouts

    def get(self, workspace: str, ids: Collection[str]) -> Mapping[str, Record]:
        found: dict[str, Record] = {}
        for chunk in chunks(sorted(ids), MAX_PARAMETERS):
            kinds = tuple(map(kind_of, chunk))
            wanted: Sequence[object] = chunk
            if has_arrays := self._tables.database.joins_laterally:  # Few statements to plan.
                kinds = tuple(dict.fromkeys(kinds))
                wanted = [list(of_kind) for _, of_kind in groupby(chunk, kind_of)]
            sql = _get_statement(self._projection, self._tables.generation, kinds, has_arrays)
            for (document,) in self._tables.rows(sql, [workspace, *wanted]):
                record = decode_record(document)
                found[record.id] = record
        return found

    def ids(self, selection: Selection, limit: int | None = None) -> list[str]:
        found: list[str] = []
        most = f" LIMIT {limit:d}" if limit else ""
        for part in _split(selection):
            source, parameters = self.source(part)
            found += [row[0] for row in self._tables.rows(f"SELECT id {source}{most}", parameters)]
        return sorted(set(found))

    def page(
        self, selection: Selection, order: Order, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        direction, beyond = ("DESC", "<") if order.descending else ("ASC", ">")
        key = self._sort_key(selection.kind, order)
        source, parameters = self._whole(selection) if key else self.source(selection)
        if after:
            is_numeric = order.as_number or order.field in TIMES
            check_place(after, is_numeric or selection.kind.field(order.field).numeric)
            source += f" AND ({key}, id) {beyond} (?, ?)" if key else f" AND id {beyond} ?"
            parameters += after if key else after[1:]
        rows = self._tables.rows(
            f"SELECT {key or 0}, id, document {source}"
            f" ORDER BY {f'1 {direction},' if key else ''} id {direction} LIMIT ?",
            [*parameters, limit],
        )
        return [((key, record_id), decode_record(document)) for key, record_id, document in rows]

    def tally(self, selection: Selection, by: Grouping | None = None) -> Mapping[Key | None, Tally]:
        source, parameters = self._whole(selection)
        kind, group, money, grouped_by = selection.kind, "NULL, NULL", "NULL, 0, 0", []
        if by:
            column = self._column(kind, by.field)
            key = f"substr({column}, 1, {by.key_length})" if by.key_length else column
            group = f"{key}, min(id)"
            grouped_by.append(key)
        if amount := kind.amount_field:
            # Summed in two halves, since the whole could overflow 64 bits.
            halves = f'sum("{amount}" / {_SPLIT}), sum("{amount}" % {_SPLIT})'
            grouped_by.append(f'"{currency_column(amount)}"')
            money = f"{grouped_by[-1]}, {halves}"
        # SQLite sorts the rows for any GROUP BY, even of a constant.
        grouping = f"GROUP BY {', '.join(grouped_by)}" if grouped_by else ""
        sql = f"SELECT {group}, {money}, count(*) {source} {grouping}"
        # Not the position, which comes again if the database fails over or is restored.
        question = self._link, sql, parameters
        rows = self._recent.get(question, lambda: self._tables.rows(sql, parameters))
        groups: dict[Key | None, list[Tally]] = defaultdict(list)
        for key, example, currency, high, low, count in rows:
            totals = {currency: Decimal(high * _SPLIT + low) / NUMBER_SCALE} if currency else {}
            if count:
                groups[key].append(Tally(count, totals, example))
        return {key: combined(tallies) for key, tallies in groups.items()}

    def source(
        self, selection: Selection, hint: str = "", *, by_id: bool = False
    ) -> tuple[str, list[Any]]:
        """The FROM and WHERE of a selection, and their parameters. `by_id` if ids will follow."""
        kind, like = selection.kind, self._tables.database.like
        # An owner has ever more records, yet with no statistics SQLite may well start from them.
        owner_is_last = not self._tables.database.plans_by_statistics and (
            by_id or any(_narrows(kind, each) for each in selection.conditions)
        )
        sql = f"FROM {self._name(kind.name)} AS found {hint} WHERE workspace=?"
        parameters: list[Key] = [selection.workspace]
        for condition in selection.conditions:
            keys = _keys(kind, condition)
            if condition.test != "contains" and condition.field in self._layouts[kind.name].indexed:
                keys = list(map(indexable, keys))
            column = self._column(kind, condition.field, condition.as_number)
            if condition.test == "in_currency":
                column = f'"{currency_column(condition.field)}"'
            elif owner_is_last and condition.field == kind.owner_field:
                column = f"+{column}"
            test = (not keys and _WITHOUT_VALUES.get(condition.test)) or _TESTS[condition.test]
            sql += f" AND {test.format(column, marks(len(keys)), like=like)}"
            parameters += keys
        return sql, parameters

    def _whole(self, selection: Selection) -> tuple[str, list[Any]]:
        """As `source`, for a query that reads every match.

        Given several values of an index, SQLite would cross the table once for each. This visits
        the rows in the order they are stored, as PostgreSQL does by itself.
        """
        indexed = [*self._layouts[selection.kind.name].indexed, "created_at"]
        leads = [condition for condition in selection.conditions if condition.field in indexed]
        is_scattered = len(leads) == 1 and leads[0].test == "any_of" and len(leads[0].values) > 2
        if self._tables.database.plans_by_statistics or not is_scattered:
            return self.source(selection)
        holders, values = self.source(replace(selection, conditions=leads))
        others = [condition for condition in selection.conditions if condition not in leads]
        source, parameters = self.source(replace(selection, conditions=others), "NOT INDEXED")
        return f"{source} AND rowid IN (SELECT rowid {holders})", parameters + values

    def _column(self, kind: Kind, field: str, as_number: bool = False) -> str:
        if field in TIMES:
            return "id" if field == "created_at" else field
        if field in self._layouts[kind.name].columns:
            return f'"{field}"'
        return self._tables.database.json_member(
            "extras", extra_key(field, as_number), "BIGINT" if as_number else "TEXT"
        )

    def _sort_key(self, kind: Kind, order: Order) -> str | None:
        """None when the id alone gives the order, as it does for creation."""
        column, field = self._column(kind, order.field, order.as_number), kind.field(order.field)
        if order.field in TIMES:
            return None if order.field == "created_at" else column
        if field.numeric or order.as_number:
            return (
                f"coalesce({column}, {-_LARGEST_NUMBER if order.descending else _LARGEST_NUMBER})"
            )
        if isinstance(field, Reference):
            column = self._referred(field, f"found.{column}", order.borrowed)
        last = "" if order.descending else LAST_CHARACTER
        return f"coalesce(substr({column}, 1, {SORT_KEY_LENGTH}), '{last}')"

    def _referred(self, reference: Reference, id_: str, field: str) -> str:
        """A field of the record that `id_` gives. If that is a reference too, its record's name."""
        alias = f"target_{field}"
        table = f"{self._name(reference.to)} AS {alias}"
        same = f"{alias}.workspace=found.workspace AND {alias}.id={id_}"
        value = f'{alias}."{field}"'
        if isinstance(onward := self._layouts[reference.to].kind.field(field), Reference):
            value = self._referred(onward, value, "name")
        return f"(SELECT {value} FROM {table} WHERE {same})"

    def _name(self, kind: str) -> str:
        return self._tables[self._layouts[kind].table]


@lru_cache(maxsize=64)
def _get_statement(
    projection: RecordsProjection, generation: int | str, kinds: Sequence[str], has_arrays: bool
) -> str:
    by_kind: dict[str, list[str]] = defaultdict(list)
    for number, kind in enumerate(kinds, start=2):
        by_kind[kind].append(f"?{number}")
    among = "= ANY" if has_arrays else "IN"
    return " UNION ALL ".join(
        f"SELECT document FROM {projection.layouts[kind].table.name_in(generation)}"
        f" WHERE workspace=?1 AND id {among} ({','.join(numbers)})"
        for kind, numbers in by_kind.items()
    )


def _narrows(kind: Kind, condition: Condition) -> bool:
    is_one_value = condition.test == "any_of" and len(condition.values) == 1
    is_owner = condition.field == kind.owner_field
    return is_one_value and condition.field in kind.looked_up_by and not is_owner


def _keys(kind: Kind, condition: Condition) -> list[Key]:
    if condition.test == "in_currency":
        return list(condition.values)
    if condition.field == "created_at":  # An id starts with the time of its creation.
        return [f"{kind.name}:{min(max(int(ms), 0), 16**11 - 1):011x}" for ms in condition.values]
    if condition.field == "updated_at":
        return [int(milliseconds) for milliseconds in condition.values]
    field = kind.field(condition.field)
    key = AS_NUMBER.key if condition.as_number else field.key
    if condition.test == "contains":
        return ["%{}%".format(re.sub(r"[!%_]", r"!\g<0>", str(key(v)))) for v in condition.values]
    return [key(value) for value in condition.values]


def _split(selection: Selection) -> list[Selection]:
    """Cuts a look-up by many values into some that fit a statement."""
    if not selection.conditions or selection.conditions[0].test != "any_of":
        return [selection]
    first, *others = selection.conditions
    return [
        replace(selection, conditions=[replace(first, values=values), *others])
        for values in chunks(dict.fromkeys(first.values), MAX_PARAMETERS)
    ]
