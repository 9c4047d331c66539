"""After an erasure: replacing every read model, and ridding the disk of old rows.

It knows nothing of what any projection keeps, so one that is added later is covered too.
"""

import asyncio
import logging
from threading import Event
from typing import NoReturn, cast

from countermand.adapters.bootstrap import System, backend_of, open_system, operator
from countermand.adapters.cli.pacing import giving_way
from countermand.adapters.store.log import Connection
from countermand.application.erasure.sweeps import owed_sweep, record_sweep
from countermand.domain.refusals import Refusal, unavailable
from countermand.projections import generations, replay
from countermand.projections.projection import Checkpoint, State
from countermand.projections.runner import Runner

POLL_SECONDS = 1.0
RETRY_SECONDS = 60

logger = logging.getLogger(__name__)


def sweep(system: System, stopping: Event | None = None) -> bool:
    """Returns False if it left the work to another process. Its connections are its own."""
    settings, connectors = system.settings, list(system.connectors.values())
    with backend_of(settings).sweeping() as is_alone:
        if not is_alone:
            return False
        with open_system(settings, clock=system.engine.clock, connectors=connectors) as own:
            store = own.store
            while version := owed_sweep(store.log):
                _replace_read_models(store.runner, stopping or Event())
                store.log.database.drop_leftovers()
                cast(Connection, store.runner.database).drop_leftovers()
                asyncio.run(record_sweep(own.engine, operator(), version))
    return True


async def keep_swept(system: System) -> NoReturn:
    """Finishes the erasures that were made on a page, or whose command was cut short."""
    stopping = Event()
    try:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                if await system.store.read(lambda view: owed_sweep(view.log)):
                    await asyncio.to_thread(sweep, system, stopping)
            except Exception as error:
                is_a_fault = not isinstance(error, Refusal)
                logger.warning("Sweeping after erasures waits: %s", error, exc_info=is_a_fault)
                await asyncio.sleep(RETRY_SECONDS)
    finally:
        stopping.set()


def _replace_read_models(runner: Runner, stopping: Event) -> None:
    def is_spare(checkpoint: Checkpoint) -> bool:
        return checkpoint.state != State.LIVE or not any(map(checkpoint.is_of, runner.projections))

    with giving_way(runner) as pace:

        def progress(name: str, position: int, goal: int) -> None:
            if stopping.is_set():
                raise unavailable("The server is stopping.")
            pace(name, position, goal)

        replay.discard(runner, is_spare)
        for projection in runner.projections:
            if stopped := replay.rebuild(runner, projection, progress):
                raise unavailable(f"Rebuilding {projection.name} stopped at {stopped}.")
            # At once, or a rollback could bring them back into use.
            replay.discard(runner, is_spare)
            generations.sweep(runner.database, progress)
