"""How a long command gives way to a server."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from countermand.adapters.cli.display import progress_bars
from countermand.adapters.pacing import paced
from countermand.projections.projection import Progress
from countermand.projections.runner import Runner

NICENESS = 10


def lower_priority() -> None:
    """It cannot be raised again, so this is for commands that end when their work does."""
    if sys.platform != "win32":
        now = os.getpriority(os.PRIO_PROCESS, 0)
        os.setpriority(os.PRIO_PROCESS, 0, max(now, NICENESS))


@contextmanager
def giving_way(runner: Runner) -> Iterator[Progress]:
    if sys.platform != "win32":
        runner.database.pause_with(_Yielding())
    try:
        with progress_bars() as draw:
            yield paced(runner, draw)
    finally:
        runner.database.pause_with(None)


class _Yielding:
    """Even at a low priority, a process keeps its core for milliseconds while a server waits.

    It holds the write lock meanwhile, so it works for at least as long as it last gave way.
    """

    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self) -> None:
        if (now := time.monotonic()) >= self._due:
            os.sched_yield()
            self._due = 2 * time.monotonic() - now
