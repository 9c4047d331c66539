"""What an erasure is asked, and what it answers."""

from typing import Annotated

from msgspec import Struct
from pydantic import AfterValidator, Field

from countermand.domain.erasure.mentions import words_of
from countermand.domain.inputs import Inputs, Line
from countermand.domain.refusals import Candidate


def _has_a_word(term: str) -> str:
    if not words_of(term):
        raise ValueError("should hold a letter or a digit")
    return term


_Terms = Annotated[list[Annotated[Line, AfterValidator(_has_a_word)]], Field(max_length=20)]


class Request(Inputs):
    id: Line
    """A record's id, or a user's id or email, or an address that is neither's, as an invitee's."""
    also: _Terms = Field(default_factory=list)
    keep: _Terms = Field(default_factory=list)


class Erasure(Struct, frozen=True):
    """What an erasure does. It names the person, so it is only shown, and never stored."""

    own: list[Candidate]
    about: list[Candidate]
    mentioning: list[Candidate]
    terms: list[str]
    doubtful: list[str]
    namesakes: list[Candidate]
    unclear: list[Candidate]
    referring: list[Candidate]
    leaves: list[str]
    """The names of the workspaces that they stop being a member of."""
    erases_sign_in: bool
    keeps_sign_in: bool
    events: int

    @property
    def scope(self) -> str:
        """What a person's approval holds for."""
        return " ".join([*(found.id for found in self.own), *["sign-in"] * self.erases_sign_in])
