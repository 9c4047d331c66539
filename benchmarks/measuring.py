"""Timing calls under load, a rebuild, and calls made singly."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import usual_store
from benchmarks.book import CLIENT_ID, Book
from benchmarks.load import Refresh, Request, drive, percentile
from benchmarks.workloads import Contest, Subject, Workload, amount_edit, amounts, has
from countermand.adapters.bootstrap import open_system
from countermand.projections import replay

CONNECTIONS = 32
WARM_UP_SHARE = 0.1
SINGLE_CALLS = 100
SINGLE_SECONDS = 1


@dataclass(frozen=True)
class Rounds:
    count: int
    seconds: float


class Figures(NamedTuple):
    rate: float
    p99_seconds: float
    server_cpu_seconds: float
    """For each call."""
    client_cpu_share: float
    """Of one core. Near 1, the load generator set the pace."""


async def under_load(
    contest: Contest, ours: Subject, baseline: Subject, rounds: Rounds
) -> list[Figures]:
    """The medians of ours and of the baseline, which take turns after a short round to warm up."""
    sides = [(contest.ours, ours), (contest.baseline, baseline)]
    taken = [
        [await _round(*side, int(contest.calls_a_second * seconds), seconds) for side in sides]
        for seconds in (rounds.seconds * WARM_UP_SHARE, *[rounds.seconds] * rounds.count)
    ]
    return [Figures(*map(median, zip(*side, strict=True))) for side in zip(*taken[1:], strict=True)]


def rebuilding(book: Book, deals: usual_store.Deals, rounds: Rounds) -> list[float]:
    """Events a second, ours and the baseline's. Only the book's records count as events."""
    size = len(book.records)
    ours, theirs = [], []
    with open_system(book.place.settings) as system:
        runner = system.store.runner
        (records,) = (p for p in runner.projections if p.name == "records")
        for _ in range(rounds.count):
            started = time.perf_counter()
            error = replay.rebuild(runner, records)
            ours.append(size / (time.perf_counter() - started))
            if problems := error or replay.verify(runner, records):
                raise RuntimeError(f"The rebuild went wrong: {problems}")
            with tempfile.TemporaryDirectory(dir=book.place.folder.parent) as scratch:
                into = Path(scratch, "rows.sqlite")
                theirs.append(usual_store.project(deals, into, size, rounds.seconds))
    return [median(ours), median(theirs)]


async def singly(
    calls: Sequence[Request], subject: Subject, seconds: float, between: Workload | None = None
) -> float:
    """The median seconds that a call takes with no other in flight. Those between are untimed."""
    if between is None:
        return median((await drive(subject.server.port, calls, 1, seconds)).latencies)
    first, *others = await between(subject, len(calls))
    await subject.set_up([first])
    in_turn = [calls[0], *chain.from_iterable(zip(others, calls[1:], strict=False))]
    return median((await drive(subject.server.port, in_turn, 1, seconds)).latencies[::2])


async def refreshing(subject: Subject) -> float:
    """The median seconds of a refresh, each of the token that the last one gave."""
    book, latencies = subject.book, []
    for _ in range(SINGLE_CALLS):
        refresh = Refresh(CLIENT_ID, book.refresh_token)
        outcome = await drive(subject.server.port, [refresh], 1, SINGLE_SECONDS)
        (book.refresh_token,) = outcome.answers
        latencies += outcome.latencies
    return median(latencies)


async def after_many_changes(subject: Subject, changes: int) -> list[float]:
    """The median seconds of an apply on a new record, and on one with that many past changes."""

    async def edit(deal: str) -> float:
        (preview,) = await subject.set_up(
            subject.calls("preview_change", [amount_edit(deal, next(amounts))])
        )
        apply = subject.calls(
            "apply_change", [({"token": preview["token"]}, has(status="applied"))]
        )
        return (await drive(subject.server.port, apply, 1, SINGLE_SECONDS)).latencies[0]

    old, *new = islice(subject.book.deals, min(changes, SINGLE_CALLS) + 1)
    for _ in range(changes):
        await edit(old)
    pairs = [(await edit(deal), await edit(old)) for deal in new]
    return list(map(median, zip(*pairs, strict=True)))


async def _round(workload: Workload, subject: Subject, wanted: int, seconds: float) -> Figures:
    calls = await workload(subject, wanted)
    cpu_at_start = subject.server.cpu_seconds()
    outcome = await drive(subject.server.port, calls, CONNECTIONS, seconds)
    made = len(outcome.answers)
    return Figures(
        made / outcome.seconds,
        percentile(outcome.latencies, 0.99),
        (subject.server.cpu_seconds() - cpu_at_start) / made,
        outcome.client_cpu_seconds / outcome.seconds,
    )
