"""Checking stored rows against the hash chain, wherever they come from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import msgspec

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec, Proof, StoredRow
from countermand.domain.erasure.events import ErasureMade


class ChainBroken(Exception):
    """Names the first event at which it stops holding."""


class Mark(NamedTuple):
    """A position and its link, which together stand for the whole log up to there."""

    position: int
    link: str


START = Mark(0, "")
_decode_erasure = Codec([ErasureMade]).decode


class Vouching:
    """Holds each erased event to what the last later erasure in its workspace says remains of it.

    It needs only the order of the rows, so one workspace's events can be checked by themselves.
    """

    def __init__(self) -> None:
        self._remains: dict[tuple[str | None, str, int], tuple[bytes, StoredRow]] = {}
        self._doubted: dict[int, StoredRow] = {}

    def see(self, row: StoredRow, proof: Proof) -> None:
        position, stream, version, topic, _ = row
        if proof.remains:  # So an erasure that is itself passed off as erased vouches for nothing.
            self._doubted[position] = bare = position, stream, version, topic, b""
            self._remains[proof.workspace, stream, version] = proof.remains, bare
        elif erasure := erasure_in(row):
            for said in erasure.remains:
                if found := self._remains.get((proof.workspace, said.stream, said.version)):
                    digest, bare = found
                    self._doubted[bare[0]] = bare
                    if digest == said.digest:
                        del self._doubted[bare[0]]

    def check(self) -> None:
        """Once every row has been seen."""
        if self._doubted:
            first = named(self._doubted[min(self._doubted)])
            raise ChainBroken(f"{first} was edited: no erasure vouches for what it now says.")


def linked(rows: Iterable[StoredRow], after: Mark = START) -> Iterator[tuple[StoredRow, Proof]]:
    """Passes on each row once it is known to follow the last."""
    link = bytes.fromhex(after.link)
    for due, row in enumerate(rows, after.position + 1):
        if row[0] > due:
            raise ChainBroken(f"Event {due} is missing.")
        proof = codec.proof_of(row)
        if row[0] < due or not proof or proof.link != codec.link_after(link, proof.leaf):
            raise ChainBroken(f"{named(row)} was edited, moved or added.")
        link = proof.link
        yield row, proof


def checked(
    rows: Iterable[StoredRow], after: Mark = START, until: Mark | None = None
) -> Iterator[StoredRow]:
    """Passes on the rows that are linked. With `until`, they must end there.

    An erased row is only known to be sound at the end, and only if all are from one snapshot.
    """
    reached, link, vouching = after.position, bytes.fromhex(after.link), Vouching()
    for row, proof in linked(rows, after):
        vouching.see(row, proof)
        reached, link = row[0], proof.link
        yield row
    vouching.check()
    if until and until != (reached, link.hex()):
        raise ChainBroken(f"It should end at event {until.position}, with the link {until.link}.")


def check(rows: Iterable[StoredRow], after: Mark = START, until: Mark | None = None) -> None:
    for _ in checked(rows, after, until):
        pass


def named(row: StoredRow) -> str:
    position, stream, version, topic, _ = row
    return f"Event {position} ({topic}, version {version} of {stream})"


def erasure_in(row: StoredRow) -> ErasureMade | None:
    if row[3] != ErasureMade.topic:
        return None
    try:
        return cast(ErasureMade, _decode_erasure(row).event)
    except msgspec.DecodeError:
        return None
