"""A figure that one connector offers to the others, such as the value of the deals won."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from countermand.application.changes.lens import Lens
from countermand.domain.sources.readings import Question, Reading


@dataclass(frozen=True)
class Source:
    name: str
    connector: str
    read: Callable[[Lens, Question], Reading]


class Followed(Struct, frozen=True):
    """A figure that a record follows, from a connector's source or an outside one."""

    source: str
    question: Question
    person: str | None
    """It is read with their access as it is now, whoever is looking."""
