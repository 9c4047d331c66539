"""Most reads are a few look-ups by key, and a round trip costs far more than one more key in it.

So reads that wait together run on one connection, each as far as its next look-up. One statement
fetches what all of them want, and they run again. They also share the short queries that decisions
have in common, such as for a pipeline's stages. A read that needs any other query, or many keys,
goes to a worker, where it holds nobody up.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, NoReturn, TypeVar, cast

from countermand.adapters.store.postgres.database import Snapshot
from countermand.adapters.store.postgres.log import PostgresLog
from countermand.adapters.store.reading import OutOfTime, Read, Reader, Readers, SnapshotLost
from countermand.application.changes.queries import Selection
from countermand.application.ports import View
from countermand.domain.changes.records import Record
from countermand.domain.events import Recorded
from countermand.projections.changes.record_queries import RecordTables
from countermand.projections.sql import Row

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)
Fetch = Callable[[Collection[Key]], Mapping[Key, T]]
MAX_KEYS = 200
MAX_EVENT_BYTES = 100_000
MAX_FETCHES = 24
MAX_QUERIES = 16


class GatheringReaders(Readers):
    def __init__(self, readers: Sequence[Reader], gatherer: Reader) -> None:
        super().__init__(readers)
        self._gatherer = _Gatherer([gatherer])

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        try:
            return await self._gatherer.read(query, acknowledged)
        except (OutOfTime, SnapshotLost):
            return await self.read_on_worker(query, acknowledged)

    def close(self) -> None:
        self._gatherer.close()
        super().close()


class SharedSnapshot(Snapshot):
    def rows(self, sql: str, parameters: Row = ()) -> list[Any]:
        """A large event, such as an import's preview, means long work for whoever reads it."""
        found = super().rows(sql, parameters)
        if any(type(last) is bytes and len(last) > MAX_EVENT_BYTES for *_, last in found):
            raise OutOfTime
        return found


class _Unfetched(BaseException):
    """The read must run again. No handler of ordinary errors may swallow this."""


class _LookUps:
    """What one snapshot has given so far, and what is still wanted of it."""

    def __init__(self) -> None:
        self.is_alone = False
        self._found: dict[Fetch[Any, Any], dict[Any, Any]] = defaultdict(dict)
        self._wanted: dict[Fetch[Any, Any], set[Any]] = defaultdict(set)
        self._fetches = 0

    def get(self, fetch: Fetch[Key, T], keys: Collection[Key]) -> dict[Key, T]:
        if len(keys) > MAX_KEYS:
            raise OutOfTime
        found = self._found[fetch]
        if missing := [key for key in keys if key not in found]:
            self._wanted[fetch].update(missing)
            if not self.is_alone:
                raise _Unfetched
            self.fetch()
        return {key: value for key in keys if (value := found[key]) is not None}

    def fetch(self) -> None:
        while self._wanted:
            self._fetches += 1
            if self._fetches > MAX_FETCHES:
                raise OutOfTime
            fetch, keys = self._wanted.popitem()
            self._found[fetch] |= dict.fromkeys(keys) | dict(fetch(keys))


class _OnlyLookUps:
    def __getattr__(self, name: str) -> NoReturn:
        raise OutOfTime


class _Streams(_OnlyLookUps):
    def __init__(self, log: PostgresLog, look_ups: _LookUps) -> None:
        self._look_ups = look_ups
        self._histories = log.histories
        self._latest = lambda streams: {last.stream: last for last in log.latest(streams)}
        self._at = lambda places: {(one.stream, one.version): one for one in log.at_each(places)}

    def history(self, stream: str) -> Sequence[Recorded]:
        return self._look_ups.get(self._histories, [stream]).get(stream, [])

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        return list(self._look_ups.get(self._latest, streams).values())

    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]:
        return list(self._look_ups.get(self._at, versions.items()).values())


class _Records(_OnlyLookUps):
    def __init__(self, tables: RecordTables, look_ups: _LookUps) -> None:
        self._tables = tables
        self._look_ups = look_ups
        self._fetch_in = cache(lambda workspace: partial(tables.get, workspace))
        self._ids: dict[Hashable, list[str]] = {}

    def get(self, workspace: str, ids: Collection[str]) -> Mapping[str, Record]:
        return self._look_ups.get(self._fetch_in(workspace), ids)

    def ids(self, selection: Selection) -> list[str]:
        if not _is_one_range(selection):
            raise OutOfTime
        wanted = ((each.field, *each.values) for each in selection.conditions)
        asked = selection.workspace, selection.kind, *wanted
        if asked not in self._ids:
            if len(self._ids) >= MAX_QUERIES:
                raise OutOfTime
            self._ids[asked] = self._tables.ids(selection, MAX_KEYS + 1)
        if len(self._ids[asked]) > MAX_KEYS:
            raise OutOfTime
        return [*self._ids[asked]]


def _is_one_range(selection: Selection) -> bool:
    """Whether an index gives its matches and nothing else, so that a limit bounds the work."""
    match selection.conditions:
        case []:
            return True
        case [only] if only.test == "any_of" and len(only.values) <= MAX_KEYS:
            return only.field in selection.kind.looked_up_by
    return False


class _Access(_OnlyLookUps):
    def __init__(self, revision: object) -> None:
        self.revision = revision


class _Gathered(_OnlyLookUps):
    def __init__(self, view: View, look_ups: _LookUps) -> None:
        self.log = _Streams(cast(PostgresLog, view.log), look_ups)
        self._view = view
        self._look_ups = look_ups

    @cached_property
    def records(self) -> _Records:
        return _Records(cast(RecordTables, self._view.records), self._look_ups)

    @cached_property
    def access(self) -> _Access:
        return _Access(self._view.access.revision)

    @property
    def position(self) -> int:
        return self._view.position


class _Gatherer(Readers):
    def _answer_in_turn(self, reader: Reader, view: View, first: Read, up_to: int) -> None:
        reads = [first, *iter(partial(self._next, up_to=up_to), None)]
        look_ups = _LookUps()
        gathered = cast(View, _Gathered(view, look_ups))
        while reads:
            look_ups.is_alone = len(reads) == 1
            reads = self._unanswered(reads, gathered)
            try:
                look_ups.fetch()
            except BaseException:  # Run apart, they show whose fault it is.
                self._settle([(read.answer, None, OutOfTime()) for read in reads])
                return

    def _unanswered(self, reads: Sequence[Read], view: View) -> list[Read]:
        """Runs each, and answers those that get to their end."""
        waiting, ended = [], []
        for read in reads:
            outcome = _, _, failure = read.outcome(lambda query: query(view))
            if isinstance(failure, _Unfetched):
                waiting.append(read)
            else:
                ended.append(outcome)
        self._settle(ended)
        return waiting
