"""The loop behind every write: read, decide, append, and decide again after a conflict."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Protocol, TypeVar
from weakref import WeakValueDictionary

from countermand.application.erasure.labels import Labels
from countermand.application.ports import (
    Append,
    Clock,
    Conflict,
    NewEvent,
    PerhapsSaved,
    Rewrite,
    Store,
    View,
    Watch,
)
from countermand.application.sources.figures import Source
from countermand.application.sources.services import Services
from countermand.domain.access.rates import Counted
from countermand.domain.changes.importing.sheets import OpenWorkbook
from countermand.domain.changes.kinds import Kinds
from countermand.domain.erasure.events import ERASURES
from countermand.domain.events import Actor, Event, Evolve, Recorded, State, fold
from countermand.domain.refusals import unavailable

T = TypeVar("T")
Cost = tuple[Counted, int]
MAX_ATTEMPTS = 20


def new_id(kind: str) -> str:
    return f"{kind}:{secrets.token_hex(12)}"


def new_secret(prefix: str) -> str:
    """The prefix, then 32 characters that hold 192 random bits."""
    return prefix + secrets.token_urlsafe(24)


class Transaction:
    """One attempt at a decision. It notes what was read, for the append to check."""

    def __init__(self, view: View, actor: Actor, now: datetime, sends_email: bool = False) -> None:
        self.view = view
        self.actor = actor
        """A decision that learns who is acting, or where, from what it reads may replace it."""
        self.now = now
        self.sends_email = sends_email
        self.cost: Cost | None = None
        self.rewrites: Sequence[Rewrite] = ()
        self.credentials: dict[str, str | None] = {}
        self._expected: dict[str, int] = {}
        self._written: dict[str, int] = {}
        self._events: list[NewEvent] = []
        self._watches: list[Callable[[Event], bool]] = []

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

    def record(self, stream: str, events: Iterable[Event], actor: Actor | None = None) -> None:
        """Adds to a stream. One that was not read first is expected to be new."""
        for event in events:
            version = self._written.get(stream, self._expected.setdefault(stream, 0)) + 1
            self._written[stream] = version
            self._events.append(NewEvent(stream, version, event, actor))

    def as_append(self, erasures: int) -> Append:
        """It holds only while the stream of erasures is at this version, whatever was read."""
        if not self._events:
            return Append(self.now, self.actor, (), {})
        watch = Watch(self.view.position, self._is_upset_by) if self._watches else None
        expected = {ERASURES: erasures} | self._expected
        return Append(
            self.now, self.actor, self._events, expected, watch, self.rewrites, self.credentials
        )

    def _is_upset_by(self, event: Event) -> bool:
        return any(upset_by(event) for upset_by in self._watches)


class Toll(Protocol):
    """Charges a decision's cost against rate limits."""

    async def take(self, what: Counted, amount: int) -> None: ...

    async def give_back(self, what: Counted, amount: int) -> None: ...


@dataclass
class Engine:
    store: Store
    clock: Clock
    kinds: Kinds
    sources: Mapping[str, Source]
    open_workbook: OpenWorkbook
    services: Services
    sign: Callable[[bytes], list[str]]
    """With each of the store's keys. It may read the disk."""
    sends_email: bool = False
    in_flight: set[str] = field(default_factory=set)
    """The keys of the requests that this process is carrying out."""
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _labels: Labels = field(default_factory=Labels)
    _erasures: int | None = None
    """The version of their stream when it was last read, which spares each decision a look-up."""

    async def transact(
        self,
        actor: Actor,
        decide: Callable[[Transaction], T],
        *,
        turn: str | None = None,
        toll: Toll | None = None,
        is_long: bool = False,
    ) -> T:
        """Commits what `decide` records. It may run several times, so it has no side effects.

        Calls that name the same `turn` go one at a time. The log would keep them correct anyway;
        this spares duplicates of one request from each being charged for the change.
        """
        for _ in range(MAX_ATTEMPTS):
            try:
                async with self._turns.setdefault(turn, asyncio.Lock()) if turn else nullcontext():
                    if (erasures := self._erasures) is None:
                        erasures = self._erasures = await self.store.read(_erasures)
                    result, append, cost = await self.store.read(
                        partial(self._attempt, actor, decide, erasures), is_long=is_long
                    )
                    await self._commit(append, cost, toll)
                    return result
            except Conflict as conflict:
                if conflict.stream == ERASURES:
                    self._erasures = None
                else:  # The losers on a busy stream take turns, or all but one would lose again.
                    turn = conflict.stream
        raise unavailable("The records kept changing while this ran, so nothing was changed.")

    def _attempt(
        self, actor: Actor, decide: Callable[[Transaction], T], erasures: int, view: View
    ) -> tuple[T, Append, Cost | None]:
        actor = self._labels.up_to_date(actor, erasures, view)
        transaction = Transaction(view, actor, self.clock(), self.sends_email)
        return decide(transaction), transaction.as_append(erasures), transaction.cost

    async def _commit(self, append: Append, cost: Cost | None, toll: Toll | None) -> None:
        """Appends even if there are no events: a replayed answer also promises to be readable."""
        if not (toll and cost):
            return await self.store.append(append)
        await toll.take(*cost)
        try:
            return await self.store.append(append)
        except Exception as error:
            if not isinstance(error, PerhapsSaved):
                await toll.give_back(*cost)
            raise


def _erasures(view: View) -> int:
    return max((last.version for last in view.log.latest([ERASURES])), default=0)
