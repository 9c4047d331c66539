"""A connection's stream: one person's approval of one app, on one connector.

Every token descends from a connection, and is good only while that lasts.
"""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from countermand.domain.access.members import Member
from countermand.domain.events import Actor, Event, Recorded


class App(Struct, frozen=True, omit_defaults=True):
    id: str
    """What a workspace's list of allowed apps names."""
    name: str
    """Its label. Unless it is verified, the app chose most of it, so it proves nothing."""
    verified: bool = False


class Consent(Struct, frozen=True):
    may_write: bool
    areas: tuple[str, ...] | None = None
    """None is every area, those that a later release adds included."""

    @property
    def wording(self) -> str:
        return "View and make changes" if self.may_write else "View only"

    def covers(self, area: str | None) -> bool:
        return area is None or self.areas is None or area in self.areas

    def narrowed_to(self, other: "Consent") -> "Consent":
        areas = self.areas if other.areas is None else tuple(filter(self.covers, other.areas))
        return Consent(self.may_write and other.may_write, areas)


class Approval(Struct, frozen=True):
    """What a person agreed to."""

    user: str
    workspace: str | None
    app: App
    consent: Consent


class ConnectionOpened(Event, frozen=True):
    topic = "connection.opened/1"
    connector: str
    user: str
    workspace: str | None
    app: App
    consent: Consent
    outlives_workspace: bool = False
    reaches_client_accounts: bool = False


class ConnectionNarrowed(Event, frozen=True):
    topic = "connection.narrowed/1"
    consent: Consent


class ConnectionPaused(Event, frozen=True):
    topic = "connection.paused/1"
    why: str


class ConnectionResumed(Event, frozen=True):
    topic = "connection.resumed/1"


class ConnectionEnded(Event, frozen=True):
    topic = "connection.ended/1"
    why: str


ConnectionEvent = (
    ConnectionOpened | ConnectionNarrowed | ConnectionPaused | ConnectionResumed | ConnectionEnded
)


class Connection(Struct, frozen=True):
    id: str
    connector: str
    user: str
    workspace: str | None
    """Where a call acts unless it names a workspace."""
    app: App
    consent: Consent
    outlives_workspace: bool
    """Goes on, in the person's other workspaces, when they leave that one."""
    reaches_client_accounts: bool
    opened_at: datetime
    paused_because: str | None = None
    resumes: int = 0
    ended: bool = False

    def reaches(self, member: Member) -> bool:
        return self.reaches_client_accounts or not member.via_portal

    def actor(self, workspace: str | None) -> Actor:
        return Actor(self.app.name, self.user, self.id, self.connector, workspace)


def evolve(connection: Connection | None, recorded: Recorded) -> Connection | None:
    match recorded.event:
        case ConnectionOpened() as opened:
            return Connection(recorded.stream, opened_at=recorded.at, **asdict(opened))
        case ConnectionNarrowed(consent) if connection:
            return replace(connection, consent=consent)
        case ConnectionPaused(why) if connection:
            return replace(connection, paused_because=why)
        case ConnectionResumed() if connection:
            return replace(connection, paused_because=None, resumes=connection.resumes + 1)
        case ConnectionEnded() if connection:
            return replace(connection, ended=True)
    return connection


def narrow(connection: Connection, to: Consent) -> list[ConnectionNarrowed]:
    """Access can only shrink. To widen it, the person approves the app again."""
    consent = connection.consent.narrowed_to(to)
    return (
        [] if connection.ended or consent == connection.consent else [ConnectionNarrowed(consent)]
    )


def pause(connection: Connection, why: str) -> list[ConnectionPaused]:
    return [] if connection.ended or connection.paused_because else [ConnectionPaused(why)]


def resume(connection: Connection) -> list[ConnectionResumed]:
    return [ConnectionResumed()] if connection.paused_because and not connection.ended else []


def end(connection: Connection, why: str) -> list[ConnectionEnded]:
    return [] if connection.ended else [ConnectionEnded(why)]
