"""After an erasure: replacing every read model, and ridding the disk of old rows.

It knows nothing of what any projection keeps, so one that is added later is covered too.
"""

import asyncio
import logging
from threading import Event
from typing import NoReturn, cast

from countermand.adapters.bootstrap import System, backend_of, open_system, operator
from countermand.adapters.pacing import paced
from countermand.adapters.store.log import Connection
from countermand.application.erasure.sweeps import owed_sweep, record_sweep
from countermand.application.faults import report_wait
from countermand.domain.refusals import unavailable
from countermand.projections import generations, replay
from countermand.projections.projection import Checkpoint, Progress, State, checkpoints, silently
from countermand.projections.runner import Runner

POLL_SECONDS = 1.0
RETRY_SECONDS = 60
FOLLOWS_WITHIN_SECONDS = 5.0
"""Several times what a running node needs to take new events into its tables."""
OTHER_RELEASE = (
    "Another release's tables hold the data too. They are dropped once that release has stopped"
    " and the log moves on, or by `countermand projections prune --other-releases`."
)

logger = logging.getLogger(__name__)


def sweep(system: System, draw: Progress = silently, stopping: Event | None = None) -> bool:
    """Returns False if it left the work to another process. Its connections are its own."""
    settings, connectors = system.settings, list(system.connectors.values())
    with backend_of(settings).sweeping() as is_alone:
        if not is_alone:
            return False
        with open_system(settings, clock=system.engine.clock, connectors=connectors) as own:
            store = own.store
            while version := owed_sweep(store.log):
                _replace_read_models(store.runner, draw, stopping or Event())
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
                    await asyncio.to_thread(sweep, system, silently, stopping)
            except Exception as error:
                report_wait("Sweeping after erasures waits", error)
                await asyncio.sleep(RETRY_SECONDS)
    finally:
        stopping.set()


def of_other_releases(runner: Runner) -> set[Checkpoint]:
    live = (each for each in checkpoints(runner.database) if each.state == State.LIVE)
    return {each for each in live if not any(map(each.is_of, runner.projections))}


def _replace_read_models(runner: Runner, draw: Progress, stopping: Event) -> None:
    pace = paced(runner, draw)

    def progress(name: str, position: int, goal: int) -> None:
        _rest(0, stopping)
        pace(name, position, goal)

    def drop_spare(*, other_releases: bool = False) -> None:
        def is_spare(each: Checkpoint) -> bool:
            is_ours = any(map(each.is_of, runner.projections))
            return each.state != State.LIVE or (other_releases and not is_ours)

        replay.discard(runner, is_spare)
        generations.sweep(runner.database, progress)

    drop_spare()
    for projection in runner.projections:
        if stopped := replay.rebuild(runner, projection, progress):
            raise unavailable(f"Rebuilding {projection.name} stopped at {stopped}.")
        drop_spare()  # At once, or a rollback could bring them back into use.
    if _is_another_release_running(runner, stopping):
        logger.warning(OTHER_RELEASE)
        while _is_another_release_running(runner, stopping):
            pass
    drop_spare(other_releases=True)


def _is_another_release_running(runner: Runner, stopping: Event) -> bool:
    """Tables that stand still behind the log's head are nobody's."""
    head, before = runner.feed.head(), of_other_releases(runner)
    if not before:
        return False
    _rest(FOLLOWS_WITHIN_SECONDS, stopping)
    after = of_other_releases(runner)
    return any(each not in before or each.position >= head for each in after)


def _rest(seconds: float, stopping: Event) -> None:
    if stopping.wait(seconds):
        raise unavailable("The server is stopping.")
