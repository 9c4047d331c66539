"""Keeping long work out of the way of the calls that are being served."""

import time

from countermand.projections.projection import Progress, checkpoints, furthest
from countermand.projections.runner import Runner

BUSY_FOR_SECONDS = 2
"""How long after the last write the store counts as busy."""
MAX_REST_SECONDS = 0.25
_POLL_SECONDS = 0.002


def paced(runner: Runner, draw: Progress) -> Progress:
    """While others write, it rests for as long as each step took."""
    head, rested_at, busy_until = runner.feed.head(), time.monotonic(), 0.0

    def advance(name: str, position: int, goal: int) -> None:
        nonlocal head, rested_at, busy_until
        draw(name, position, goal)
        now = time.monotonic()
        if head != (head := runner.feed.head()):
            busy_until = now + BUSY_FOR_SECONDS
        if now < busy_until:
            time.sleep(min(now - rested_at, MAX_REST_SECONDS))
            _let_writers_through(runner, now + MAX_REST_SECONDS)
        rested_at = time.monotonic()

    return advance


def _let_writers_through(runner: Runner, deadline: float) -> None:
    """SQLite has no queue for its lock: a writer polls, less often the longer it has waited."""
    head = runner.feed.head()
    while furthest(checkpoints(runner.database)) < head and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
