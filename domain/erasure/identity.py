"""Which records are one person's, and which words mean that person and nobody else."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from countermand.domain.changes.fields import Email, Identifier, LongText, Owner, Text
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record, RecordCreated, RecordEdited, Write
from countermand.domain.erasure.mentions import (
    ERASED,
    is_distinctive,
    is_email,
    is_phone,
    parts_of,
    sameness,
    spellings,
    words_of,
    wraps,
)


@dataclass
class Life:
    """What is known of one record: some or all of its writes, which end with its last."""

    kind: Kind
    writes: list[Write]
    stands: bool
    """It is neither removed nor only planned."""

    @property
    def last(self) -> Record:
        return self.writes[-1].record

    def ever(self, fields: Iterable[str]) -> set[str]:
        fields = list(fields)
        values = (write.record.get(name) for write in self.writes for name in fields)
        return {value for value in values if value and ERASED not in value}

    @property
    def identifiers(self) -> set[str]:
        return self.ever(f.name for f in self.kind.fields if isinstance(f, Identifier))

    def personal(self, type_: type[Text]) -> list[str]:
        return [f.name for f in self.kind.fields if f.personal and isinstance(f, type_)]

    @cached_property
    def names(self) -> set[str]:
        ever = {name: value for write in self.writes for name, value in write.record.values.items()}
        fields = self.kind.names_of_person(ever)
        return {form for name in self.ever(fields) for form in spellings(name)}

    @cached_property
    def emails(self) -> set[str]:
        return self.ever(self.personal(Email))

    @cached_property
    def terms(self) -> set[str]:
        return self.names | self.emails | set(filter(is_phone, self.ever(self.personal(Text))))

    @cached_property
    def addresses(self) -> set[str]:
        """The emails and phone numbers that it has now, such as a company's switchboard."""
        lines = (f for f in self.kind.fields if type(f) in (Text, Email))
        is_persons = bool(self.personal(Email))
        values = filter(None, (self.last.get(f.name) for f in lines if f.name != "name"))
        return {sameness(v) for v in values if is_phone(v) or (is_persons and is_email(v))}

    def refers_to(self, ids: Collection[str]) -> bool:
        """To own a record is not to be what it is about."""
        references = (f for f in self.kind.references if not isinstance(f, Owner))
        return any(target in ids for f in references for target in f.targets(self.last.get(f.name)))

    def was_made_from(self, other: "Life") -> bool:
        edits = {write.change for write in other.writes if isinstance(write, RecordEdited)}
        return self.kind is not other.kind and self.last.created_by in edits


@dataclass
class Clues:
    """What the log holds near a person, in one workspace."""

    lives: dict[str, Life] = field(default_factory=dict)
    merged_into: dict[str, str] = field(default_factory=dict)
    """For each duplicate whose merge stands, the record that was kept."""
    made_from: dict[str, str] = field(default_factory=dict)
    """For each record that a change to one other record created, that one."""
    identifiers: set[str] = field(default_factory=set)
    """Other systems' ids that have an address in them, from records of any kind."""


@dataclass(frozen=True)
class Identity:
    own: frozenset[str] = frozenset()
    """The records that stand for the person."""
    about: frozenset[str] = frozenset()
    """Those, such as notes, whose personal fields are about one of them."""
    near: frozenset[str] = frozenset()
    """Those in which a doubtful term means the person."""
    namesakes: frozenset[str] = frozenset()
    sure: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    """Single words, and what someone else has too."""
    parts: frozenset[str] = frozenset()
    spared: frozenset[str] = frozenset()
    """Other people's names and addresses."""
    copies: frozenset[str] = frozenset()
    """Long personal texts and other systems' ids, which count only as whole values."""
    changes: frozenset[str] = frozenset()
    """Those that wrote one of the records above."""


def same_person(own: Collection[str], clues: Clues, members: Collection[str]) -> set[str]:
    """The further records that stand for the person. A member is only ever erased by name."""
    mine = [clues.lives[id_] for id_ in own]
    names = [name for life in mine for name in life.names]
    emails = {sameness(email) for life in mine for email in life.emails}
    terms = {sameness(term) for life in mine for term in life.terms}
    kept = {clues.merged_into.get(id_) for id_ in own}

    def is_same(id_: str, life: Life) -> bool:
        if id_ in kept or clues.merged_into.get(id_) in own:
            return True
        if terms.isdisjoint(map(sameness, life.terms)) or id_ in clues.merged_into:
            return False
        if any(life.was_made_from(one) or one.was_made_from(life) for one in mine):
            return True
        return not emails.isdisjoint(life.addresses) and _may_be_one(names, life.names)

    others = clues.lives.keys() - {*own, *members}
    return {id_ for id_ in others if is_same(id_, clues.lives[id_])}


def identify(
    own: Collection[str],
    clues: Clues,
    *,
    known_as: Collection[str] = (),
    also: Collection[str] = (),
    keep: Collection[str] = (),
) -> Identity:
    """`also` is the person's whoever else has it, and `keep` is not theirs at all."""
    lives, kept = clues.lives, set(map(sameness, keep))
    mine = [lives[id_] for id_ in own]
    terms = {form for term in known_as for form in spellings(term)}.union(*(m.terms for m in mine))
    emails = [term for term in terms if is_email(term) and sameness(term) not in kept]
    terms |= {id_ for id_ in clues.identifiers if any(wraps(id_, email) for email in emails)}
    terms = {term for term in terms if sameness(term) not in kept}
    keys = set(map(sameness, terms))
    others = {id_: life for id_, life in lives.items() if id_ not in own}
    holders = {
        id_: life.addresses.union(map(sameness, life.names))
        for id_, life in others.items()
        if life.stands or id_ in clues.merged_into
    }
    shared = keys & set().union(*holders.values())
    sure = {term for term in terms if is_distinctive(term) and sameness(term) not in shared}
    # A first try that was undone, or never applied.
    own = {*own, *(id_ for id_ in others.keys() - holders.keys() if _has_any(others[id_], sure))}
    referrers = {id_ for id_, life in others.items() if life.refers_to(own)} - own
    near = referrers | {id_ for id_, source in clues.made_from.items() if source in own}
    return Identity(
        own=frozenset(own),
        about=frozenset(i for i in referrers if lives[i].kind.is_personal and not lives[i].terms),
        near=frozenset(near - own),
        namesakes=frozenset(id_ for id_, held in holders.items() if not held.isdisjoint(keys)),
        sure=frozenset({*sure, *also}),
        doubtful=frozenset(terms - sure - set(also)),
        parts=frozenset(p for term in terms for p in parts_of(term) if sameness(p) not in kept),
        spared=frozenset(keep).union(*(others[id_].terms for id_ in holders)),
        copies=frozenset(value for life in mine for value in _copies(life)),
        changes=frozenset(w.change for i in own | near if i in lives for w in lives[i].writes),
    )


def planned_life(kind: Kind, record: Record) -> Life:
    return Life(kind, [RecordCreated(record.created_by, record)], stands=False)


def _copies(life: Life) -> Iterator[str]:
    yield from life.ever(life.personal(LongText))
    yield from life.identifiers


def _has_any(life: Life, terms: Collection[str]) -> bool:
    return not set(map(sameness, terms)).isdisjoint(map(sameness, life.terms))


def _may_be_one(names: Collection[str], others: Collection[str]) -> bool:
    """Two people who share an inbox have different names, but "D. Scully" may be Dana."""
    ours, theirs = _word_sets(names), _word_sets(others)
    return not (ours and theirs) or any(a <= b or b <= a for a in ours for b in theirs)


def _word_sets(names: Iterable[str]) -> list[set[str]]:
    spelled = (words_of(name) for name in names if not is_email(name))
    return [{word for word in words if len(word) > 1 or not word.isascii()} for words in spelled]
