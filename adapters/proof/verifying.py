"""Checking a whole store: every link, against every checkpoint."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from countermand.adapters.proof.checkpoints import LogCheckpoint, cut_short, parse, rewritten
from countermand.adapters.proof.notary import Notary, binding_of
from countermand.adapters.store import chain, codec, signatures
from countermand.adapters.store.chain import START, ChainBroken, Mark
from countermand.adapters.store.codec import StoredRow
from countermand.adapters.store.copying import reported
from countermand.adapters.store.log import Log
from countermand.projections.projection import Progress


class Verified(NamedTuple):
    end: Mark
    newest: LogCheckpoint | None


def verify(
    log: Log, notary: Notary, progress: Progress, earlier: LogCheckpoint | None = None
) -> Verified:
    """Raises at the first event that is not as it was chained or signed."""
    kept = notary.witness.recall()
    with log.database.rehearsal():
        filed = signatures.newest(log.database, whole=False)
        newest = notary.trusted(filed)
        binding = binding_of(kept, newest.checkpoint if newest else None)
        stored = _stored(log, filed.position, notary.keys.public) if filed else ()
        due = heapq.merge(stored, binding, [earlier] if earlier else [], key=_events)
        rows = map(notary.erasure_check(newest, binding).passed, chain.checked(log.stored()))
        end = _held_to(due, reported(rows, "verifying", log.head(), progress))
    return Verified(end, binding[-1] if binding else None)


def _held_to(checkpoints: Iterable[LogCheckpoint], rows: Iterator[StoredRow]) -> Mark:
    reached = START
    for checkpoint in checkpoints:
        sound = reached
        reached = _last_of(islice(rows, max(0, checkpoint.events - sound.position)), sound)
        if reached.position < checkpoint.events:
            raise cut_short(checkpoint, reached.position)
        if reached != checkpoint.mark:
            raise rewritten(checkpoint, sound.position)
    return _last_of(rows, reached)


def _last_of(rows: Iterable[StoredRow], otherwise: Mark) -> Mark:
    for position, *_, state in deque(rows, maxlen=1):
        return Mark(position, (codec.link_in(state) or b"").hex())
    return otherwise


def _stored(log: Log, until: int, trusted: list[str]) -> Iterator[LogCheckpoint]:
    """Those of a key that was retired are passed over: the newest covers their events too."""
    for filed in signatures.up_to(log.database, until):
        name = f"The checkpoint at event {filed.position}"
        signed = parse(filed.signed, LogCheckpoint, name)
        if set(signed.checkpoint.keys) & set(trusted):
            if signed.checkpoint.events != filed.position or not signed.is_by(trusted):
                raise ChainBroken(f"{name} is not as it was signed.")
            yield signed.checkpoint


def _events(checkpoint: LogCheckpoint) -> int:
    return checkpoint.events
