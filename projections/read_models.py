"""The set of projections, and their queries at one steady moment."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Self, TypeVar, cast

from countermand.application.ports import View
from countermand.domain.changes.kinds import Kinds
from countermand.domain.events import Event
from countermand.domain.refusals import unavailable
from countermand.projections.access.access import AccessProjection, AccessTables
from countermand.projections.changes.activity import ActivityProjection, ActivityTables
from countermand.projections.changes.jobs import JobsProjection, JobTables
from countermand.projections.changes.record_queries import RecentTotals, RecordTables
from countermand.projections.changes.records import RecordsProjection
from countermand.projections.changes.search import SearchProjection, SearchTables
from countermand.projections.mail.outbox import OutboxTables
from countermand.projections.projection import Checkpoint, Projection, checkpoints, find, furthest
from countermand.projections.sql import Database, Tables

T = TypeVar("T")


class Projections:
    def __init__(self, kinds: Kinds, events: Iterable[type[Event]] = ()) -> None:
        self.kinds = kinds
        self.access = AccessProjection()
        self.records = RecordsProjection(kinds)
        self.recent_totals = RecentTotals()
        self.search = SearchProjection(kinds)
        self.activity = ActivityProjection(events)
        self.jobs = JobsProjection()

    @property
    def all(self) -> Sequence[Projection]:
        return self.access, self.records, self.search, self.activity, self.jobs


class Behind(BaseException):
    """Another release has acknowledged writes that this one's tables lack.

    The store catches them up and reads again, so no handler of ordinary errors may swallow it.
    """

    def __init__(self, position: int) -> None:
        self.position = position

    def again(self, query: Callable[[View], T]) -> Callable[[View], T]:
        """Needs only this position, or it might chase the other release's writes for ever."""

        def caught_up(view: View) -> T:
            return query(cast(View, cast(ReadModels, view).caught_up_to(self.position)))

        return caught_up


class ReadModels:
    """Refuses a projection that has failed, or that lacks a write already acknowledged."""

    def __init__(self, database: Database, projections: Projections, acknowledged: int) -> None:
        self._database = database
        self._projections = projections
        self._acknowledged = acknowledged
        self._checkpoints: Sequence[Checkpoint] | None = None
        self._reached: dict[str, int] = {}
        self._is_caught_up = False

    def caught_up_to(self, position: int) -> Self:
        """A copy, since other reads may share this one."""
        view = copy(self)
        view._acknowledged, view._is_caught_up = max(position, self._acknowledged), True
        return view

    @cached_property
    def access(self) -> AccessTables:
        checkpoint = self._reach(self._projections.access)
        revision = checkpoint.generation, checkpoint.changed_at
        return AccessTables(Tables(self._database, checkpoint.generation), revision)

    @cached_property
    def records(self) -> RecordTables:
        records, recent = self._projections.records, self._projections.recent_totals
        return RecordTables(self._tables(records), records, self._reach(records).link, recent)

    @cached_property
    def search(self) -> SearchTables:
        return SearchTables(self._tables(self._projections.search), self.records)

    @cached_property
    def activity(self) -> ActivityTables:
        return ActivityTables(self._tables(self._projections.activity))

    @cached_property
    def jobs(self) -> JobTables:
        return JobTables(self._tables(self._projections.jobs))

    @cached_property
    def outbox(self) -> OutboxTables:
        return OutboxTables(self._tables(self._projections.jobs))

    def live_checkpoints(self) -> dict[str, Checkpoint | None]:
        all_ = checkpoints(self._database)
        return {projection.name: find(all_, projection) for projection in self._projections.all}

    def position_within(self, log_head: int) -> int:
        return min([log_head, *self._reached.values()])

    def _tables(self, projection: Projection) -> Tables:
        return Tables(self._database, self._reach(projection).generation)

    def _reach(self, projection: Projection) -> Checkpoint:
        if self._checkpoints is None:
            self._checkpoints = checkpoints(self._database)
        checkpoint = find(self._checkpoints, projection)
        wanted = 0 if self._is_caught_up else furthest(self._checkpoints)
        if checkpoint and not checkpoint.error and checkpoint.position < wanted:
            raise Behind(wanted)
        if checkpoint is None or checkpoint.error or checkpoint.position < self._acknowledged:
            raise unavailable(f"The {projection.name} read model is not up to date.")
        self._reached[projection.name] = checkpoint.position
        return checkpoint
