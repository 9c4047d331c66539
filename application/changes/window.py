"""What a connection, a person or an app did between two times, as far as the caller may rewind."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from countermand.application.access.naming import user_named
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.application.changes.standing import as_they_stand
from countermand.application.connector import Call
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access.needs import Need
from countermand.domain.changes.actions.rewinding import MAX_CHANGES, Rewind
from countermand.domain.changes.cards import Leftover
from countermand.domain.changes.change import Change, ChangeUndone
from countermand.domain.events import Actor, Recorded
from countermand.domain.refusals import Reason, Refusal, invalid, not_found, refused
from countermand.domain.text import fence

MAX_TOO_OLD_LISTED = 100


class Window:
    def __init__(self, call: Call, view: View, asked: Rewind, now: datetime) -> None:
        self._view = view
        self._since, self._start = asked.since, asked.start(now)
        just_after_now = now + timedelta(microseconds=1)
        self._end = min(asked.until or just_after_now, just_after_now)
        self._doer = _doer(call, view, asked)

    def applied(self, limit: int) -> Sequence[Recorded]:
        """Newest first, of those that are not too old to undo."""
        return self._found("change.applied", self._start, self._end, limit)

    def changes(self, transaction: Transaction) -> list[Change]:
        """Newest first."""
        found = [*self.applied(MAX_CHANGES + 1)]
        if len(found) > MAX_CHANGES:
            raise refused(
                f"That is more than the {MAX_CHANGES:,} changes that one rewind can take back.",
                "Rewind the later part of the window first, and then the earlier.",
            )
        if self._since and self._since < self._start:
            found += self._found("change.applied", self._since, self._start, MAX_TOO_OLD_LISTED)
        return as_they_stand(transaction, found)

    def unfinished(self) -> Iterator[Leftover]:
        for job in self._view.jobs.open():
            if self._is_theirs(job.actor):
                (queued,) = self._view.log.at({job.change: 2})  # After its preview.
                if self._start <= queued.at < self._end:
                    why = fence("It is still being applied. Undo it once it has finished.")
                    yield Leftover(job.change, queued.at, job.queued.action, "Queued.", why)

    def undos(self, covered: Collection[str]) -> Iterator[Leftover]:
        """Of changes from outside the window. Undoing one from inside it leaves no trace."""
        for found in self._found("change.undone", self._start, self._end, MAX_CHANGES):
            if isinstance(undone := found.event, ChangeUndone) and found.stream not in covered:
                why = fence("It undid this change, and an undo cannot itself be undone.")
                yield Leftover(found.stream, found.at, "undo_change", undone.card.summary, why)

    def _found(self, type_: str, since: datetime, until: datetime, limit: int) -> list[Recorded]:
        doer = self._doer
        wanted = ActivityFilter(
            doer.workspace,
            doer.connector,
            doer.user,
            type_,
            app=doer.app,
            connection=doer.connection,
            since=since,
            until=until,
        )
        positions = [spot.position for spot in self._view.activity.newest(wanted, None, limit)]
        return [*self._view.log.at_positions(sorted(positions, reverse=True))]

    def _is_theirs(self, actor: Actor) -> bool:
        wanted = self._doer
        return all(
            getattr(wanted, part) in (None, "", getattr(actor, part))
            for part in Actor.__struct_fields__
        )


def latest_changes(call: Call, view: View, asked: Rewind, limit: int) -> Sequence[Recorded]:
    """Newest first, of those that the caller could ask to rewind."""
    try:
        return Window(call, view, asked, call.engine.clock()).applied(limit)
    except Refusal as refusal:
        if refusal.reason is Reason.UNAVAILABLE:
            raise
        return []


def calls_to_rewind(calls: Sequence[Call], asked: Rewind, view: View) -> list[Call]:
    """A rewind stays within a workspace and a connector. These are where there is one to make."""
    if found := [call for call in calls if latest_changes(call, view, asked, 1)]:
        return found
    # Only a connection's own connector can say that it has done nothing.
    connection = view.access.connection(asked.connection or "")
    its_own = [call for call in calls if connection and call.connector.name == connection.connector]
    return its_own[:1]


def _doer(call: Call, view: View, asked: Rewind) -> Actor:
    """Who is meant. A part that is left empty matches anything."""
    me = call.actor
    if not (asked.connection or asked.person or asked.app):
        if me.connection is None:
            raise invalid("connection", "give a connection, a person or an app")
        return replace(me, app="")
    # An assistant acts for one person, even if that is an admin.
    is_confined = bool(me.connection) or not call.authority.allows(Need(admin=True))
    user = user_named(asked.person, view, me.workspace, me.user) if asked.person else None
    if is_confined and user not in (None, me.user):
        raise Refusal(
            Reason.PERMISSION_DENIED,
            "Only an admin can rewind another person's changes, and never through an assistant.",
            "An admin can do it in Settings, under Rewind.",
        )
    if asked.connection:
        found = view.access.connection(asked.connection)
        if not found or found.connector != me.connector or (is_confined and found.user != me.user):
            raise not_found("connection", "Look it up in Settings, under Connected apps.")
    user = me.user if is_confined else user
    return Actor(asked.app or "", user, asked.connection, me.connector, me.workspace)
