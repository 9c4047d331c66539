"""Searching the log for a person's records. No read model is trusted to know where they are."""

from collections.abc import Collection, Iterator

from countermand.application.ports import View
from countermand.domain.access.members import MemberEvent
from countermand.domain.access.users import User
from countermand.domain.changes import change as changes
from countermand.domain.changes.actions.merging import MERGE_RECORDS
from countermand.domain.changes.cards import MAX_RECORDS_SHOWN
from countermand.domain.changes.change import ChangeApplied, ChangePreviewed
from countermand.domain.changes.jobs import PartPlanned
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import Record, RecordRemoved, Write, kind_of
from countermand.domain.erasure.identity import Clues, Life, planned_life, same_person
from countermand.domain.erasure.mentions import Sieve
from countermand.domain.events import Recorded, fold
from countermand.domain.text import unfenced


class Search:
    """For the records in one workspace that stand for the same person as some given ones."""

    def __init__(self, view: View, kinds: Kinds, workspace: str, seeds: Collection[str]) -> None:
        self._view, self._kinds, self._workspace = view, kinds, workspace
        self.own = set(seeds)
        self.clues = Clues()
        self._users: dict[str, str] = {}

    def run(self, known_as: Collection[str]) -> None:
        """Each record that is found may give new names to look for."""
        members = {member.person for member in self._view.access.members(self._workspace)}
        sought: object = None
        while True:
            self.clues.lives |= {id_: self._whole_life(id_) for id_ in self.own}
            lives = [self.clues.lives[id_] for id_ in self.own]
            signed_in = (term for user in self.users for term in (user.name, user.email))
            terms = {*known_as, *signed_in}.union(*(life.terms for life in lives))
            if sought == (sought := (terms, set(self.own))):
                return
            self._gather(Sieve(terms, self.own))
            while found := same_person(self.own, self.clues, members):
                self.own |= found

    @property
    def users(self) -> list[User]:
        """The sign-ins that their person records last stood for."""
        ids = {user for person, user in self._users.items() if person in self.own}
        return [user for user in self._view.access.users(ids).values() if not user.is_erased]

    def _whole_life(self, record_id: str) -> Life:
        history = self._view.log.history(record_id)
        writes = [each.event for each in history if isinstance(each.event, Write)]
        if not writes:
            return self.clues.lives[record_id]
        return Life(self._kinds[kind_of(record_id)], writes, _stands(writes[-1]))

    def _gather(self, sieve: Sieve) -> None:
        seen: dict[str, Life] = {}
        for recorded in self._view.log.sifted(sieve.passes):
            if recorded.actor.workspace == self._workspace:
                self._note_ties(recorded)
                for life in self._lives_in(recorded):
                    self.clues.identifiers |= {id_ for id_ in life.identifiers if "@" in id_}
                    if life.kind.is_personal or life.addresses or life.refers_to(self.own):
                        known = seen.setdefault(life.last.id, Life(life.kind, [], stands=False))
                        known.writes += life.writes
        merged = self.clues.merged_into
        for last in self._view.log.latest({*seen, *merged, *merged.values()}):
            if isinstance(write := last.event, Write) and write.record.kind in self._kinds:
                writes = [*seen[last.stream].writes, write] if last.stream in seen else [write]
                seen[last.stream] = Life(self._kinds[write.record.kind], writes, _stands(write))
        self.clues.lives = seen | {id_: self.clues.lives[id_] for id_ in self.own}

    def _note_ties(self, recorded: Recorded) -> None:
        event = recorded.event
        if isinstance(event, MemberEvent):
            self._users[event.member.person] = event.member.user
        if not isinstance(event, ChangeApplied) or len(event.versions) < 2:
            return
        (main, version), *others = event.versions.items()
        if event.action == MERGE_RECORDS:
            merge = fold(changes.evolve, self._view.log.history(recorded.stream))
            if merge and not merge.is_taken_back:
                self.clues.merged_into[others[0][0]] = main
        elif version > 1 and len(others) < MAX_RECORDS_SHOWN:  # As when a prospect is converted.
            made = (id_ for id_, at in others if at == 1 and kind_of(id_) != kind_of(main))
            self.clues.made_from |= dict.fromkeys(made, main)

    def _lives_in(self, recorded: Recorded) -> Iterator[Life]:
        event = recorded.event
        if isinstance(event, Write | PartPlanned):
            for write in event.writes if isinstance(event, PartPlanned) else [event]:
                if kind := self._kinds.get(write.record.kind):
                    yield Life(kind, [write], stands=False)
        elif isinstance(event, ChangePreviewed):
            items = (shown for item in event.card.items for shown in item.changes)
            for shown in (*event.card.changes, *items):
                kind = self._kinds.get(kind_of(shown.id))
                if kind and kind.is_personal and shown.operation == "create":
                    values = {row.field: _stored(row.after) for row in shown.fields}
                    values["name"] = unfenced(shown.name)
                    made = recorded.stream, recorded.at, recorded.at
                    yield planned_life(kind, Record(shown.id, self._workspace, 1, values, *made))


def _stands(last: Write) -> bool:
    return not isinstance(last, RecordRemoved)


def _stored(shown: object) -> str:
    value = unfenced(shown)
    return str(value.get("id") if isinstance(value, dict) else value)
