"""The loop behind every write: read, decide, append, and decide again after a conflict."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from countermand.application.ports import Append, Clock, Conflict, NewEvent, Store, View, Watch
from countermand.domain.changes.kinds import Kinds
from countermand.domain.events import Actor, Event, Evolve, Recorded, State, fold
from countermand.domain.refusals import unavailable

T = TypeVar("T")
MAX_ATTEMPTS = 20


def new_id(kind: str) -> str:
    return f"{kind}:{secrets.token_hex(12)}"


def new_secret(prefix: str) -> str:
    """The prefix, then 32 characters that hold 192 random bits."""
    return prefix + secrets.token_urlsafe(24)


class Transaction:
    """One attempt at a decision. It notes what was read, for the append to check."""

    def __init__(self, view: View, actor: Actor, now: datetime) -> None:
        self.view = view
        self.actor = actor
        self.now = now
        self._expected: dict[str, int] = {}
        self._written: dict[str, int] = {}
        self._events: list[NewEvent] = []
        self._watches: list[Callable[[Event], bool]] = []

    def act_in(self, workspace: str | None) -> None:
        """For a decision that learns its workspace from what it reads."""
        self.actor = replace(self.actor, workspace=workspace)

    def load(self, stream: str, evolve: Evolve[State]) -> State | None:
        history = self.view.log.history(stream)
        self._expected[stream] = history[-1].version if history else 0
        return fold(evolve, history)

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        found = self.view.log.latest(streams)
        self._expected |= dict.fromkeys(streams, 0) | {last.stream: last.version for last in found}
        return found

    def watch(self, upset_by: Callable[[Event], bool]) -> None:
        """Conflicts if such an event commits that this attempt's queries could not see."""
        self._watches.append(upset_by)

    def rely_on_nothing(self) -> None:
        """Lets what was read so far change freely, for a decision that is checked again later."""
        self._expected.clear()
        self._watches.clear()

    def record(self, stream: str, events: Iterable[Event]) -> None:
        """Adds to a stream. One that was not read first is expected to be new."""
        for event in events:
            version = self._written.get(stream, self._expected.setdefault(stream, 0)) + 1
            self._written[stream] = version
            self._events.append(NewEvent(stream, version, event))

    def as_append(self) -> Append:
        if not self._events:
            return Append(self.now, self.actor, (), {})
        watch = Watch(self.view.position, self._is_upset_by) if self._watches else None
        return Append(self.now, self.actor, self._events, self._expected, watch)

    def _is_upset_by(self, event: Event) -> bool:
        return any(upset_by(event) for upset_by in self._watches)


@dataclass
class Engine:
    store: Store
    clock: Clock
    kinds: Kinds
    _queues: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def transact(self, actor: Actor, decide: Callable[[Transaction], T]) -> T:
        """Commits what `decide` records. It may run several times, so it has no side effects."""
        turn: AbstractAsyncContextManager[Any] = nullcontext()
        for _ in range(MAX_ATTEMPTS):
            try:
                async with turn:
                    result, append = await self.store.read(partial(self._attempt, actor, decide))
                    # Even with no events: a replayed answer also promises that reads will see it.
                    await self.store.append(append)
                    return result
            except Conflict as conflict:
                # The losers on a busy stream take turns, or all but one would lose again.
                turn = self._queues.setdefault(conflict.stream, asyncio.Lock())
        raise unavailable("The records kept changing while this ran, so nothing was changed.")

    def _attempt(
        self, actor: Actor, decide: Callable[[Transaction], T], view: View
    ) -> tuple[T, Append]:
        transaction = Transaction(view, actor, self.clock())
        return decide(transaction), transaction.as_append()
