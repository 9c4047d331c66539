"""Finding what stands in the way of an undo, and who did it."""

from functools import cache, partial

from countermand.application.changes.blame import blame, name_of
from countermand.application.ports import View
from countermand.domain.changes import change as changes
from countermand.domain.changes.change import ChangeApplied, ChangeQueued
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import RecordEdited, RecordRemoved, Write
from countermand.domain.changes.undo import Blocked
from countermand.domain.events import Recorded, fold
from countermand.domain.refusals import Reason, Refusal


class Culprits:
    """Remembers what it finds, since one bulk edit can be in the way of thousands of writes."""

    def __init__(self, view: View, records: Records) -> None:
        self._view = view
        self._records = records
        self._name_of = cache(partial(name_of, view=view))
        self._made: dict[str, Recorded] = {}
        self._adders: dict[tuple[str, str], Recorded] = {}
        self.absolved: set[str] = set()
        """Changes that the rewind being planned takes back."""

    def refusal(self, blocked: Blocked, *, of_a_rewind: bool = False) -> Refusal:
        # A rewind leaves older changes' marks, so there it is the last write that tells.
        is_last = of_a_rewind and blocked.fields
        culprit = self._last_write(blocked, must_stand=False) if is_last else self._find(blocked)
        event = culprit.event
        change = event.change if isinstance(event, Write) else culprit.stream
        if isinstance(event, RecordRemoved):
            # A record that went with the undo of its creation cannot come back.
            can_go = event.record.created_by != change
        else:
            is_undo = isinstance(event, RecordEdited) and event.undoes
            can_go = bool(blocked.by or blocked.fields) and not is_undo
        # No connector offers an undo of what none of them did, such as adding a member.
        can_go = can_go and culprit.actor.connector is not None
        return Refusal(
            Reason.CHANGE_REFUSED,
            f"Nothing was undone, because {blocked.record_id} {blocked.what} afterwards.",
            f"Undo {change} first, or preview a new change." if can_go else "Preview a new change.",
            detail=blame(
                blocked.record_id,
                blocked.what,
                blocked.fields,
                culprit,
                self._name_of(culprit.actor),
                self._records,
            ),
        )

    def _find(self, blocked: Blocked) -> Recorded:
        if blocked.by:
            if blocked.by not in self._made:
                # A change that is committed in parts has written before it counts as applied.
                history, made = self._view.log.history(blocked.by), (ChangeQueued, ChangeApplied)
                self._made[blocked.by] = next(r for r in history if isinstance(r.event, made))
            return self._made[blocked.by]
        if not blocked.fields:
            return self._view.log.latest([blocked.record_id])[0]
        # The field was added to, which its mark counts but does not name.
        if (place := (blocked.record_id, blocked.fields[0])) not in self._adders:
            self._adders[place] = self._last_write(blocked, must_stand=True)
        return self._adders[place]

    def _last_write(self, blocked: Blocked, *, must_stand: bool) -> Recorded:
        (last,) = self._view.log.latest([blocked.record_id])
        for version in range(last.version, 1, -1):
            (recorded,) = self._view.log.at({blocked.record_id: version})
            edit = recorded.event
            if not (isinstance(edit, RecordEdited) and blocked.fields[0] in edit.before):
                continue
            if not must_stand or self._stands(edit):
                return recorded
        return last

    def _stands(self, edit: RecordEdited) -> bool:
        if edit.undoes or edit.change in self.absolved:
            return False
        change = fold(changes.evolve, self._view.log.history(edit.change))
        return change is not None and change.stands_on(edit.record.id)
