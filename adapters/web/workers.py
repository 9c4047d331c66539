"""Identical worker processes, which stop together and are replaced when they die."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Also keeps a worker that cannot start, while the database is away, from spinning.
CHECK_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Workers:
    def __init__(self, work: Callable[[], None], count: int) -> None:
        """`work` is pickled, and must end on SIGTERM."""
        self._work = work
        self._count = count
        self._running: list[BaseProcess] = []
        self._is_stopping = False

    def keep_running(self) -> None:
        """Returns at a signal to stop."""
        for stop_signal in STOP_SIGNALS:
            signal.signal(stop_signal, self._on_signal)
        while not self._is_stopping:
            for dead in [worker for worker in self._running if not worker.is_alive()]:
                logger.error("Worker %d ended with %s, and is replaced", dead.pid, dead.exitcode)
                self._running.remove(dead)
                dead.close()
            while len(self._running) < self._count:
                self._start()
            time.sleep(CHECK_SECONDS)

    def stop(self, patience_seconds: float) -> None:
        for worker in self._running:
            worker.terminate()
        deadline = time.monotonic() + patience_seconds
        for worker in self._running:
            worker.join(max(0, deadline - time.monotonic()))
            if worker.is_alive():
                logger.error("Worker %d did not stop, and is killed", worker.pid)
                worker.kill()
                worker.join()

    def _start(self) -> None:
        # A forked child would share the parent's database connections.
        worker = multiprocessing.get_context("spawn").Process(target=_run, args=[self._work])
        worker.start()
        self._running.append(worker)
        logger.info("Worker %d started", worker.pid, extra={"worker": worker.pid})

    def _on_signal(self, *_: object) -> None:
        self._is_stopping = True


def _run(work: Callable[[], None]) -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    work()


def _stop_with_parent() -> None:
    """An orphan would keep the ports from the node's next start."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
