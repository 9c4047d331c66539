"""A workspace's evidence: a line for each of its events, and last a checkpoint that signs them."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from countermand.adapters.proof.checkpoints import WorkspaceCheckpoint, cut_short, parse, rewritten
from countermand.adapters.proof.withholding import ALWAYS_WHOLE
from countermand.adapters.store import chain
from countermand.adapters.store.chain import START, ChainBroken, Mark, Vouching
from countermand.adapters.store.codec import Proof, StoredRow

_CHECKPOINT_START = b'{"checkpoint":'


class Entry(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An event in its stored form, but numbered and linked within its workspace."""

    number: int
    stream: str
    version: int
    topic: str
    state: Raw
    withheld: list[str] = []
    """What was left out as secret. The state then has the form of an erased event's."""

    @property
    def row(self) -> StoredRow:
        return self.number, self.stream, self.version, self.topic, bytes(self.state)


class Proved(NamedTuple):
    checkpoint: WorkspaceCheckpoint
    erased: Counter[str]
    withheld: Counter[str]
    """By topic. The chain covers who did these and when, and only the signature covers the rest."""


_decode_entry = msgspec.json.Decoder(Entry).decode


def verify_evidence(
    lines: Iterable[bytes], public_key: str, earlier: WorkspaceCheckpoint | None = None
) -> Proved:
    """Needs no store and no secret, and reads one line at a time."""
    reached, content, vouching = START, hashlib.sha256(), Vouching()
    erased, withheld = Counter[str](), Counter[str]()
    lines = iter(lines)
    for line in lines:
        if line.startswith(_CHECKPOINT_START):
            break
        entry, proof = _following(reached, line)
        if earlier and entry.number == 1 and proof.workspace != earlier.workspace:
            raise ChainBroken("The earlier checkpoint is of another workspace.")
        reached = Mark(entry.number, proof.link.hex())
        content.update(line)
        if proof.remains:
            (withheld if entry.withheld else erased)[entry.topic] += 1
        is_excused = entry.withheld and entry.topic not in ALWAYS_WHOLE
        vouching.see(entry.row, proof._replace(remains=None) if is_excused else proof)
        if earlier and earlier.events == reached.position and earlier.mark != reached:
            raise rewritten(earlier)
    else:
        raise ChainBroken(f"The file stops after event {reached.position}, without its checkpoint.")
    checkpoint = _signed_in(line, public_key)
    _check_end(reached, checkpoint, earlier)
    vouching.check()
    if checkpoint.file != content.hexdigest() or next(lines, None) is not None:
        raise ChainBroken("The file is not, byte for byte, the one that was signed.")
    return Proved(checkpoint, erased, withheld)


def _following(reached: Mark, line: bytes) -> tuple[Entry, Proof]:
    try:
        entry = _decode_entry(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        problem = f"Event {reached.position + 1} is damaged, or this is not evidence."
        raise ChainBroken(problem) from None
    ((_, proof),) = chain.linked([entry.row], reached)
    return entry, proof


def _signed_in(line: bytes, public_key: str) -> WorkspaceCheckpoint:
    signed = parse(line, WorkspaceCheckpoint, "The last line")
    if not signed.is_by([public_key]):
        raise ChainBroken("The file's checkpoint was not signed with that key.")
    return signed.checkpoint


def _check_end(
    reached: Mark, checkpoint: WorkspaceCheckpoint, earlier: WorkspaceCheckpoint | None
) -> None:
    for each in (checkpoint, earlier):
        if each and each.events > reached.position:
            raise cut_short(each, reached.position)
    if reached.position > checkpoint.events:
        raise ChainBroken(f"An event was added: {checkpoint.name} covers {checkpoint.events}.")
    if reached != checkpoint.mark:
        raise rewritten(checkpoint, earlier.events if earlier else 0)
