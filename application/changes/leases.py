"""Holding a job's lease, so that one process at a time runs it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial

from countermand.application.engine import Engine, Transaction, new_id
from countermand.domain.changes import jobs, leases
from countermand.domain.changes.jobs import Job, job_stream
from countermand.domain.changes.leases import TERM, lease_stream
from countermand.domain.events import fold
from countermand.domain.refusals import Refusal

RENEW_SECONDS = TERM.total_seconds() / 3


@asynccontextmanager
async def lease_on(engine: Engine, job: Job) -> AsyncIterator[Callable[[], bool]]:
    """Yields a test of whether the lease is held. It is not, if another runner has it."""
    hold = partial(_hold, engine, job, new_id("runner"))
    if not await hold(TERM):
        yield lambda: False
        return

    async def renew() -> None:
        is_held = True
        while is_held:
            await asyncio.sleep(RENEW_SECONDS)
            with suppress(Refusal):  # While the store is away, nobody else can take it either.
                is_held = await hold(TERM)

    renewing = asyncio.create_task(renew())
    try:
        yield lambda: not renewing.done()
    finally:
        renewing.cancel()
        with suppress(Refusal):  # It runs out by itself.
            await hold(timedelta(0))


async def _hold(engine: Engine, job: Job, runner: str, term: timedelta) -> bool:
    def decide(transaction: Transaction) -> bool:
        # Read without being relied on, or every step of the job would conflict with a renewal.
        if fold(jobs.evolve, transaction.view.log.history(job_stream(job.change))) is None:
            return False
        stream = lease_stream(job.change)
        events = leases.hold(transaction.load(stream, leases.evolve), runner, transaction.now, term)
        transaction.record(stream, events)
        return bool(events)

    return await engine.transact(job.actor, decide)
