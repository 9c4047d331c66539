"""A change's stream: previewed, queued, applied, undone, each at most once and in that order.

Between the last two it may be rewound, and reinstated by the undo of that rewind.

The stream is named after the hash of the preview token, so using a token twice would be writing
one stream version twice, which the log refuses.
"""

from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.access.tokens import hash_of
from countermand.domain.changes.cards import Card, Problem
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.events import Actor, Event, Recorded
from countermand.domain.refusals import Reason, Refusal, not_found

PREVIEW_LIFETIME = timedelta(minutes=15)
REPLAY_WINDOW = timedelta(minutes=10)
UNDO_WINDOW = timedelta(days=7)

EventT = TypeVar("EventT", bound=Event)


class ChangePreviewed(Event, frozen=True):
    topic = "change.previewed/1"
    action: str
    token_hash: str
    inputs: dict[str, Any]
    card: Card
    fingerprint: str
    versions: dict[str, int] = {}
    """The version of each existing record that it would write."""
    meanings: dict[str, str] = {}
    """The id that each name in the inputs meant, which it goes on meaning at apply."""
    write_count: int = 0
    emailed: list[str] = []
    """The users whom it would email."""


class ChangeQueued(Event, frozen=True):
    topic = "change.queued/1"
    action: str
    card: Card
    edits: dict[str, Any] = {}


class ChangeApplied(Event, frozen=True):
    topic = "change.applied/1"
    action: str
    card: Card
    versions: dict[str, int] = {}
    """The version at which each record was written, the main record first."""
    edits: dict[str, Any] = {}
    failure: Problem | None = None
    """Why its job stopped early. `versions` is then what it had written by that time."""
    spent_keys: bool = False
    rewound: list[str] = []
    """If it is a rewind, the changes that it took back, wholly or in part."""
    emailed: list[str] = []
    """The users for whom it put an email in the outbox."""


class ChangeUndone(Event, frozen=True):
    topic = "change.undone/1"
    action: str
    card: Card
    versions: dict[str, int] = {}


class ChangeRewound(Event, frozen=True):
    topic = "change.rewound/1"
    is_bookkeeping = True
    action: str
    by: str
    left: dict[str, list[str]] = {}
    """The records on which it still stands; for an edit, with the fields."""


class ChangeReinstated(Event, frozen=True):
    """Its latest rewind was undone."""

    topic = "change.reinstated/1"
    is_bookkeeping = True


class KeySpent(Event, frozen=True):
    """Each key has a stream of its own, so two changes cannot both spend it."""

    topic = "key.spent/1"
    change: str
    key: str | None = None
    """A plan's own key, so that an erasure can tell whether it names the person."""


ChangeEvent = ChangePreviewed | ChangeQueued | ChangeApplied | ChangeUndone
RewindEvent = ChangeRewound | ChangeReinstated


class Moment(Struct, Generic[EventT], frozen=True):
    event: EventT
    at: datetime
    actor: Actor


class Change(Struct, frozen=True):
    id: str
    action: str
    author: Actor
    previewed: Moment[ChangePreviewed] | None = None
    queued: Moment[ChangeQueued] | None = None
    applied: Moment[ChangeApplied] | None = None
    undone: Moment[ChangeUndone] | None = None
    rewinds: tuple[Moment[ChangeRewound], ...] = ()
    """Those that stand, oldest first. A later one took what an earlier one had to leave."""

    @property
    def rewound(self) -> Moment[ChangeRewound] | None:
        return self.rewinds[-1] if self.rewinds else None

    @property
    def is_intact(self) -> bool:
        return not (self.undone or self.rewinds)

    @property
    def is_taken_back(self) -> bool:
        """Nothing of it stands."""
        return bool(self.undone or (self.rewound and not self.rewound.event.left))

    def stands_on(self, record_id: str) -> bool:
        return not self.undone and (not self.rewound or record_id in self.rewound.event.left)


def evolve(change: Change | None, recorded: Recorded) -> Change | None:
    event, at, actor = recorded.event, recorded.at, recorded.actor
    if change and isinstance(event, ChangeReinstated):
        return replace(change, rewinds=change.rewinds[:-1])
    if not isinstance(event, ChangeEvent | ChangeRewound):
        return change
    change = change or Change(recorded.stream, event.action, actor)
    match event:
        case ChangePreviewed():
            return replace(change, previewed=Moment(event, at, actor))
        case ChangeQueued():
            return replace(change, queued=Moment(event, at, actor))
        case ChangeApplied():
            return replace(change, applied=Moment(event, at, actor))
        case ChangeUndone():
            return replace(change, undone=Moment(event, at, actor))
        case ChangeRewound():
            return replace(change, rewinds=(*change.rewinds, Moment(event, at, actor)))


def change_id(token_hash: str) -> str:
    return f"change:{token_hash[:24]}"


def is_change_id(reference: str) -> bool:
    return is_id(reference) and kind_of(reference) == "change"


def key_stream(*parts: str) -> str:
    return f"key:{hash_of(' '.join(parts))}"


def unknown_preview() -> Refusal:
    return not_found("preview for this connection", "Preview the change and use its token.")


def unknown_change() -> Refusal:
    return not_found("change", "list_changes shows recent changes and their ids.")


def preview_of(
    change: Change | None, token_hash: str, actor: Actor
) -> tuple[Change, Moment[ChangePreviewed]]:
    """The preview behind a token, which is good only for whoever asked for it."""
    preview = change.previewed if change else None
    if (
        change is None
        or preview is None
        or preview.event.token_hash != token_hash
        or not preview.actor.is_same_as(actor)
    ):
        raise unknown_preview()
    return change, preview


def check_not_expired(preview: Moment[ChangePreviewed], now: datetime) -> None:
    if now >= preview.at + PREVIEW_LIFETIME:
        raise Refusal(
            Reason.CHANGE_REFUSED,
            "The preview is more than 15 minutes old, so nothing was changed.",
            "Preview again.",
        )


def check_same_edits(
    change: str, first: ChangeQueued | ChangeApplied, edits: dict[str, Any]
) -> None:
    if edits != first.edits:
        raise Refusal(
            Reason.CHANGE_REFUSED,
            f"This token was already applied, with other edits, as {change}.",
            "Preview a new change, or undo that one.",
        )


def stale(what: str, detail: str | None = None) -> Refusal:
    return Refusal(
        Reason.STALE_PREVIEW,
        f"{what} changed after the preview, so nothing was changed.",
        "Preview again.",
        detail=detail,
    )
