"""Signing the log as it grows, and only while it agrees with what was signed before."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple, NoReturn

from countermand.adapters.keys import KeyProblem, Keys
from countermand.adapters.proof import workspaces
from countermand.adapters.proof.checkpoints import (
    LogCheckpoint,
    Signed,
    cut_short,
    parse,
    rewritten,
    sign,
)
from countermand.adapters.proof.erasures import ErasureCheck
from countermand.adapters.proof.witness import Witness
from countermand.adapters.proof.workspaces import Ends
from countermand.adapters.store import chain, signatures
from countermand.adapters.store.chain import START, ChainBroken, Mark
from countermand.adapters.store.copying import end_of
from countermand.adapters.store.log import Log
from countermand.adapters.store.signatures import Filed
from countermand.adapters.store.store import SqlStore
from countermand.application.ports import Clock
from countermand.domain.refusals import Refusal
from countermand.projections.sql import Database

EVENTS_AT_ONCE = 500

logger = logging.getLogger(__name__)


class Notarized(NamedTuple):
    signed: Signed[LogCheckpoint]
    ends: Ends


class Notary:
    def __init__(self, store: SqlStore, keys: Keys, witness: Witness, clock: Clock) -> None:
        self.keys = keys
        self.witness = witness
        self.trouble: str | None = None
        """Why this process has stopped signing, if it has."""
        self._store = store
        self._clock = clock
        self._turn = asyncio.Lock()
        with suppress(ChainBroken):  # Signing and verifying report it. Other work can go on.
            self._learn_keys(signatures.newest(store.log.database, whole=False))

    async def serve(self, seconds: float) -> NoReturn:
        """Of several processes the first to wake signs, and the others only check and remember."""
        while True:
            await self.try_to_sign(unless_within=timedelta(seconds=seconds))
            await asyncio.sleep(seconds)

    async def try_to_sign(self, unless_within: timedelta | None = None) -> None:
        try:
            await self.sign(unless_within)
        except ChainBroken as broken:
            self._report(f"{broken} See `countermand log verify`.")
        except KeyProblem as problem:
            self._report(f"{problem} {problem.hint}")
        except OSError as error:
            self._report(f"The data folder must keep this node's checkpoint: {error}")
        except Refusal as refusal:
            logger.warning("Signing the log has to wait: %s", refusal)
        except Exception as error:
            self._report(repr(error), error)
        else:
            self.trouble = None

    async def sign(self, unless_within: timedelta | None = None) -> Notarized:
        """Reads only the events since the older of this node's checkpoint and the store's."""
        async with self._turn:
            # In this order, whatever a checkpoint covers is in the log by the time that is read.
            kept = await asyncio.to_thread(self._recall)
            filed, end = await self._store.read_log(_newest_and_end)
            newest = await asyncio.to_thread(self.trusted, filed)
            await asyncio.to_thread(self.keys.usable)
            binding = binding_of(kept, newest.checkpoint if newest else None)
            if binding and binding[-1].events > end.position:
                raise cut_short(binding[-1], end.position)
            start = _start_from(filed, newest, binding)
            erasures = self.erasure_check(newest, binding)
            is_last = start and start.signed.checkpoint == binding[-1]
            if start and is_last and self._will_do(start.signed.checkpoint, end, unless_within):
                await self._walk(binding, start, start.signed.checkpoint.mark, erasures)
                notarized = start
            else:
                ends = await self._walk(binding, start, end, erasures)
                accepted_at = binding[0].accepted_at if binding else None
                notarized, new = await asyncio.to_thread(self._notarize, end, ends, accepted_at)
                await self._store.write_beside_log(partial(_file, new, filed))
            await asyncio.to_thread(self.witness.remember, notarized.signed)
            return notarized

    async def accept(self) -> Notarized:
        """Signs the log as it stands, with this node's keys, and sets earlier checkpoints aside."""
        self.keys.of_the_store = ()
        _, end = await self._store.read_log(_newest_and_end)
        ends = await self._walk([], None, end, ErasureCheck((), signed_up_to=end.position))
        notarized, new = self._notarize(end, ends, self._clock())
        await self._store.write_beside_log(partial(signatures.add, new=new, alone=True))
        self.witness.remember(notarized.signed)
        return notarized

    def trusted(self, filed: Filed | None) -> Signed[LogCheckpoint] | None:
        """The store's newest checkpoint, which one of this node's keys must have signed."""
        if newest := self._learn_keys(filed):
            self.keys.usable()
            if not newest.is_by(self.keys.public):
                raise ChainBroken("The signature of the store's newest checkpoint is false.")
        return newest

    def erasure_check(
        self, newest: Signed[LogCheckpoint] | None, binding: list[LogCheckpoint]
    ) -> ErasureCheck:
        """Only the store's checkpoint has had its signature checked, and not this node's own."""
        covered = newest.checkpoint.events if newest and newest.checkpoint in binding else 0
        return ErasureCheck(self.keys.public, covered)

    def _recall(self) -> LogCheckpoint | None:
        self.keys.reload()
        return self.witness.recall()

    def _learn_keys(self, filed: Filed | None) -> Signed[LogCheckpoint] | None:
        if filed is None:
            return None
        newest = parse(filed.signed, LogCheckpoint, "The store's newest checkpoint")
        self.keys.of_the_store = newest.checkpoint.keys
        return newest

    def _will_do(self, newest: LogCheckpoint, end: Mark, unless_within: timedelta | None) -> bool:
        is_recent = unless_within and timedelta(0) <= self._clock() - newest.at < unless_within
        return self.keys.public[0] in newest.keys and bool(is_recent or newest.mark == end)

    async def _walk(
        self,
        binding: list[LogCheckpoint],
        start: Notarized | None,
        end: Mark,
        erasures: ErasureCheck,
    ) -> Ends:
        """Follows the chain through each checkpoint to the end, and workspaces' from `start`."""
        base, ends = (start.signed.checkpoint.mark, dict(start.ends)) if start else (START, {})
        reached = binding[0].mark if start else START
        if await self._store.read_log(lambda log: log.link_at(reached.position)) != reached.link:
            raise rewritten(binding[0])
        for checkpoint in (*binding, None):
            goal = checkpoint.events if checkpoint else end.position
            while reached.position < goal:
                known = ends if reached.position >= base.position else None
                step = partial(_step, reached, goal, known, erasures)
                reached, moved = await self._store.read_log(step)
                ends.update(moved)
            if checkpoint and reached != checkpoint.mark:
                raise rewritten(checkpoint)
        if reached != end:
            raise ChainBroken(f"Event {end.position} changed while it was being signed.")
        return ends

    def _notarize(
        self, end: Mark, ends: Ends, accepted_at: datetime | None
    ) -> tuple[Notarized, Filed]:
        keys, text = self.keys.usable(), workspaces.as_text(ends)
        public = [key.public for key in keys]
        stated = LogCheckpoint(*end, self._clock(), public, accepted_at, workspaces.hash_of(text))
        signed = sign(stated, keys)
        self.keys.of_the_store = public
        # Wherever a server's log is shipped, it is one more witness.
        logger.info("Signed the log", extra={"checkpoint": signed.text})
        return Notarized(signed, ends), Filed(end.position, signed.text, text)

    def _report(self, trouble: str, fault: Exception | None = None) -> None:
        if trouble != self.trouble:
            logger.error("The log is not being signed. %s", trouble, exc_info=fault)
        self.trouble = trouble


def binding_of(*known: LogCheckpoint | None) -> list[LogCheckpoint]:
    """Oldest first, without those that the operator has since set aside."""
    found = [each for each in known if each]
    latest = max((each.era for each in found), default=None)
    return sorted((each for each in found if each.era == latest), key=lambda each: each.events)


def _start_from(
    filed: Filed | None, newest: Signed[LogCheckpoint] | None, binding: list[LogCheckpoint]
) -> Notarized | None:
    if not (filed and newest and newest.checkpoint in binding):
        return None
    ends = workspaces.ends_in(filed.workspaces, newest.checkpoint.workspaces)
    return None if ends is None else Notarized(newest, ends)


def _newest_and_end(log: Log) -> tuple[Filed | None, Mark]:
    return signatures.newest(log.database), end_of(log)


def _step(
    after: Mark, goal: int, ends: Ends | None, erasures: ErasureCheck, log: Log
) -> tuple[Mark, Ends]:
    rows = log.stored_between(after.position, goal, EVENTS_AT_ONCE)
    proofs = [proof for _, proof in chain.linked(map(erasures.passed, rows), after)]
    if not proofs:
        raise ChainBroken(f"Event {after.position + 1} is missing.")
    reached = Mark(rows[-1][0], proofs[-1].link.hex())
    return reached, {} if ends is None else workspaces.moved_by(proofs, ends)


def _file(new: Filed, after: Filed | None, database: Database) -> None:
    """If another process has signed meanwhile, or the operator has accepted, that stands."""
    if signatures.newest(database) == after:
        signatures.add(database, new)
