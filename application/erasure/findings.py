"""Reading the whole log for what names a person, and working out what is left of each event."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from countermand.application.engine import new_id
from countermand.application.ports import View
from countermand.domain.access.invitations import Invited
from countermand.domain.access.users import UserEvent
from countermand.domain.changes.change import ChangePreviewed, KeySpent
from countermand.domain.changes.records import Write
from countermand.domain.erasure.events import ErasureMade
from countermand.domain.erasure.files import FILE, has_file
from countermand.domain.erasure.mentions import Sieve
from countermand.domain.erasure.redaction import Redactor
from countermand.domain.events import Event, Recorded


@dataclass
class Findings:
    """One pass over the log, in order, since what is found makes later events worth a look."""

    redactors: Mapping[str, Redactor]
    """By workspace."""
    sign_ins: Mapping[str, Redactor]
    """By user, for what belongs to no workspace."""
    is_everywhere: bool
    """The operator is erasing a user, and so reaches what is no one workspace's to erase."""
    left: dict[int, Recorded] = field(default_factory=dict)
    """What is left of each event that names the person, by position."""
    unclear: set[str] = field(default_factory=set)
    """The records that have, or had, a doubtful term that stays."""

    def __post_init__(self) -> None:
        self._all = [*self.redactors.values(), *self.sign_ins.values()]
        identities = [redactor.identity for redactor in self._all]
        ids = [id_ for each in identities for id_ in (*each.own, *each.near)]
        self._sieve = Sieve((t for each in identities for t in each.sure | each.doubtful), ids)
        self._written: set[str] = set()
        self._changes: set[str] = set()

    def gather(self, view: View) -> None:
        keys: dict[str, Redactor] = {}
        for recorded in view.log.sifted(self._is_worth_reading):
            if redactor := self._redactor_of(recorded):
                left = self._without_digests(redactor.left_of(recorded), recorded)
                if isinstance(key := recorded.event, KeySpent):
                    if left != recorded or (key.key is None and key.change in self._changes):
                        keys[recorded.stream] = redactor
                else:
                    self._note(recorded, left, redactor)
        # A key's stream is named after a hash of what was asked, which would confirm a guess.
        for stream, redactor in keys.items():
            name = new_id("key")
            for recorded in view.log.history(stream):
                self.left[recorded.position] = replace(redactor.left_of(recorded), stream=name)

    def would_change_with(self, event: Event) -> bool:
        """Whether an event that the pass did not see should have been among its findings."""
        if not self._is_worth_reading(msgspec.json.encode(event).decode()):
            return False
        return self._gives_away(event) or any(each.concerns(event) for each in self._all)

    def _is_worth_reading(self, text: str) -> bool:
        """A card that is cut short, or a file, may hold them without a name or one of our ids."""
        return '"records_not_shown"' in text or f'"{FILE}":' in text or self._sieve.passes(text)

    def _redactor_of(self, recorded: Recorded) -> Redactor | None:
        actor, event = recorded.actor, recorded.event
        # A sign-in is not its workspace's to erase, and an erased erasure would vouch for nothing.
        if isinstance(event, UserEvent | ErasureMade):
            return None
        if actor.workspace and actor.workspace in self.redactors:
            return self.redactors[actor.workspace]
        if actor.workspace is None and actor.user:
            return self.sign_ins.get(actor.user)
        if not self.is_everywhere:
            return None
        if isinstance(event, Invited):
            address = event.email.casefold()
            theirs = (
                r for r in self.sign_ins.values() if address in map(str.casefold, r.identity.sure)
            )
            return next(theirs, None)
        # Such as an app's registration, which every workspace shares.
        return next(iter(self.sign_ins.values()), None) if actor.workspace is None else None

    def _without_digests(self, left: Recorded, was: Recorded) -> Recorded:
        """Without its fingerprint, a preview is stale."""
        event = left.event
        if isinstance(event, ChangePreviewed) and (left != was or self._gives_away(event)):
            return replace(left, event=replace(event, fingerprint=""))
        return left

    def _gives_away(self, event: Event) -> bool:
        """A preview's fingerprint covers whole records, whether or not its card shows them."""
        if not (isinstance(event, ChangePreviewed) and self._written):
            return False
        return not self._written.isdisjoint(event.versions) or _creates_unseen(event)

    def _note(self, was: Recorded, left: Recorded, redactor: Redactor) -> None:
        event = left.event
        if isinstance(event, Write) and redactor.leaves_in_doubt(event.record):
            self.unclear.add(was.stream)
        if left == was:
            return
        self.left[was.position] = left
        change = event.change if isinstance(event, Write) else was.stream
        self._changes.add(change)
        self._sieve.add(change, was.stream)
        if isinstance(event, Write):
            self._written.add(was.stream)


def _creates_unseen(preview: ChangePreviewed) -> bool:
    """Records whose values are neither on its card nor in its file, as those a rewind restores."""
    shown = sum(change.operation == "create" for change in preview.card.changes)
    return preview.write_count > len(preview.versions) + shown and not has_file(preview)
