"""Reads and refusals. They change nothing and are kept only for a time, so they are not events."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct

from countermand.application.changes.activity.queries import TrailQueries
from countermand.domain.access.connections import Connection
from countermand.domain.changes.activity import Facet
from countermand.domain.changes.records import ID_PATTERN
from countermand.domain.refusals import Refusal

T = TypeVar("T")

_TEXT = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# Quotes inside people's text are escaped, so none of it can pass for a member of the answer. A
# reference to a record has at most its name, and does not count as reading it.
_SHOWN = re.compile(
    rf'"id":"({ID_PATTERN})"(?!(?:,"name":(?:{_TEXT}|\{{"untrusted":{_TEXT}\}}))?\}})'
)
_CSV = re.compile(rf'"csv":(?:\{{"untrusted":)?({_TEXT})')
_CSV_ROW = re.compile(rf"\r\n({ID_PATTERN}),")


class ToolCall(Struct, gc=False):
    """What the gateway notes. Only the ids in its answer are kept."""

    at: datetime
    connection: Connection
    tool: str
    workspace: str = ""
    answer: str = ""
    code: str = ""
    """Why it was refused, if it was."""


class KeptCall(Struct, frozen=True, gc=False):
    position: int
    """Among the calls, in the order that they were saved."""
    at: int
    facet: Facet
    records: Sequence[str]
    code: str


class CallQueries(TrailQueries, Protocol):
    def at_positions(self, positions: Collection[int]) -> Mapping[int, KeptCall]: ...


class CallLog(Protocol):
    @property
    def is_full(self) -> bool:
        """If so, no call may be answered before there is room for its note."""

    def note(self, call: ToolCall) -> None: ...

    async def make_room(self) -> Refusal | None:
        """Saves what waits, or says why it cannot."""

    async def read(self, query: Callable[[CallQueries], T]) -> T:
        """Sees all that this process has noted, and what the others have saved."""


def ids_in(answer: str) -> list[str]:
    """Of whatever an answer's JSON shows, whichever tool made it."""
    found = _SHOWN.findall(answer)
    for table in _CSV.findall(answer):
        # A quoted cell may hold what looks like the start of a row.
        found += _CSV_ROW.findall(re.sub('"[^"]*"', "", msgspec.json.decode(table)))
    return found
