"""Worker threads: a queue for them that has an end, and the way back to the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Semaphore
from typing import ParamSpec, TypeVar

from countermand.domain.refusals import Overloaded

P = ParamSpec("P")
T = TypeVar("T")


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


def settle_from_thread(answer: asyncio.Future[T], result: T, failure: BaseException | None) -> None:
    def settle() -> None:
        if answer.cancelled():
            return
        if failure:
            answer.set_exception(failure)
        else:
            answer.set_result(result)

    with suppress(RuntimeError):  # Its loop has closed, so nobody waits.
        answer.get_loop().call_soon_threadsafe(settle)
