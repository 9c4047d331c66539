"""The receipt, read off the log, so that a repeated call gets the very same one."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from msgspec import Struct

from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import UNDO_WINDOW, ChangeApplied, ChangeQueued, ChangeUndone

MAX_RECORDS_LISTED = 500


class Receipt(Struct, frozen=True, omit_defaults=True):
    change_id: str
    status: Literal["queued", "applied", "undone"]
    action: str
    at: datetime
    records: list[str]
    record_count: int
    card: Card
    edits: list[str] = []
    undo_until: datetime | None = None
    hint: str | None = None


def applied_receipt(change: str, applied: ChangeApplied, at: datetime) -> Receipt:
    return Receipt(
        change,
        "applied",
        applied.action,
        at,
        card=applied.card,
        edits=sorted(applied.edits),
        undo_until=at + UNDO_WINDOW if applied.card.undoable else None,
        **_listing(applied.versions),
    )


def queued_receipt(change: str, queued: ChangeQueued, at: datetime) -> Receipt:
    hint = "It runs in the background. Fetch the change_id for its status and results."
    return Receipt(
        change, "queued", queued.action, at, [], 0, queued.card, sorted(queued.edits), hint=hint
    )


def undone_receipt(
    change: str, applied: ChangeApplied, undone: ChangeUndone, at: datetime
) -> Receipt:
    return Receipt(
        change, "undone", undone.action, at, card=undone.card, **_listing(applied.versions)
    )


def _listing(ids: Collection[str]) -> dict[str, Any]:
    return {"records": list(islice(ids, MAX_RECORDS_LISTED)), "record_count": len(ids)}
