"""Worker threads: a queue for them that has an end, and the way back to the event loop."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Semaphore
from typing import Any, ParamSpec, TypeVar

from countermand.domain.refusals import Overloaded

P = ParamSpec("P")
T = TypeVar("T")
Outcome = tuple[asyncio.Future[Any], Any, BaseException | None]
"""A future, and its result or else its failure."""


class BoundedPool(ThreadPoolExecutor):
    """Refuses work at once when `max_waiting` pieces are already waiting for a thread."""

    def __init__(self, workers: int, name: str, max_waiting: int) -> None:
        super().__init__(workers, name)
        self._places = Semaphore(workers + max_waiting)

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if not self._places.acquire(blocking=False):
            raise Overloaded
        future = super().submit(work, *args, **kwargs)
        future.add_done_callback(lambda _: self._places.release())
        return future


def settle_from_thread(outcomes: Iterable[Outcome]) -> None:
    """Wakes each event loop once, or it would take the interpreter between two of them."""
    by_loop = defaultdict(list)
    for outcome in outcomes:
        by_loop[outcome[0].get_loop()].append(outcome)
    for loop, its_own in by_loop.items():
        with suppress(RuntimeError):  # It has closed, so nobody waits.
            loop.call_soon_threadsafe(_settle, its_own)


def _settle(outcomes: Iterable[Outcome]) -> None:
    for answer, result, failure in outcomes:
        if answer.cancelled():
            continue
        if failure:
            answer.set_exception(failure)
        else:
            answer.set_result(result)
