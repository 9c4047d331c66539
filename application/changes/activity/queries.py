"""What the audit trail's index answers."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol

from msgspec import Struct

from countermand.domain.changes.activity import Facet, Outcome

HOUR = 3_600_000_000
DAY = 24 * HOUR
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_NEVER = 2**62


def microseconds(at: datetime) -> int:
    """The form in which the audit trail's index holds a time."""
    return (at - _EPOCH) // _MICROSECOND


def moment(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


class ActivityFilter(Struct, frozen=True):
    workspace: str | None = None
    connector: str | None = None
    user: str | None = None
    type: str | None = None
    app: str | None = None
    connection: str | None = None
    action: str | None = None
    outcome: Outcome | None = None
    record: str | None = None
    field: str | None = None
    """Of the record, by its stored name. The index knows nothing of it."""
    since: datetime | None = None
    until: datetime | None = None
    """The first moment that is left out."""
    with_common: bool = False
    """Takes in acts of no connector, acts on the whole store, and the viewer's in no workspace."""
    viewer: str | None = None
    connections: Sequence[str] | None = None
    """Any of these. Calls do not keep their app's name, so this stands in for it."""

    @property
    def period(self) -> tuple[int, int]:
        return (
            microseconds(self.since) if self.since else -_NEVER,
            microseconds(self.until) if self.until else _NEVER,
        )


class Spot(NamedTuple):
    """Where an entry stands on the audit trail."""

    at: int
    position: int


class Tallied(NamedTuple):
    start: int
    outcome: Outcome
    entries: int


class Usage(NamedTuple):
    facet: Facet
    entries: int
    last_at: int


class TrailQueries(Protocol):
    def facets(self, wanted: ActivityFilter) -> list[Facet]:
        """Those that match, whatever the record and the time."""

    def head(self) -> int: ...

    def newest(self, wanted: ActivityFilter, before: Spot | None, limit: int) -> list[Spot]:
        """By time. A preview that was applied is left out."""

    def between(
        self, wanted: ActivityFilter, after: int, until: int, limit: int, *, backwards: bool
    ) -> list[Spot]:
        """By position. It may pass over every entry in the range."""

    def tallies(self, wanted: ActivityFilter, span: int, since: int, until: int) -> list[Tallied]:
        """For each HOUR or DAY that starts in the period. Previews are not counted."""

    def count(self, wanted: ActivityFilter) -> int:
        """Of all that `newest` would give. Whole days come from the tallies."""

    def usage(self, wanted: ActivityFilter) -> list[Usage]:
        """How often each facet has had the record."""


class ActivityQueries(TrailQueries, Protocol):
    """Says where in the log to look. What happened there is read from the log itself."""

    def positions(self, wanted: ActivityFilter, *, before: int | None, limit: int) -> list[int]:
        """Last committed first, whatever the record and the time."""
