"""Keyset pagination. A cursor is bound to the tool, workspace and filters it was issued for."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct
from pydantic import Field

from countermand.application.changes.queries import Place
from countermand.domain.inputs import Inputs, Whole
from countermand.domain.refusals import Refusal, invalid

T = TypeVar("T")
_Cursor = tuple[str, str | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)], str]
_NOT_FILTERS = {"limit", "cursor", "response_format", "workspace_id", "organization_id"}


class Paged(Inputs):
    limit: Whole = Field(25, ge=1, le=100)
    cursor: str | None = Field(
        None, max_length=512, description="A page's next_cursor. Keep the filters the same."
    )


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    next_cursor: str | None


class Pager:
    def __init__(self, workspace: str, inputs: Paged) -> None:
        tool = type(inputs).__name__  # Each tool has an input class of its own.
        filters = inputs.model_dump_json(exclude=_NOT_FILTERS)
        self._binding = hashlib.sha256(f"{tool} {workspace} {filters}".encode()).hexdigest()[:12]
        self.limit = inputs.limit
        self.after = self._decode(inputs.cursor) if inputs.cursor else None

    @property
    def after_number(self) -> int | None:
        """For a listing that is ordered by one unique number."""
        if self.after is None:
            return None
        check_place(self.after, is_numeric=True)
        return int(self.after[0])

    def page(self, found: Sequence[tuple[Place, T]]) -> Page[T]:
        """Takes up to `limit + 1` rows: the spare one shows that there is another page."""
        rows = found[: self.limit]
        cursor = self._encode(rows[-1][0]) if len(found) > self.limit else None
        return Page([item for _, item in rows], cursor)

    def page_of_all(self, everything: Iterable[tuple[Place, T]]) -> Page[T]:
        """For a listing that is held whole, in any order, with text for keys."""
        after = tuple(map(str, self.after or ()))
        return self.page(sorted((row for row in everything if row[0] > after), key=itemgetter(0)))

    def _encode(self, place: Place) -> str:
        packed = msgspec.msgpack.encode((self._binding, *place))
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def _decode(self, cursor: str) -> Place:
        try:
            packed = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True)
            binding, key, row_id = msgspec.msgpack.decode(packed, type=_Cursor)
        except (ValueError, msgspec.MsgspecError) as error:
            raise foreign_cursor() from error
        if binding != self._binding:
            raise foreign_cursor()
        return key, row_id


def check_place(place: Place, is_numeric: bool) -> None:
    """A cursor can be edited, and not every database compares a number with text."""
    if isinstance(place[0], int) != is_numeric:
        raise foreign_cursor()


def foreign_cursor() -> Refusal:
    return invalid(
        "cursor",
        "was not issued for this tool, workspace and filters",
        "Repeat the call without cursor to start again.",
    )
