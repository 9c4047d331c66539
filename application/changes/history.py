"""Changes already made, each with whether the caller could undo it right now."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.blame import name_of
from countermand.application.changes.paging import Page, Pager
from countermand.application.changes.reader import Reader
from countermand.application.changes.standing import as_they_stand
from countermand.application.changes.undoing import (
    STILL_RUNNING,
    check_may_undo,
    load_change,
    plan_undo,
)
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access.authority import refusal_for
from countermand.domain.changes import jobs
from countermand.domain.changes.cards import Card, Problem
from countermand.domain.changes.change import (
    UNDO_WINDOW,
    Change,
    ChangeApplied,
    ChangePreviewed,
    Moment,
    unknown_change,
)
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.changes.undo import check_undoable
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import Untrusted, fence

MAX_RECORDS_REHEARSED = 20_000
"""For one answer, newest change first."""
ALWAYS_REHEARSED = 100

Status = Literal["queued", "running", "applied", "failed", "undone", "rewound", "partly_rewound"]


class PastChange(Struct, frozen=True, omit_defaults=True):
    change_id: str
    status: Status
    action: str
    summary: str
    at: datetime
    by: Untrusted
    app: Untrusted
    can_undo: bool | None
    """None for a change too large to check here."""
    undo_until: datetime | None = None
    why_not: Untrusted | None = None
    record: dict[str, Any] | None = None
    fields: list[str] = []
    card: Card | None = None
    progress: dict[str, int] | None = None
    error: Problem | None = None


class Rehearsal(Transaction):
    """For deciding undos that are never committed. Those of one page share what they read."""

    def __init__(self, call: Call, view: View) -> None:
        super().__init__(view, call.actor, call.engine.clock())
        self.reader = Reader(self, call.lens(view), "", self.now)


def changes_by(call: Call, *, everyone: bool) -> ActivityFilter:
    if everyone and not call.authority.oversees:
        raise refusal_for(Reason.PERMISSION_DENIED)
    actor = call.actor
    user = None if everyone else actor.user
    return ActivityFilter(actor.workspace, actor.connector, user, "change.applied")


def recent_changes(
    call: Call, view: View, pager: Pager, *, everyone: bool, detailed: bool
) -> Page[PastChange]:
    wanted = changes_by(call, everyone=everyone)
    positions = view.activity.positions(wanted, before=pager.after_number, limit=pager.limit + 1)
    page = pager.page([((entry.position, ""), entry) for entry in view.log.at_positions(positions)])
    rehearsal = Rehearsal(call, view)
    found = [_check_visible(call, change) for change in as_they_stand(rehearsal, page.items)]
    # One look-up for the records of all the small ones, in place of one for each.
    touched = (change.applied.event.versions for change in found if change.applied)
    rehearsal.reader.load({id_ for ids in touched if len(ids) <= ALWAYS_REHEARSED for id_ in ids})
    listed, room = [], MAX_RECORDS_REHEARSED
    for change in found:
        past = described(call, rehearsal, change, detailed, max(room, ALWAYS_REHEARSED))
        if change.applied and not change.is_taken_back and past.can_undo is not None:
            room -= len(change.applied.event.versions)
        listed.append(past)
    return Page(listed, page.next_cursor)


def unfinished_changes(call: Call, view: View, *, everyone: bool) -> list[PastChange]:
    wanted = changes_by(call, everyone=everyone)
    return [
        past_change(call, view, job.change, detailed=False)
        for job in view.jobs.open()
        if (job.actor.workspace, job.actor.connector) == (wanted.workspace, wanted.connector)
        and wanted.user in (None, job.actor.user)
    ]


def past_change(call: Call, view: View, change_id: str, detailed: bool) -> PastChange:
    rehearsal = Rehearsal(call, view)
    return described(call, rehearsal, visible_change(call, rehearsal, change_id), detailed)


def open_to_undo(call: Call, view: View, change_ids: Iterable[str]) -> set[str]:
    """Those that are the caller's to undo, and in time. Something may yet stand in the way."""
    now, found = call.engine.clock(), set()
    # The last event will do. The first holds the preview's inputs, which may be a whole file.
    for last in view.log.latest(list(change_ids)):
        if isinstance(applied := last.event, ChangeApplied):
            change = Change(last.stream, applied.action, last.actor)
            with suppress(Refusal):
                check_may_undo(call, change, applied)
                check_undoable(Moment(applied, last.at, last.actor), now)
                found.update([change.id] if last.actor.connector == call.actor.connector else [])
    return found


def own_preview(call: Call, rehearsal: Transaction, change_id: str) -> ChangePreviewed | None:
    """If that is as far as the change has got, and this connection asked for it."""
    for last in rehearsal.latest([change_id] if is_id(change_id) else []):
        if isinstance(last.event, ChangePreviewed) and last.actor.is_same_as(call.actor):
            return last.event
    return None


def visible_change(call: Call, rehearsal: Transaction, change_id: str) -> Change:
    return _check_visible(call, load_change(call, rehearsal, change_id))


def _check_visible(call: Call, change: Change) -> Change:
    author, me = change.author, call.actor
    if author.workspace != me.workspace or not (author.user == me.user or call.authority.oversees):
        raise unknown_change()
    return change


def described(
    call: Call,
    rehearsal: Rehearsal,
    change: Change,
    detailed: bool,
    room: int = MAX_RECORDS_REHEARSED,
) -> PastChange:
    """Its undo is rehearsed if it has at most `room` records."""
    made = change.applied or change.queued
    assert made is not None
    card, applied = made.event.card, change.applied
    job = None if applied else rehearsal.load(jobs.job_stream(change.id), jobs.evolve)
    progress = job.progress if job else None
    can_undo, why_not = _undoability(call, rehearsal, change, room)
    touched = applied.event.versions if applied else [shown.id for shown in card.changes]
    is_readable = may_read(call, touched)
    shows_card = detailed and is_readable and may_read(call, card.linked_ids())
    main = card.changes[0] if card.changes and is_readable else None
    return PastChange(
        change.id,
        _status(change) or ("running" if progress else "queued"),
        change.action,
        card.summary,
        made.at,
        by=fence(name_of(change.author, rehearsal.view)),
        app=fence(change.author.app),
        can_undo=can_undo,
        undo_until=None if can_undo is False else made.at + UNDO_WINDOW,
        why_not=fence(why_not) if why_not else None,
        record={"id": main.id, "name": main.name} if main else None,
        fields=list(dict.fromkeys(row.field for row in main.fields)) if main else [],
        card=card if shows_card else None,
        progress={"done": progress.records_done, "of": progress.records} if progress else None,
        error=applied.event.failure if applied else None,
    )


def may_read(call: Call, ids: Iterable[str]) -> bool:
    kinds = (call.engine.kinds[kind] for kind in set(map(kind_of, ids)))
    return all(call.authority.allows(kind.need) for kind in kinds)


def _status(change: Change) -> Status | None:
    if change.undone:
        return "undone"
    if change.rewound:
        return "rewound" if change.is_taken_back else "partly_rewound"
    if change.applied is None:
        return None
    return "failed" if change.applied.event.failure else "applied"


def _undoability(
    call: Call, rehearsal: Rehearsal, change: Change, room: int
) -> tuple[bool | None, str | None]:
    """The undo is decided as it would be for real, and then not committed."""
    if change.applied is None or change.undone:
        return False, "It is already undone." if change.undone else STILL_RUNNING
    try:
        check_may_undo(call, change, change.applied.event)
        if len(change.applied.event.versions) > room and not change.is_taken_back:
            check_undoable(change.applied, rehearsal.now)
            return None, None
        plan_undo(call, rehearsal, rehearsal.reader, change)
    except Refusal as refusal:
        if refusal.reason is Reason.UNAVAILABLE:
            raise
        return False, refusal.detail or refusal.message
    return True, None
