"""Finds the record that each row already is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.problems import quoted
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import Record
from countermand.domain.text import counted

ID = "external_id"


class Index:
    """The records that have any of the values in a field, from one look-up."""

    def __init__(self, records: Records, kind: Kind, field: str, values: Iterable[str]) -> None:
        self._key = kind.declared[field].key
        self._found: dict[str | int, list[Record]] = defaultdict(list)
        for record in records.find(kind, field, values):
            self._found[self._key(record.values[field])].append(record)

    def __getitem__(self, value: str) -> Sequence[Record]:
        return self._found.get(self._key(value), ()) if self._found else ()


def match_rows(draft: ImportDraft, natural_key: str | None) -> None:
    """By id, and failing that by a field that is nearly as good, such as an email address."""
    existing: list[Record | None] = [None] * len(draft.lines)
    first_rows = draft.first_rows(ID)
    by_id = Index(draft.records, draft.kind, ID, first_rows)
    for row, external_id in draft.filled(ID):
        if first_rows[external_id] != row:
            _report_repeat(draft, row, first_rows[external_id], ID)
        else:
            existing[row] = _only(draft, row, ID, by_id[external_id])
    if natural_key:
        _match_the_rest(draft, natural_key, existing)
    draft.existing = existing
    _note_unmatchable(draft, natural_key)


def several(kind: Kind, value: str, matches: Sequence[Record]) -> str:
    ids = ", ".join(match.id for match in matches[:3]) + (", …" if len(matches) > 3 else "")
    return f"{quoted(value)} could be any of {len(matches):,} {kind.plural} ({ids})"


def _match_the_rest(draft: ImportDraft, field: str, existing: list[Record | None]) -> None:
    """A row with an id takes over only a record without one, as a deal's import leaves them."""
    ids, key = draft.column(ID), draft.kind.declared[field].key
    unmatched = [value for row, value in draft.filled(field) if existing[row] is None]
    by_key = Index(draft.records, draft.kind, field, unmatched)
    first_rows: dict[str | int, int] = {}
    taken = {record.id: row for row, record in enumerate(existing) if record}
    without_id: dict[str | int, Sequence[Record]] = {}
    for row, value in draft.filled(field):
        first = first_rows.setdefault(same := key(value), row)
        if first == row:
            without_id[same] = [record for record in by_key[value] if not record.get(ID)]
        elif not (ids[row] and ids[first]):
            _report_repeat(draft, row, first, field)
            continue
        if existing[row]:
            continue
        if match := _only(draft, row, field, without_id[same] if ids[row] else by_key[value]):
            if taken.setdefault(match.id, row) != row:
                other = draft.lines[taken[match.id]]
                draft.report(row, field, f"this row and line {other} could both be {match.id}")
            existing[row] = match
            # It differs at most in letter case or spacing, which is no reason to rewrite it.
            draft.values[field][row] = match.get(field)


def _only(draft: ImportDraft, row: int, field: str, matches: Sequence[Record]) -> Record | None:
    if len(matches) > 1:
        which = several(draft.kind, draft.values[field][row] or "", matches)
        draft.report(row, field, f"{which}; give each its own {ID}")
    return matches[0] if len(matches) == 1 else None


def _report_repeat(draft: ImportDraft, row: int, first: int, field: str) -> None:
    value = quoted(draft.values[field][row] or "")
    advice = "" if field == ID else "; if they are not the same, give each an id"
    draft.report(row, field, f"{value} is also on line {draft.lines[first]}{advice}")


def _note_unmatchable(draft: ImportDraft, natural_key: str | None) -> None:
    keys = [key for key in (ID, natural_key) if key]
    if used := [key for key in keys if key in draft.values]:
        known = sum(record is not None for record in draft.existing)
        draft.notes.append(
            f"Rows are matched on {', then '.join(used)}:"
            f" {known:,} of {len(draft.lines):,} already here."
        )
    if count := sum(not any(row) for row in zip(*map(draft.column, keys), strict=True)):
        draft.notes.append(
            f"{counted(count, 'row')} with no {' or '.join(['id', *keys[1:]])} cannot be matched,"
            " so importing this file again would create duplicates."
        )
