"""Planning a rewind: which changes it covers, what of them can go back, and what has to stay."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from countermand.application.changes.culprits import Culprits
from countermand.application.changes.reader import Reader
from countermand.application.changes.standing import standing_versions, standing_writes
from countermand.application.changes.window import Window
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.domain.changes.actions.rewinding import MAX_WRITES, Rewind
from countermand.domain.changes.cards import Leftover, RewindReport, TakenBack
from countermand.domain.changes.change import Change, ChangeRewound
from countermand.domain.changes.records import RecordEdited, Write
from countermand.domain.changes.rewind import Held, Rewinder, parts_of
from countermand.domain.changes.undo import Blocked, check_undoable
from countermand.domain.refusals import Refusal, refused
from countermand.domain.text import Untrusted, counted, fence

CheckMayMake = Callable[[str, Iterable[str]], None]

_SPENT = "Outside ids that these changes counted stay spent, so sending one again adds nothing."
_CANCEL_OUT = "They cancel out, so no record changes and the rewind cannot be undone."
_EMAILED = "Emails that these changes have sent stay sent."


class Rewinding(Struct, frozen=True):
    writes: Sequence[Write]
    rewound: dict[str, ChangeRewound]
    """By the change that each is for."""
    report: RewindReport
    notes: Sequence[str]

    @property
    def fingerprint(self) -> str:
        """Of what its writes do not show."""
        left = [(x.change_id, x.record and x.record["id"], x.fields) for x in self.report.leftovers]
        essence = self.rewound, left
        return hashlib.sha256(msgspec.json.encode(essence, order="sorted")).hexdigest()

    def summary(self, of_writes: str) -> str:
        whole = sum(not taken.in_part for taken in self.report.changes)
        shares = [counted(whole, "change")] if whole else []
        if in_part := len(self.report.changes) - whole:
            shares.append(f"part of {counted(in_part, 'other' if whole else 'change')}")
        words = [f"Rewinds {' and '.join(shares)}." if shares else "There is nothing to rewind."]
        if shares:
            words.append(of_writes if self.writes else _CANCEL_OUT)
        if leftovers := len(self.report.leftovers):
            words.append(f"Leaves {counted(leftovers, 'thing')} that cannot go back.")
        return " ".join(words)


def plan_rewind(
    call: Call, transaction: Transaction, reader: Reader, asked: Rewind, may_make: CheckMayMake
) -> Rewinding:
    window = Window(call, transaction.view, asked, reader.now)
    covered = window.changes(transaction)
    ids, tally = {change.id for change in covered}, _Tally(transaction, reader)
    candidates = []
    for change in covered:
        if _is_spent(change, ids):
            continue
        if why := _why_it_all_stays(change, reader, may_make):
            tally.leave(change, why)
        else:
            candidates.append(change)
    written = [id_ for change in candidates for id_ in standing_versions(change)]
    _check_size(len(written))
    reader.load(written)  # In one read, and not one for each change.
    writes_of = {change.id: standing_writes(transaction, reader, change) for change in candidates}
    rewinder = Rewinder(reader, [w for ws in writes_of.values() for w in ws], transaction.now)
    for change in candidates:
        assert change.applied is not None
        writes, action = writes_of[change.id], call.connector.action_named.get(change.action)
        parts = parts_of(
            [write.record.id for write in writes],
            change.applied.event.card.items,
            is_separable=bool(action and action.is_separable),
        )
        tally.add(change, writes, rewinder.take_back(writes, parts))
    leftovers = [*tally.leftovers, *window.unfinished(), *window.undos(ids)]
    leftovers.sort(key=lambda leftover: leftover.at, reverse=True)
    notes = [_SPENT] * tally.has_spent_keys + [_EMAILED] * tally.has_emailed
    report = RewindReport(tally.taken_back, leftovers)
    return Rewinding(rewinder.writes(reader.change), tally.rewound, report, notes)


def _is_spent(change: Change, covered: set[str]) -> bool:
    """Whether nothing of it is left, or it only took back what this rewind would."""
    assert change.applied is not None
    applied = change.applied.event
    is_in_step = bool(applied.rewound) and covered.issuperset(applied.rewound)
    return change.is_taken_back or not applied.versions or is_in_step


def _why_it_all_stays(change: Change, reader: Reader, may_make: CheckMayMake) -> str | None:
    assert change.applied is not None
    if change.applied.event.rewound:
        return "It is a rewind of other changes. Undo it on its own to bring those back."
    try:
        may_make(change.action, change.applied.event.versions)
        check_undoable(change.applied, reader.now)
    except Refusal as refusal:
        return refusal.message
    return None


def _check_size(count: int) -> None:
    if count > MAX_WRITES:
        raise refused(
            f"Those changes wrote {count:,} records, and one rewind can take back {MAX_WRITES:,}.",
            "Undo a large import on its own, or rewind the later part of the window first.",
        )


class _Tally:
    """What becomes of each change."""

    def __init__(self, transaction: Transaction, reader: Reader) -> None:
        self._reader = reader
        self._culprits = Culprits(transaction.view, reader)
        self.rewound: dict[str, ChangeRewound] = {}
        self.taken_back: list[TakenBack] = []
        self.leftovers: list[Leftover] = []
        self.has_spent_keys = self.has_emailed = False

    def leave(self, change: Change, why: str, write: Write | None = None) -> None:
        record, fields = (self._named(write), self._fields(write)) if write else (None, [])
        self.leftovers.append(Leftover(*_heading(change), fence(why), record, fields))

    def add(self, change: Change, writes: Sequence[Write], held: Sequence[Held]) -> None:
        assert change.applied is not None
        left: dict[str, list[str]] = {}
        for each in held:
            why = self._why(each.cause, each.writes)
            is_all = len(each.writes) == len(writes) > 1
            for listed in [None] if is_all else each.writes:
                self.leave(change, why, listed)
            for write in each.writes:
                left.setdefault(write.record.id, []).extend(_edited(write))
        if any(
            write.record.id not in left or len(left[write.record.id]) < len(_edited(write))
            for write in writes
        ):
            self.rewound[change.id] = ChangeRewound(change.action, self._reader.change, left)
            self.taken_back.append(TakenBack(*_heading(change), self._named(writes[0]), bool(left)))
            self.has_spent_keys |= change.applied.event.spent_keys
            self.has_emailed |= bool(change.applied.event.emailed)
        if not left:
            self._culprits.absolved.add(change.id)

    def _why(self, cause: Blocked | Refusal, writes: Sequence[Write]) -> str:
        if isinstance(cause, Blocked):
            why = self._culprits.refusal(cause).detail or ""
            # The leftover names its own record, so an id would only be in the reader's way.
            return (
                why.replace(f"refer to {writes[0].record.id}", "refer to it")
                if len(writes) == 1
                else why
            )
        return cause.message

    def _named(self, write: Write) -> dict[str, Any]:
        record = self._reader.load([write.record.id]).get(write.record.id, write.record)
        name = {"name": fence(record.name)} if self._reader.can_see(record) else {}
        return {"id": record.id, **name}

    def _fields(self, write: Write) -> list[Untrusted]:
        kind = self._reader.kinds[write.record.kind]
        return [fence(kind.public_name(name)) for name in _edited(write)]


def _edited(write: Write) -> list[str]:
    return list(write.before) if isinstance(write, RecordEdited) else []


def _heading(change: Change) -> tuple[str, datetime, str, str]:
    assert change.applied is not None
    return change.id, change.applied.at, change.action, change.applied.event.card.summary
