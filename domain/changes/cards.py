"""The card: what a set of writes changes, from what to what, for a person to approve."""

from datetime import datetime
from typing import Any, Literal, Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import Untrusted, fence

MAX_RECORDS_SHOWN = 25
MAX_LEFTOVER_BYTES = 40_000

T = TypeVar("T")
Operation = Literal["create", "edit", "remove"]


class FieldChange(Struct, frozen=True, omit_defaults=True):
    field: str
    before: Any = msgspec.field(name="from")
    after: Any = msgspec.field(name="to")
    name: Untrusted | None = None
    """Which custom field, when `field` is `custom_fields`."""


class RecordChange(Struct, frozen=True):
    operation: Operation
    id: str
    name: Untrusted
    fields: list[FieldChange]


ItemStatus = Literal["ready", "refused", "applied", "skipped", "failed", "not_attempted"]


class Problem(Struct, frozen=True, omit_defaults=True):
    """A refusal as data, with people's text fenced."""

    code: str
    message: str
    hint: str
    reason: Untrusted | None = None
    candidates: list[dict[str, Any]] = []

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        is_reason_owed = refusal.code == Reason.CHANGE_REFUSED
        reason = refusal.detail or (refusal.message if is_reason_owed else None)
        return cls(
            refusal.code,
            refusal.message,
            refusal.hint,
            fence(reason) if reason else None,
            [{"id": found.id, "label": fence(found.label)} for found in refusal.candidates],
        )


class Item(Struct, frozen=True, omit_defaults=True):
    index: int
    status: ItemStatus
    changes: list[RecordChange] = []
    error: Problem | None = None


class Count(Struct, frozen=True, omit_defaults=True):
    operation: Operation
    kind: str
    count: int
    totals: dict[str, str] = {}
    """The records' amounts, by currency."""
    totals_before: dict[str, str] | None = None
    """Given when an edit changes them."""


class TakenBack(Struct, frozen=True, omit_defaults=True):
    change_id: str
    at: datetime
    action: str
    summary: str
    record: dict[str, Any] | None = None
    in_part: bool = False


class Leftover(Struct, frozen=True, omit_defaults=True):
    change_id: str
    at: datetime
    action: str
    summary: str
    why: Untrusted
    record: dict[str, Any] | None = None
    """Where it stays. With none, all of the change does."""
    fields: list[Untrusted] = []
    """Given for an edit."""


class RewindReport(Struct, frozen=True, omit_defaults=True):
    """Both lists are newest first."""

    changes: list[TakenBack]
    leftovers: list[Leftover]
    changes_not_shown: int = 0
    leftovers_not_shown: int = 0

    def abridged(self) -> Self:
        changes = self.changes[:MAX_RECORDS_SHOWN]
        leftovers = within_budget(self.leftovers, MAX_LEFTOVER_BYTES)
        return replace(
            self,
            changes=changes,
            leftovers=leftovers,
            changes_not_shown=len(self.changes) - len(changes),
            leftovers_not_shown=len(self.leftovers) - len(leftovers),
        )


class Card(Struct, frozen=True, omit_defaults=True):
    summary: str
    changes: list[RecordChange]
    undoable: bool
    counts: list[Count] = []
    """Given when there are several records."""
    records_not_shown: int = 0
    notes: list[Untrusted] = []
    items: list[Item] = []
    """What a batch does, or did, with each of its items."""
    rewind: RewindReport | None = None

    def linked_ids(self) -> list[str]:
        """The records that it names besides those that it changes."""
        rows = (row for change in self.changes for row in change.fields)
        values = [value for row in rows for value in (row.before, row.after)]
        if self.rewind:
            values += [taken.record for taken in self.rewind.changes]
            values += [leftover.record for leftover in self.rewind.leftovers]
        links = (link for v in values for link in (v if isinstance(v, list) else [v]))
        return [link["id"] for link in links if isinstance(link, dict) and "name" in link]


def within_budget(entries: list[T], most_bytes: int) -> list[T]:
    """The first, such as the main record, is always shown whole; the others while there is room."""
    spent = 0
    for index, entry in enumerate(entries[1:], start=1):
        spent += len(msgspec.json.encode(entry))
        if spent > most_bytes:
            return entries[:index]
    return entries
