"""A server's memory while it is kept busy with every kind of call."""

import time

from benchmarks.load import drive
from benchmarks.measuring import CONNECTIONS
from benchmarks.pages import PAGES
from benchmarks.workloads import SINGLY, Subject

SAMPLES = 10
CALLS_AT_A_TIME = 1_000
TURN_SHARE = 1 / 60
"""Of the time between two samples."""


async def megabytes_over(subject: Subject, seconds: float) -> list[float]:
    """The server's resident memory at the end of each tenth of the time."""
    samples: list[float] = []
    started, between = time.monotonic(), seconds / SAMPLES
    while True:
        for timed in (SINGLY | PAGES).values():
            calls = await timed.workload(subject, CALLS_AT_A_TIME)
            await drive(subject.server.port, calls, CONNECTIONS, between * TURN_SHARE)
            if time.monotonic() > started + between * (len(samples) + 1):
                samples.append(subject.server.megabytes())
            if len(samples) == SAMPLES:
                return samples
