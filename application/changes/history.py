"""Changes already made, each with whether the caller could undo it right now."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from countermand.application.changes.blame import name_of
from countermand.application.changes.paging import Page, Pager
from countermand.application.changes.queries import ActivityFilter
from countermand.application.changes.reader import Reader
from countermand.application.changes.undoing import check_may_undo, load_applied, plan_undo
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access.authority import refusal_for
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import UNDO_WINDOW, unknown_change
from countermand.domain.changes.records import kind_of
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import Untrusted, fence


class PastChange(Struct, frozen=True, omit_defaults=True):
    change_id: str
    status: Literal["applied", "undone"]
    action: str
    summary: str
    at: datetime
    by: Untrusted
    app: Untrusted
    can_undo: bool
    undo_until: datetime | None = None
    why_not: Untrusted | None = None
    record: dict[str, Any] | None = None
    fields: list[str] = []
    card: Card | None = None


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
    positions = view.activity.positions(
        wanted, newest_first=True, after=pager.after_number, limit=pager.limit + 1
    )
    page = pager.page(
        [((entry.position, ""), entry.stream) for entry in view.log.at_positions(positions)]
    )
    return Page([past_change(call, view, id_, detailed) for id_ in page.items], page.next_cursor)


def past_change(call: Call, view: View, change_id: str, detailed: bool) -> PastChange:
    # The undo is decided as it would be for real, and then not committed.
    rehearsal = Transaction(view, call.actor, call.engine.clock())
    change, applied = load_applied(call, rehearsal, change_id)
    if change.author.user != call.actor.user and not call.authority.oversees:
        raise unknown_change()
    why_not = "It is already undone." if change.undone else None
    if not change.undone:
        try:
            check_may_undo(call, change, applied.event)
            plan_undo(
                rehearsal, Reader(rehearsal, call.lens(view), change.id, rehearsal.now), applied
            )
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            why_not = refusal.detail or refusal.message
    card = applied.event.card
    kinds = (call.engine.kinds[kind] for kind in set(map(kind_of, applied.event.versions)))
    is_readable = all(call.authority.allows(kind.need) for kind in kinds)
    main = card.changes[0] if card.changes and is_readable else None
    return PastChange(
        change.id,
        "undone" if change.undone else "applied",
        change.action,
        card.summary,
        applied.at,
        by=fence(name_of(change.author, view)),
        app=fence(change.author.app),
        can_undo=why_not is None,
        undo_until=None if why_not else applied.at + UNDO_WINDOW,
        why_not=fence(why_not) if why_not else None,
        record={"id": main.id, "name": main.name} if main else None,
        fields=list(dict.fromkeys(row.field for row in main.fields)) if main else [],
        card=card if detailed and is_readable else None,
    )
