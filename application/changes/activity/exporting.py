"""The whole trail, oldest first and in constant memory, from a cursor that outlasts restarts."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

from countermand.application.changes.activity.entries import (
    Entry,
    called_entries,
    for_calls,
    heads,
    kept_at,
    logged_entries,
)
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.activity.records import field_changes
from countermand.application.engine import Engine, new_id
from countermand.application.ports import Store, View
from countermand.domain.changes.activity import Exported
from countermand.domain.events import Actor
from countermand.domain.refusals import invalid

PAGE_SIZE = 250
WINDOW = 50_000
"""How many positions one query may pass over, however few of them match."""

_Find = Callable[[int, int, bool], Awaitable[Sequence[Entry]]]


class Cursor(NamedTuple):
    """How far each source has been read. Both number their entries in commit order."""

    log: int = 0
    calls: int = 0

    def __str__(self) -> str:
        return f"{self.log}-{self.calls}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := re.fullmatch("([0-9]{1,18})-([0-9]{1,18})", text):
            return cls(int(found[1]), int(found[2]))
        raise invalid("after", "should be an entry's cursor, such as 120-45")

    def at(self, source: str, position: int) -> Self:
        return self._replace(**{source: position})


async def record_export(engine: Engine, actor: Actor, what: str, format_: str) -> None:
    exported = Exported(what, format_)
    await engine.transact(actor, lambda it: it.record(new_id("export"), [exported]))


async def trail(
    store: Store, wanted: ActivityFilter, after: Cursor, last: int | None = None
) -> AsyncIterator[tuple[Cursor, Entry]]:
    """What there is now, each with the cursor to go on from. With `last`, only the newest."""
    end = Cursor(*await heads(store))
    if after.log > end.log or after.calls > end.calls:
        raise invalid("after", "is past the end of this store's trail", "Start again without it.")
    if last:
        start = end
        async for entry in _merged(store, wanted, after, end, backwards=True):
            start, last = start.at(entry.source, entry.position - 1), last - 1
            if not last:
                break
        after = start

    async def entries(cursor: Cursor) -> AsyncIterator[tuple[Cursor, Entry]]:
        async for entry in _merged(store, wanted, cursor, end, backwards=False):
            cursor = cursor.at(entry.source, entry.position)
            yield cursor, entry

    return entries(after)


async def _merged(
    store: Store, wanted: ActivityFilter, after: Cursor, end: Cursor, *, backwards: bool
) -> AsyncIterator[Entry]:
    logged = _walk(partial(_logged, store, wanted), after.log, end.log, backwards)
    of_calls = await for_calls(store, wanted)
    called = _walk(partial(_called, store, of_calls), after.calls, end.calls, backwards)
    event, call = await anext(logged, None), None if wanted.field else await anext(called, None)
    while event or call:
        if event and (call is None or (event.at <= call.at) != backwards):
            yield event
            event = await anext(logged, None)
        elif call:
            yield call
            call = await anext(called, None)


async def _walk(find: _Find, after: int, until: int, backwards: bool) -> AsyncIterator[Entry]:
    while after < until:
        low = max(after, until - WINDOW) if backwards else after
        high = min(until, low + WINDOW)
        entries = await find(low, high, backwards)
        for entry in entries:
            yield entry
        if backwards:
            until = entries[-1].position - 1 if entries else low
        else:
            after = entries[-1].position if entries else high


async def _logged(
    store: Store, wanted: ActivityFilter, after: int, until: int, backwards: bool
) -> list[Entry]:
    def query(view: View) -> list[Entry]:
        spots = (
            field_changes(view, wanted)
            if wanted.field
            else view.activity.between(wanted, after, until, PAGE_SIZE, backwards=backwards)
        )
        positions = sorted((at for _, at in spots if after < at <= until), reverse=backwards)
        return logged_entries(view, view.log.at_positions(positions[:PAGE_SIZE]))

    return await store.read(query, is_long=True)


async def _called(
    store: Store, wanted: ActivityFilter, after: int, until: int, backwards: bool
) -> list[Entry]:
    found = await store.calls.read(
        lambda calls: kept_at(
            calls, calls.between(wanted, after, until, PAGE_SIZE, backwards=backwards)
        )
    )
    return await store.read(lambda view: called_entries(view, found), is_long=True) if found else []
