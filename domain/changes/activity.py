"""How an event reads on the audit trail.

Every event is on it unless its class says that it is bookkeeping. One that has a `summary` is
described by that, and any other by its topic, so no field is ever shown by accident.
"""

import re
from typing import Literal, get_args

from msgspec import Struct

from countermand.domain.access.connections import (
    ConnectionEnded,
    ConnectionNarrowed,
    ConnectionOpened,
    ConnectionPaused,
)
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.workspaces import WorkspaceConfigured
from countermand.domain.changes.change import (
    ChangeApplied,
    ChangeEvent,
    ChangePreviewed,
    ChangeQueued,
    ChangeUndone,
    KeySpent,
)
from countermand.domain.changes.jobs import JobEvent, PartPlanned
from countermand.domain.changes.leases import JobLeased
from countermand.domain.changes.records import Write, kind_of
from countermand.domain.events import Event, Recorded

Outcome = Literal["applied", "undone", "failed", "queued", "previewed", "read", "refused", "done"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
EVERY_WORKSPACE = "*"

# A change's own events say all that these do.
_PARTS_OF_A_CHANGE = Write | KeySpent | JobEvent | PartPlanned | JobLeased
_HASH = re.compile("[0-9a-f]{64}")


class Exported(Event, frozen=True):
    """Recorded before the first byte leaves, so one that is cut short counts too."""

    topic = "export.started/1"
    what: str
    format: str

    @property
    def summary(self) -> str:
        return f"Exported {self.what} as {self.format}."


class Facet(Struct, frozen=True, gc=False):
    """All that an entry is filtered by but its time and its records. "" is none."""

    workspace: str
    user: str
    connector: str
    app: str
    connection: str
    type: str
    action: str
    outcome: Outcome


def is_activity(event: type[Event]) -> bool:
    return not (event.is_bookkeeping or issubclass(event, _PARTS_OF_A_CHANGE))


def facet_of(recorded: Recorded) -> Facet:
    event, actor = recorded.event, recorded.actor
    return Facet(
        actor.workspace or (EVERY_WORKSPACE if event.concerns_every_workspace else ""),
        actor.user or "",
        actor.connector or "",
        actor.app,
        actor.connection or _connection_of(recorded) or "",
        event.type,
        event.action if isinstance(event, ChangeEvent) else event.type,
        _outcome(event),
    )


def records_of(event: Event) -> list[str]:
    """Those that a change wrote, or would write, the main one first."""
    if not isinstance(event, ChangeEvent):
        return []
    shown = [change.id for change in event.card.changes]
    return list(dict.fromkeys([*shown, *getattr(event, "versions", ())]))


def subject_of(recorded: Recorded) -> str:
    event, stream = recorded.event, recorded.stream
    if isinstance(event, MemberEvent):
        return event.member.user
    if connection := _connection_of(recorded):
        return connection
    # A stream that is named after a secret's hash tells a reader nothing.
    return getattr(event, "user", kind_of(stream)) if _HASH.search(stream) else stream


def summary_of(event: Event) -> str:
    if isinstance(event, ChangeEvent):
        return event.card.summary
    if own := getattr(event, "summary", None):
        return str(own)
    what, detail = re.sub("[._]", " ", event.type).capitalize(), _detail(event)
    return f"{what}: {detail.removesuffix('.')}." if detail else f"{what}."


def _detail(event: Event) -> str | None:
    match event:
        case ConnectionOpened(app=app, consent=consent):
            return f"{app.name}, {consent.wording}"
        case ConnectionNarrowed(consent):
            return consent.wording
        case ConnectionEnded(why) | ConnectionPaused(why):
            return why
        case WorkspaceConfigured(settings):
            return ", ".join(f"{name} is {value}" for name, value in settings.items())
    return event.member.role if isinstance(event, MemberEvent) else None


def _connection_of(recorded: Recorded) -> str | None:
    if kind_of(recorded.stream) == "connection":
        return recorded.stream
    return getattr(recorded.event, "connection", None)


def _outcome(event: Event) -> Outcome:
    match event:
        case ChangePreviewed():
            return "previewed"
        case ChangeQueued():
            return "queued"
        case ChangeApplied(failure=failure):
            return "failed" if failure else "applied"
        case ChangeUndone():
            return "undone"
    return "done"
