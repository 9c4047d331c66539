"""One line of the audit trail, from an event or from a tool call."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.changes.activity.calls import CallQueries, KeptCall
from countermand.application.changes.activity.queries import ActivityFilter, Spot, moment
from countermand.application.changes.blame import OPERATOR
from countermand.application.changes.receipts import MAX_RECORDS_LISTED
from countermand.application.ports import Store, View
from countermand.domain.access.connections import ConnectionOpened
from countermand.domain.changes.activity import (
    EVERY_WORKSPACE,
    Facet,
    Outcome,
    facet_of,
    records_of,
    subject_of,
    summary_of,
)
from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import ChangeApplied, ChangeEvent
from countermand.domain.changes.records import kind_of
from countermand.domain.events import Recorded
from countermand.domain.text import counted


class Entry(Struct, frozen=True, kw_only=True):
    source: str
    """`log` or `calls`, each of which has positions of its own."""
    position: int
    at: datetime
    type: str
    outcome: Outcome
    subject: str
    """The change, connection, user, workspace or projection that it happened to."""
    action: str
    summary: str
    person: str
    user: str | None
    app: str
    connection: str | None
    connector: str | None
    workspace: str | None
    records: Sequence[str]
    record_count: int
    code: str | None = None
    card: Card | None = None
    edits: dict[str, Any] | None = None


Names = Callable[[Facet], str]


def names_of(view: View, users: Iterable[str]) -> Names:
    """A workspace that has erased someone does not know them, though others still do."""
    known = view.access.users(set(users) - {""})

    def name(facet: Facet) -> str:
        user = known.get(facet.user)
        return user.name_in(facet.workspace) if user else facet.user or OPERATOR

    return name


def apps_of(view: View, connections: Iterable[str]) -> dict[str, str]:
    first = dict.fromkeys(connections, 1)
    return dict.fromkeys(first, "") | {
        opened.stream: opened.event.app.name
        for opened in (view.log.at(first) if first else ())
        if isinstance(opened.event, ConnectionOpened)
    }


def logged_entries(view: View, events: Sequence[Recorded]) -> list[Entry]:
    subjects = (subject for subject in map(subject_of, events) if kind_of(subject) == "user")
    names = names_of(view, [*subjects, *(recorded.actor.user or "" for recorded in events)])
    return [_logged(recorded, names) for recorded in events]


def kept_at(calls: CallQueries, spots: Sequence[Spot]) -> list[KeptCall]:
    found = calls.at_positions([spot.position for spot in spots])
    return [found[spot.position] for spot in spots if spot.position in found]


def called_entries(view: View, calls: Sequence[KeptCall]) -> list[Entry]:
    names = names_of(view, (call.facet.user for call in calls))
    apps = apps_of(view, (call.facet.connection for call in calls))
    return [_called(call, names, apps[call.facet.connection]) for call in calls]


async def for_calls(store: Store, wanted: ActivityFilter) -> ActivityFilter:
    """The same filter, with its app given as that app's connections."""
    if not wanted.app:
        return wanted
    of_any_app = replace(wanted, app=None)
    facets = await store.calls.read(lambda calls: calls.facets(of_any_app))
    apps = await store.read(lambda view: apps_of(view, (facet.connection for facet in facets)))
    return replace(of_any_app, connections=[id_ for id_, app in apps.items() if app == wanted.app])


async def heads(store: Store) -> tuple[int, int]:
    """The last position of each source."""
    logged = await store.read(lambda view: view.activity.head())
    return logged, await store.calls.read(lambda calls: calls.head())


def _logged(recorded: Recorded, names: Names) -> Entry:
    event, facet, subject = recorded.event, facet_of(recorded), subject_of(recorded)
    summary = summary_of(event)
    if kind_of(subject) == "user" and subject != facet.user:
        summary = f"{summary.removesuffix('.')} ({names(replace(facet, user=subject))})."
    return Entry(
        source="log",
        position=recorded.position,
        at=recorded.at,
        subject=subject,
        summary=summary,
        card=event.card if isinstance(event, ChangeEvent) else None,
        edits=(event.edits or None) if isinstance(event, ChangeApplied) else None,
        **_shared(facet, records_of(event), names),
    )


def _called(call: KeptCall, names: Names, app: str) -> Entry:
    read = f"Read {counted(len(call.records), 'record')}." if call.records else "Read."
    return Entry(
        source="calls",
        position=call.position,
        at=moment(call.at),
        subject=call.facet.connection,
        summary=f"Refused: {call.code}." if call.code else read,
        code=call.code or None,
        **_shared(replace(call.facet, app=app), call.records, names),
    )


def _shared(facet: Facet, records: Sequence[str], names: Names) -> dict[str, Any]:
    return {
        "type": facet.type,
        "outcome": facet.outcome,
        "action": facet.action,
        "person": names(facet),
        "user": facet.user or None,
        "app": facet.app,
        "connection": facet.connection or None,
        "connector": facet.connector or None,
        "workspace": facet.workspace.removeprefix(EVERY_WORKSPACE) or None,
        "records": records[:MAX_RECORDS_LISTED],
        "record_count": len(records),
    }
