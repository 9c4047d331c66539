"""Which words go from a text, by where it stands: the closer to the person, the more."""

import re
from collections.abc import Callable, Collection

from countermand.domain.changes.cards import Card, Problem
from countermand.domain.changes.kinds import PERSON
from countermand.domain.changes.records import kind_of
from countermand.domain.erasure.identity import Identity
from countermand.domain.erasure.mentions import ERASED, Mentions

Rewording = Callable[[str], str]


def wholly(text: str) -> str:
    return ERASED


class Rewordings:
    def __init__(self, identity: Identity) -> None:
        self.identity = identity
        self.sure = Mentions(identity.sure, identity.spared)
        self.doubtful = Mentions(identity.doubtful, identity.spared)
        self.any = Mentions(identity.sure | identity.doubtful | identity.parts, identity.spared)
        self._emptied = identity.own | identity.about
        self._close = identity.own | identity.near

    def anywhere(self, text: str) -> str:
        return self.sure.erased_from(text)

    def for_record(self, record_id: str) -> Rewording:
        return self._close_to_them if record_id in self._close else self.anywhere

    def for_name_of(self, record_id: str) -> Rewording:
        return wholly if record_id in self._emptied else self.for_record(record_id)

    def for_problem(self, problem: Problem, otherwise: Rewording) -> Rewording:
        """Its message has the id of the record that its reason quotes."""
        named = re.findall(r"\w+:\w+", problem.message)
        return self.with_blame(otherwise if self._close.isdisjoint(named) else self._close_to_them)

    def for_change(self, card: Card, change: str) -> Rewording:
        shown = {*(record.id for record in card.changes), *card.linked_ids()}
        is_close = change in self.identity.changes or not shown.isdisjoint(self._close)
        return self._close_to_them if is_close else self.anywhere

    def for_inputs(self, card: Card, change: str, named: Collection[str] = ()) -> Rewording:
        """What was asked of their records alone is all theirs, even where it changed nothing."""
        written = [record.id for record in card.changes] or named
        if written and self._emptied.issuperset(written) and not card.records_not_shown:
            return wholly
        if not self._close.isdisjoint(named):
            return self._close_to_them
        return self.for_change(card, change)

    def with_blame(self, reword: Rewording) -> Rewording:
        """Where a refusal says who changed something, even a doubtful name is a member's."""
        if all(kind_of(id_) != PERSON.name for id_ in self.identity.own):
            return reword

        def blameless(text: str) -> str:
            for name in self.identity.doubtful:
                text = text.replace(f" by {name} through ", f" by {ERASED} through ")
            return reword(text)

        return blameless

    def _close_to_them(self, text: str) -> str:
        return ERASED if text in self.identity.copies else self.any.erased_from(text)
