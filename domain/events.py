"""What every event has, whatever it is about."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import ClassVar, TypeVar

from msgspec import Struct
from msgspec.structs import replace

State = TypeVar("State")


class Event(Struct, frozen=True, omit_defaults=True):
    """A fact. Its topic and its fields are storage format: a new shape takes a new topic."""

    topic: ClassVar[str]
    is_bookkeeping: ClassVar[bool] = False
    """If so, it is no act of its own, and stays off the audit trail."""
    concerns_every_workspace: ClassVar[bool] = False
    """If so, each workspace's auditors see it when it happens in none."""

    @property
    def type(self) -> str:
        """The topic without its version."""
        return self.topic.partition("/")[0]


class Actor(Struct, frozen=True, omit_defaults=True):
    """Who acted, through what, and where. With no user, it was the store's operator."""

    app: str
    user: str | None = None
    connection: str | None = None
    connector: str | None = None
    workspace: str | None = None

    def is_same_as(self, other: "Actor") -> bool:
        """A connection stays the same when an erasure changes its label."""
        return self == other or (bool(self.connection) and replace(self, app=other.app) == other)


class Recorded(Struct, frozen=True, gc=False):
    """An event at its place in the log."""

    position: int
    stream: str
    version: int
    at: datetime
    actor: Actor
    event: Event


Evolve = Callable[[State | None, Recorded], State | None]


def fold(evolve: Evolve[State], history: Iterable[Recorded]) -> State | None:
    state: State | None = None
    for recorded in history:
        state = evolve(state, recorded)
    return state
