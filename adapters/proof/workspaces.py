"""Each workspace's own chain, over the leaves of its events. It tells nothing of any other's."""

import hashlib
from collections.abc import Iterable, Mapping

import msgspec

from countermand.adapters.store.chain import START, Mark
from countermand.adapters.store.codec import Proof, link_after

Ends = Mapping[str, Mark]
"""Where each workspace's chain ends."""


def extended(end: Mark, leaf: bytes) -> Mark:
    return Mark(end.position + 1, link_after(bytes.fromhex(end.link), leaf).hex())


def moved_by(proofs: Iterable[Proof], ends: Ends) -> dict[str, Mark]:
    """The new ends of the workspaces that these events belong to."""
    moved: dict[str, Mark] = {}
    for proof in proofs:
        if workspace := proof.workspace:
            end = moved.get(workspace) or ends.get(workspace, START)
            moved[workspace] = extended(end, proof.leaf)
    return moved


def as_text(ends: Ends) -> str:
    return msgspec.json.encode(ends).decode()


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def ends_in(text: str | None, signed_hash: str) -> Ends | None:
    if text is None or hash_of(text) != signed_hash:
        return None
    return msgspec.json.decode(text, type=dict[str, Mark])
