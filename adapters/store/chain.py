"""Checking stored rows against the hash chain, wherever they come from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from countermand.adapters.store import codec
from countermand.adapters.store.codec import StoredRow


class ChainBroken(Exception):
    """Names the first event at which it stops holding."""


class Mark(NamedTuple):
    """A position and its link, which together stand for the whole log up to there."""

    position: int
    link: str


START = Mark(0, "")


def checked(
    rows: Iterable[StoredRow], after: Mark = START, until: Mark | None = None
) -> Iterator[StoredRow]:
    """Passes on each row once it is known to follow the last. With `until`, they must end there."""
    reached, link = after.position, bytes.fromhex(after.link)
    for row in rows:
        position, stream, version, topic, _ = row
        if position > (reached := reached + 1):
            raise ChainBroken(f"Event {reached} is missing.")
        following = codec.link_after(link, row)
        if position < reached or following is None:
            named = f"Event {position} ({topic}, version {version} of {stream})"
            raise ChainBroken(f"{named} was edited, moved or added.")
        link = following
        yield row
    if until and until != (reached, link.hex()):
        raise ChainBroken(f"It should end at event {until.position}, with the link {until.link}.")


def check(rows: Iterable[StoredRow], after: Mark = START, until: Mark | None = None) -> None:
    for _ in checked(rows, after, until):
        pass
