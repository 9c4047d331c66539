"""Which rows differ between the live tables and a replay's."""

from collections.abc import Sequence
from typing import NamedTuple

from countermand.domain.text import counted
from countermand.projections.projection import Projection
from countermand.projections.sql import Row, Table, Tables

MAX_ROWS_SHOWN = 5


class Difference(NamedTuple):
    table: str
    rows: int
    examples: Sequence[str]
    """Each is a key, and what is wrong with the live row. Values may be personal, so none is."""

    def __str__(self) -> str:
        return f"{self.table} differs in {counted(self.rows, 'row')}: {'; '.join(self.examples)}"


def differences(projection: Projection, live: Tables, replayed: Tables) -> list[Difference]:
    found = (_difference(table, live, replayed) for table in projection.tables)
    return [difference for difference in found if difference.rows]


def _difference(table: Table, live: Tables, replayed: Tables) -> Difference:
    values = list(table.columns)[table.key_length :]
    same_key = " AND ".join(f'a."{name}"=b."{name}"' for name in table.key)
    key = ",".join(f'a."{name}"' for name in table.key)
    is_absent = f'b."{table.key[0]}" IS NULL'
    is_changed = [
        f'coalesce(a."{name}"<>b."{name}", (a."{name}" IS NULL)<>(b."{name}" IS NULL))'
        for name in values
    ]

    def unmatched(one: Tables, other: Tables, tests: Sequence[str]) -> list[Row]:
        return live.rows(
            f"SELECT count(*) OVER (), {key}, {','.join(tests)}"
            f" FROM {one[table]} AS a LEFT JOIN {other[table]} AS b ON {same_key}"
            f" WHERE {' OR '.join(tests)} LIMIT {MAX_ROWS_SHOWN}"
        )

    count, examples = 0, []
    for absence, rows in (
        ("missing", unmatched(replayed, live, [is_absent, *is_changed])),
        ("extra", unmatched(live, replayed, [is_absent])),
    ):
        count += rows[0][0] if rows else 0
        for _, *row in rows:
            absent, *changed = row[table.key_length :]
            columns = ", ".join(name for name, flag in zip(values, changed, strict=False) if flag)
            named = " ".join(map(str, row[: table.key_length]))
            examples.append(f"{named} ({absence if absent else columns})")
    return Difference(table.name, count, examples[:MAX_ROWS_SHOWN])
