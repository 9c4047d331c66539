"""What an erasure will do, in the same words on the page and on the command line."""

from collections.abc import Sequence
from typing import NamedTuple

from countermand.application.erasure.requests import Erasure
from countermand.domain.refusals import Candidate
from countermand.domain.text import counted


class Section(NamedTuple):
    heading: str
    items: Sequence[tuple[str | None, str]]
    """Each is a record's id, if it is one, and people's text."""


def sections(erasure: Erasure) -> list[Section]:
    def records(heading: str, found: Sequence[Candidate]) -> Section:
        return Section(heading, [(each.id, each.label) for each in found])

    def terms(heading: str, found: Sequence[str]) -> Section:
        return Section(heading, [(None, term) for term in found])

    all_ = [
        records("Emptied, with their whole history", erasure.own),
        records("About them, so their personal fields are emptied", erasure.about),
        terms("Erased wherever it is written", erasure.terms),
        terms("May mean someone else, so erased only in what refers to them", erasure.doubtful),
        records("Other records that lose a mention", erasure.mentioning),
        records("Left alone, though they share a name or an address", erasure.namesakes),
        records("Left alone, though they may mention them", erasure.unclear),
        records("Left alone, though they refer to them and may say more", erasure.referring),
    ]
    return [section for section in all_ if section.items]


def consequences(erasure: Erasure) -> list[str]:
    if not erasure.events:
        return ["There is nothing to erase."]
    lines = [f"They stop being a member of {name}." for name in erasure.leaves]
    lines += ["Their sign-in is erased, and its connections end."] * erasure.erases_sign_in
    lines += [
        "Their sign-in stays, with its name and email, because another workspace knows them."
        " The operator can erase it everywhere."
    ] * erasure.keeps_sign_in
    return [*lines, f"Rewrites {counted(erasure.events, 'event')}. It cannot be undone."]
