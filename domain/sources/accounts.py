"""A workspace's stream of sources: which outside accounts it has connected, under which names.

An event says what was connected and where. How to sign in there is kept apart from the log.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from countermand.domain.events import Event, Recorded
from countermand.domain.refusals import Reason, Refusal, invalid, not_found, refused

Service = Literal["ga4", "figures", "companies"]
GA4: Service = "ga4"
COMPANIES: Service = "companies"
"""A workspace has at most one of each of these two, named after its service."""
NO_SOURCE = "none"
MAX_SOURCES = 20
CONNECT_HINT = "A workspace admin can connect it under Settings, Sources."


class SourceConnected(Event, frozen=True):
    topic = "source.connected/1"
    name: str
    service: Service
    account: str
    """Names its credential. Connecting again makes a new one."""
    place: str

    @property
    def summary(self) -> str:
        return f"Connected {self.name} to {self.place}."


class SourceDisconnected(Event, frozen=True):
    topic = "source.disconnected/1"
    name: str

    @property
    def summary(self) -> str:
        return f"Disconnected {self.name}."


SourceEvent = SourceConnected | SourceDisconnected


class Account(Struct, frozen=True):
    id: str
    name: str
    service: Service
    place: str
    since: datetime


Accounts = Mapping[str, Account]


def sources_stream(workspace: str) -> str:
    return f"sources:{workspace}"


def evolve(accounts: Accounts | None, recorded: Recorded) -> Accounts | None:
    after = dict(accounts or {})
    match recorded.event:
        case SourceConnected(name, service, account, place):
            after[name] = Account(account, name, service, place, recorded.at)
        case SourceDisconnected(name):
            del after[name]
    return after


def connect(accounts: Accounts, connected: SourceConnected) -> list[SourceConnected]:
    if connected.name not in accounts and len(accounts) >= MAX_SOURCES:
        raise refused(f"A workspace has at most {MAX_SOURCES} sources.", "Disconnect one first.")
    return [connected]


def disconnect(accounts: Accounts, name: str) -> list[SourceDisconnected]:
    if name not in accounts:
        raise not_found("source", f"The connected ones are: {', '.join(accounts) or 'none'}.")
    return [SourceDisconnected(name)]


def name_taken() -> Refusal:
    return invalid("name", "belongs to a built-in source", "Choose another.")


def not_connected(name: str) -> Refusal:
    if name == GA4:
        message, code = "Google Analytics is not connected.", "ga4_not_connected"
        return Refusal(Reason.CHANGE_REFUSED, message, CONNECT_HINT, code=code)
    return refused("The source is not connected.", CONNECT_HINT)


def reconnect_needed(service: Service, why: str, detail: str | None = None) -> Refusal:
    hint = "A workspace admin can put that right, and connect it again under Settings, Sources."
    code = "ga4_reconnect_needed" if service == GA4 else None
    return Refusal(Reason.CHANGE_REFUSED, why, hint, detail=detail, code=code)


class ServiceDown(Refusal):
    """The outside service's failure, as against this server's."""

    def __init__(self, message: str) -> None:
        super().__init__(Reason.UNAVAILABLE, message, "Try again later.")
