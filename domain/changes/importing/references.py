"""Turns the names in a column into ids, and creates the records that are missing."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from countermand.domain.changes.fields import Owner, Reference
from countermand.domain.changes.importing.cells import is_placeholder
from countermand.domain.changes.importing.columns import heading_key
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.matching import Index, live_first, several
from countermand.domain.changes.importing.problems import listed, quoted
from countermand.domain.changes.kinds import ARCHIVED, PERSON, Kind
from countermand.domain.changes.plans import Create, Records
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.inputs import is_email
from countermand.domain.text import counted, match_key

# HubSpot writes an associated contact as "Ada Ash (ada@example.com)".
_WITH_EMAIL = re.compile(r"(.+) \(([^@\s()]+@[^@\s()]+\.[^@\s()]+)\)")


def resolve(draft: ImportDraft, field: Reference, *, may_create: bool) -> None:
    target = draft.records.kinds[field.to]
    scope = scope_of(draft.kind, target)
    known = _known_as(draft.records, target, draft.first_rows(field.name), scope)
    holds_ids = heading_key(draft.headings[field.name]).endswith(("id", "ids"))
    created: dict[tuple[str, str | None], Create] = {}
    ids: list[str | None] = [None] * len(draft.lines)
    archived: dict[str, str] = {}
    for row, name in draft.filled(field.name):
        within = draft.value(row, scope) if scope else None
        named = known[name]
        matches = named.within(within) or (() if may_create else named.within(None))
        if (current := draft.current(row, field.name)) in named.ids:
            ids[row] = current
        elif len(matches) == 1:
            ids[row] = matches[0].id
            if matches[0].get(ARCHIVED.name):
                archived[matches[0].id] = matches[0].name
        elif matches:
            draft.report(row, field.name, f"{several(target, name, matches)}; put its id instead")
        elif holds_ids or is_id(name):
            advice = f"import the {target.plural} first, or use --map COLUMN=custom"
            draft.report(row, field.name, f"no {target.name} has the id {quoted(name)}; {advice}")
        elif not may_create:
            advice = f"import the {target.plural} first"
            draft.report(row, field.name, f"no {target.name} goes by {quoted(name)}; {advice}")
        else:
            key = named.key, None if is_email(named.key) else within
            if key not in created:
                created[key] = _new(draft.records, target, name, {scope: within} if scope else {})
            ids[row] = created[key].id
    draft.values[field.name] = ids
    add_created(draft, target, list(created.values()))
    if archived:
        draft.notes.append(f"Linked to archived {target.plural}: {listed([*archived.values()])}.")


def is_plain_name(name: str) -> bool:
    """Whether a cell that holds it is looked up just as it is written."""
    is_special = is_id(name) or is_placeholder(name) or _WITH_EMAIL.fullmatch(name)
    return name.isprintable() and not is_special


def add_created(
    draft: ImportDraft, kind: Kind, created: Sequence[Create], labels: list[str] | None = None
) -> None:
    if created:
        draft.others += created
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
        self._matches = matches = live_first(matches)
        self._by_scope: dict[str | None, list[Record]] = defaultdict(list)
        for match in matches:
            # An id or an email address means one record, wherever that belongs.
            is_namesake = match_key(match.name) == self.key and not is_email(name)
            self._by_scope[match.get(scope) if scope and is_namesake else None].append(match)

    def within(self, scope: str | None) -> Sequence[Record]:
        if scope is None:
            return self._matches
        return self._by_scope.get(scope) or self._by_scope.get(None, ())


def scope_of(kind: Kind, target: Kind) -> str | None:
    """A reference that both kinds have, which tells namesakes apart: a contact's account."""
    shared = (f for f in target.references if f in kind.references and not isinstance(f, Owner))
    return next((field.name for field in shared), None)


def _known_as(
    records: Records, kind: Kind, names: Collection[str], scope: str | None
) -> dict[str, _Named]:
    sought = {name: _parts(kind, name)[1] or name for name in names}
    indexes = [Index(records, kind, field, sought.values()) for field in kind.known_by]
    by_id = records.load([name for name in names if is_id(name) and kind_of(name) == kind.name])
    known = {}
    for name in names:
        matches = {record.id: record for index in indexes for record in index[sought[name]]}
        if name in by_id and records.can_see(by_id[name]):
            matches = {name: by_id[name]}
        known[name] = _Named(sought[name], list(matches.values()), scope)
    return known


def _parts(kind: Kind, cell: str) -> tuple[str, str | None]:
    """The name in a cell, and the email address if there is one."""
    if "email" not in kind.known_by:
        return cell, None
    both = _WITH_EMAIL.fullmatch(cell)
    return (both[1], both[2]) if both else (cell, cell if is_email(cell) else None)


def _new(records: Records, kind: Kind, cell: str, given: dict[str, str | None]) -> Create:
    name, email = _parts(kind, cell)
    values = {field.name: field.default(records) for field in kind.fields} | given
    return Create(records.new_id(kind), values | {"name": name, "email": email})
