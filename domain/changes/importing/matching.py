"""Finds the record that each row already is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from countermand.domain.changes.importing.columns import OWN_ID
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.problems import quoted
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import Record, kind_of
from countermand.domain.text import counted, match_key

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


def live_first(matches: Sequence[Record]) -> Sequence[Record]:
    """Archived records count only where no other matches."""
    return [match for match in matches if not match.get(ARCHIVED.name)] or matches


def match_own_ids(draft: ImportDraft) -> None:
    """An exported row is the record with its id, if this is the workspace that it came from."""
    first_rows = draft.first_rows(OWN_ID)
    ours = draft.records.load([id_ for id_ in first_rows if kind_of(id_) == draft.kind.name])
    draft.existing = [None] * len(draft.lines)
    for row, own_id in draft.filled(OWN_ID):
        draft.exported.add(row)
        if kind_of(own_id) != draft.kind.name:
            problem = f"{quoted(own_id)} is no {draft.kind.name}'s id; check --kind, or skip it"
            draft.report(row, OWN_ID, problem)
        elif first_rows[own_id] != row:
            _report_repeat(draft, row, first_rows[own_id], OWN_ID)
        elif own_id in ours and draft.records.can_see(ours[own_id]):
            draft.existing[row] = ours[own_id]


def match_rows(draft: ImportDraft, natural_key: str | None) -> None:
    """By id, and failing that by a field that is nearly as good, such as an email address."""
    existing = draft.existing
    if draft.exported:
        # From another workspace, the id is what later files and references will know it by.
        ids = zip(draft.column(ID), draft.column(OWN_ID), existing, strict=True)
        draft.values[ID] = [given or (None if ours else own) for given, own, ours in ids]
    first_rows = draft.first_rows(ID)
    wanted = [(row, external_id) for row, external_id in draft.filled(ID) if not existing[row]]
    by_id = Index(draft.records, draft.kind, ID, (external_id for _, external_id in wanted))
    taken = {record.id: row for row, record in enumerate(existing) if record}
    for row, external_id in wanted:
        if first_rows[external_id] != row:
            _report_repeat(draft, row, first_rows[external_id], ID)
        elif match := _only(draft, row, ID, by_id[external_id]):
            _take(draft, row, ID, match, taken)
    if natural_key:
        _match_the_rest(draft, natural_key, taken)
    _note_unmatchable(draft, natural_key)


def match_on(draft: ImportDraft, keys: Sequence[tuple[str, ...]]) -> None:
    """For a kind with few records and no external id. A key counts if no earlier one differs."""

    def marks_of(value: Callable[[str], str | None]) -> list[tuple[str, ...] | None]:
        marks = (tuple(match_key(value(name) or "") for name in key) for key in keys)
        return [mark if all(mark) else None for mark in marks]

    known: dict[object, list[Record]] = defaultdict(list)
    for record in draft.records.every(draft.kind):
        for numbered in enumerate(marks_of(record.get)):
            known[numbered].append(record)
    taken = {record.id: row for row, record in enumerate(draft.existing) if record}
    first_rows: dict[object, int] = {}
    for row, record_of_row in enumerate(list(draft.existing)):
        marks = marks_of(partial(draft.cell, row))
        given = [(rank, mark) for rank, mark in enumerate(marks) if mark]
        if record_of_row or not given:
            continue
        if first_rows.setdefault(given[0], row) != row:
            _report_repeat(draft, row, first_rows[given[0]], keys[given[0][0]][-1])
            continue
        for rank, mark in given:
            earlier = [name for each, _ in given if each < rank for name in keys[each]]
            matches = [r for r in known[rank, mark] if not any(map(r.get, earlier))]
            if match := _only(draft, row, keys[rank][-1], matches):
                _take(draft, row, keys[rank][-1], match, taken)
                break


def several(kind: Kind, value: str, matches: Sequence[Record]) -> str:
    ids = ", ".join(match.id for match in matches[:3]) + (", …" if len(matches) > 3 else "")
    return f"{quoted(value)} could be any of {len(matches):,} {kind.plural} ({ids})"


def _match_the_rest(draft: ImportDraft, field: str, taken: dict[str, int]) -> None:
    """A row with an id takes over only a record without one, as a deal's import leaves them."""
    existing, key = draft.existing, draft.kind.declared[field].key
    ids = [a or b for a, b in zip(draft.column(ID), draft.column(OWN_ID), strict=True)]
    unmatched = [value for row, value in draft.filled(field) if existing[row] is None]
    by_key = Index(draft.records, draft.kind, field, unmatched)
    first_rows: dict[str | int, int] = {}
    without_id: dict[str | int, Sequence[Record]] = {}
    for row, value in draft.filled(field):
        first = first_rows.setdefault(same := key(value), row)
        if first == row:
            without_id[same] = [record for record in by_key[value] if not record.get(ID)]
        elif not (ids[row] and ids[first]):
            _report_repeat(draft, row, first, field, "; if they are not the same, give each an id")
            continue
        if existing[row]:
            continue
        if match := _only(draft, row, field, without_id[same] if ids[row] else by_key[value]):
            _take(draft, row, field, match, taken)
            # It differs at most in letter case or spacing, which is no reason to rewrite it.
            draft.values[field][row] = match.get(field)


def _take(draft: ImportDraft, row: int, field: str, match: Record, taken: dict[str, int]) -> None:
    if taken.setdefault(match.id, row) != row:
        other = draft.lines[taken[match.id]]
        draft.report(row, field, f"this row and line {other} could both be {match.id}")
    draft.existing[row] = match


def _only(draft: ImportDraft, row: int, field: str, matches: Sequence[Record]) -> Record | None:
    matches = live_first(matches)
    if len(matches) > 1:
        which = several(draft.kind, draft.values[field][row] or "", matches)
        draft.report(row, field, f"{which}; give each its own {ID}")
    return matches[0] if len(matches) == 1 else None


def _report_repeat(draft: ImportDraft, row: int, first: int, field: str, advice: str = "") -> None:
    value = quoted(draft.values[field][row] or "")
    draft.report(row, field, f"{value} is also on line {draft.lines[first]}{advice}")


def _note_unmatchable(draft: ImportDraft, natural_key: str | None) -> None:
    keys = [key for key in (OWN_ID, ID, natural_key) if key]
    if used := [key for key in keys if key in draft.values]:
        known = sum(record is not None for record in draft.existing)
        draft.notes.append(
            f"Rows are matched on {', then '.join(used)}:"
            f" {known:,} of {len(draft.lines):,} already here."
        )
    if count := sum(not any(row) for row in zip(*map(draft.column, keys), strict=True)):
        draft.notes.append(
            f"{counted(count, 'row')} with no {' or '.join(['id', *keys[2:]])} cannot be matched,"
            " so importing this file again would create duplicates."
        )
