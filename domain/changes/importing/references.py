"""Turns the names in a column into ids, and creates the records that are missing."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from countermand.domain.changes.fields import Owner, Reference
from countermand.domain.changes.importing.columns import heading_key
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.matching import Index, several
from countermand.domain.changes.importing.problems import listed, quoted
from countermand.domain.changes.kinds import PERSON, Kind
from countermand.domain.changes.plans import Create, Records
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.inputs import is_email
from countermand.domain.text import counted, match_key


def resolve(draft: ImportDraft, field: Reference) -> None:
    target = draft.records.kinds[field.to]
    scope = _scope(draft.kind, target)
    known = _known_as(draft.records, target, draft.first_rows(field.name), scope)
    holds_ids = heading_key(draft.headings[field.name]).endswith(("id", "ids"))
    created: dict[tuple[str, str | None], Create] = {}
    ids: list[str | None] = [None] * len(draft.lines)
    for row, name in draft.filled(field.name):
        within = (draft.cell(row, scope) or draft.current(row, scope)) if scope else None
        named = known[name]
        matches = named.within(within)
        if (current := draft.current(row, field.name)) in named.ids:
            ids[row] = current
        elif len(matches) == 1:
            ids[row] = matches[0].id
        elif matches:
            draft.report(row, field.name, f"{several(target, name, matches)}; put its id instead")
        elif holds_ids or is_id(name):
            advice = f"import the {target.plural} first, or use --map COLUMN=custom"
            draft.report(row, field.name, f"no {target.name} has the id {quoted(name)}; {advice}")
        else:
            key = named.key, None if is_email(name) else within
            if key not in created:
                created[key] = _new(draft.records, target, name, {scope: within} if scope else {})
            ids[row] = created[key].id
    draft.values[field.name] = ids
    add_created(draft, target, list(created.values()))


def add_created(
    draft: ImportDraft, kind: Kind, created: Sequence[Create], labels: list[str] | None = None
) -> None:
    if created:
        draft.created += created
        what = counted(len(created), kind.name, kind.plural)
        if kind is PERSON:
            what = f"{counted(len(created), 'owner')} without a sign-in"
        names = labels or [step.values["name"] or "" for step in created]
        draft.notes.append(f"Will create {what}: {listed(names)}.")


class _Named:
    """The records that one cell could mean."""

    def __init__(self, name: str, matches: Sequence[Record], scope: str | None) -> None:
        self.key = match_key(name)
        self.ids = {match.id for match in matches}
        self._matches = matches
        self._by_scope: dict[str | None, list[Record]] = defaultdict(list)
        for match in matches:
            # An id or an email address means one record, wherever that belongs.
            is_namesake = match_key(match.name) == self.key and not is_email(name)
            self._by_scope[match.get(scope) if scope and is_namesake else None].append(match)

    def within(self, scope: str | None) -> Sequence[Record]:
        if scope is None:
            return self._matches
        return self._by_scope.get(scope) or self._by_scope.get(None, ())


def _scope(kind: Kind, target: Kind) -> str | None:
    """A reference that both kinds have, which tells namesakes apart: a contact's account."""
    shared = (f for f in target.references if f in kind.references and not isinstance(f, Owner))
    return next((field.name for field in shared), None)


def _known_as(
    records: Records, kind: Kind, names: Collection[str], scope: str | None
) -> dict[str, _Named]:
    indexes = [Index(records, kind, field, names) for field in kind.known_by]
    by_id = records.load([name for name in names if is_id(name) and kind_of(name) == kind.name])
    known = {}
    for name in names:
        matches = {record.id: record for index in indexes for record in index[name]}
        if name in by_id and records.can_see(by_id[name]):
            matches = {name: by_id[name]}
        known[name] = _Named(name, list(matches.values()), scope)
    return known


def _new(records: Records, kind: Kind, name: str, given: dict[str, str | None]) -> Create:
    values = {field.name: field.default(records) for field in kind.fields} | given | {"name": name}
    if "email" in kind.known_by and is_email(name):
        values["email"] = name
    return Create(records.new_id(kind), values)
