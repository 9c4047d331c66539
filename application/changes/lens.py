"""A workspace's records as one person may see them. Hidden and missing records read the same."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from countermand.application.changes.queries import Order, Selection
from countermand.application.ports import View
from countermand.domain.access.authority import Authority
from countermand.domain.changes.conditions import Condition, Tally, combined
from countermand.domain.changes.kinds import ARCHIVED, PERSON, Kind, Kinds, referenced_ids
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.refusals import MAX_CANDIDATES, Candidate, Reason, Refusal, not_found


class Lens:
    def __init__(self, view: View, authority: Authority, kinds: Kinds) -> None:
        self.view = view
        self.authority = authority
        self.kinds = kinds
        self.workspace = authority.workspace.id

    @property
    def me(self) -> str | None:
        return self.authority.member.person if self.authority.member else None

    def can_see(self, record: Record) -> bool:
        kind = self.kinds[record.kind]
        if self.sees_all(kind):
            return True
        only = self._sees_only(kind)
        if only and kind.owner_field and record.get(kind.owner_field) != only:
            return False
        return self.authority.allows(kind.need)

    def select(
        self, kind: Kind, *conditions: Condition, archived: bool = False, hidden: bool = False
    ) -> Selection:
        """Archived records are left out, unless they are asked for or a condition is about them."""
        self.authority.check(kind.need)
        if kind.is_archivable and not (
            archived or any(c.field == ARCHIVED.name for c in conditions)
        ):
            conditions = (*conditions, Condition(ARCHIVED.name, "empty"))
        if kind.owner_field and not hidden and (only := self._sees_only(kind)):
            conditions = (*conditions, Condition(kind.owner_field, "any_of", [only]))
        return Selection(self.workspace, kind, conditions)

    def total(self, selection: Selection) -> Tally:
        return combined(self.view.records.tally(selection).values())

    def sees_all(self, kind: Kind) -> bool:
        known = self.authority.kinds_in_full
        if kind.name not in known:
            is_limited = kind.owner_field and self._sees_only(kind)
            known[kind.name] = self.authority.allows(kind.need) and not is_limited
        return known[kind.name]

    def first(self, selection: Selection, limit: int) -> list[Record]:
        return [record for _, record in self.view.records.page(selection, Order(), None, limit)]

    def every(self, selection: Selection) -> list[Record]:
        return list(self.visible(self.view.records.ids(selection)).values())

    def visible(self, ids: Collection[str]) -> Mapping[str, Record]:
        found = self.view.records.get(self.workspace, ids)
        in_full = self.authority.kinds_in_full
        return {
            id_: record
            for id_, record in found.items()
            if in_full.get(kind_of(id_)) or self.can_see(record)
        }

    def linked(self, records: Sequence[Record]) -> Mapping[str, Record]:
        return self.visible(referenced_ids(self.kinds, records))

    def get(self, kind: Kind, reference: str) -> Record:
        record_id = self.identify(kind, reference)
        if record := self.visible([record_id]).get(record_id):
            return record
        raise not_found(kind.name)

    def identify(self, kind: Kind, reference: str) -> str:
        """The id that a reference means. An id is taken at its word, but for its kind."""
        self.authority.check(kind.need)
        if is_id(reference):
            if kind_of(reference) != kind.name:
                raise not_found(kind.name, f"That id is not of the form {kind.name}:<id>.")
            return reference
        if kind is PERSON and self.me and reference.casefold() == "me":
            return self.me
        matches = self._known_as(kind, reference)
        if len(matches) > 1:
            linked = self.linked(matches)
            raise Refusal(
                Reason.AMBIGUOUS_REFERENCE,
                f"More than one {kind.name} goes by that name.",
                "Ask the person which one they mean, then pass its id.",
                candidates=[Candidate(match.id, kind.label(match, linked)) for match in matches],
            )
        if not matches:
            raise not_found(kind.name)
        return matches[0].id

    def show(self, records: Sequence[Record], *, detailed: bool) -> list[dict[str, Any]]:
        linked = self.linked(records)
        return [self.kinds[record.kind].show(record, linked, detailed) for record in records]

    def _sees_only(self, kind: Kind) -> str | None:
        return (
            self.me if kind.is_private and not self.authority.oversees else self.authority.sees_only
        )

    def _known_as(self, kind: Kind, name: str) -> list[Record]:
        selections = (self.select(kind, Condition(f, "any_of", [name])) for f in kind.known_by)
        found = {r.id: r for selection in selections for r in self.first(selection, MAX_CANDIDATES)}
        return list(found.values())
