"""The audit trail: each thing that was done, by whom, through what, and with which card."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import Struct

from countermand.application.changes.blame import OPERATOR
from countermand.application.changes.queries import ActivityFilter
from countermand.application.ports import Store, View
from countermand.domain.access.connections import (
    ConnectionEnded,
    ConnectionOpened,
    ConnectionPaused,
)
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.workspaces import WorkspaceConfigured
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import ChangeApplied, ChangeEvent
from countermand.domain.events import Event, Recorded
from countermand.domain.proof import LogAccepted
from countermand.domain.replays import ProjectionRebuilt, ProjectionRolledBack
from countermand.domain.sources.accounts import SourceConnected, SourceDisconnected

PAGE_SIZE = 500


class Entry(Struct, frozen=True):
    position: int
    at: datetime
    type: str
    subject: str
    """The change, connection, user, workspace or projection that it happened to."""
    action: str | None
    summary: str | None
    person: str
    user: str | None
    app: str
    connection: str | None
    connector: str | None
    workspace: str | None
    card: Card | None
    edits: dict[str, Any] | None


async def trail(
    store: Store, wanted: ActivityFilter, last: int | None = None
) -> AsyncIterator[Entry]:
    """Oldest first, in constant memory. With `last`, only that many of the newest."""
    after = None
    if last is not None:
        newest = await store.read(
            lambda view: view.activity.positions(wanted, newest_first=True, after=None, limit=last)
        )
        after = newest[-1] - 1 if newest else None
    while entries := await store.read(partial(_page, wanted, after)):
        for entry in entries:
            yield entry
        after = entries[-1].position


def _page(wanted: ActivityFilter, after: int | None, view: View) -> Sequence[Entry]:
    positions = view.activity.positions(wanted, newest_first=False, after=after, limit=PAGE_SIZE)
    page = view.log.at_positions(positions)
    users = view.access.users({found.actor.user for found in page if found.actor.user})
    return [
        _entry(recorded, users[user].name if (user := recorded.actor.user) else OPERATOR)
        for recorded in page
    ]


def _entry(recorded: Recorded, person: str) -> Entry:
    event, actor = recorded.event, recorded.actor
    change = event if isinstance(event, ChangeEvent) else None
    return Entry(
        recorded.position,
        recorded.at,
        event.type,
        _subject(recorded),
        change.action if change else None,
        change.card.summary if change else _summary(event),
        person,
        actor.user,
        actor.app,
        actor.connection,
        actor.connector,
        actor.workspace,
        change.card if change else None,
        (event.edits or None) if isinstance(event, ChangeApplied) else None,
    )


def _subject(recorded: Recorded) -> str:
    if isinstance(recorded.event, MemberEvent):
        return recorded.event.member.user
    # A token's stream is named after its hash, which tells a reader nothing.
    connection: str | None = getattr(recorded.event, "connection", None)
    return connection or recorded.stream


def _summary(event: Event) -> str | None:
    match event:
        case ConnectionOpened(app=app, consent=consent):
            return f"{app.name}: {consent.wording}."
        case ConnectionEnded(why) | ConnectionPaused(why) | LogAccepted(why):
            return why
        case (
            ProjectionRebuilt() | ProjectionRolledBack() | SourceConnected() | SourceDisconnected()
        ):
            return event.summary
        case WorkspaceConfigured(settings):
            return ", ".join(f"{name}: {value}" for name, value in settings.items())
    return event.member.role if isinstance(event, MemberEvent) else None
