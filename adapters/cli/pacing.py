"""How a long command gives way to a server."""

import os
import sys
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
    with progress_bars() as draw:
        yield paced(runner, draw)
