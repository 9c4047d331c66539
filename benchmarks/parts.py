"""The parts of the benchmark, which share the stores of one run."""

import gc
import math
import random
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product

import click

from benchmarks import activity, commands, coverage, measuring, online, report, servers, soak
from benchmarks.book import Book, write_book
from benchmarks.gps import GPS_SINGLY, create_action, write_plan
from benchmarks.load import Request
from benchmarks.measuring import Rounds
from benchmarks.pages import PAGES
from benchmarks.places import NewPlace, Place
from benchmarks.usual_store import Deals
from benchmarks.workloads import CONTESTS, SINGLY, Subject, Timed, Workload, apply_change
from countermand.application.gps.connector import GPS
from countermand.application.signal.connector import SIGNAL

EVENTS_PER_RECORD = 5
FEWEST_EVENTS = 500
QUIET_ROUNDS = 15
EVENTS_PER_PAST_CHANGE = 100


@dataclass
class Run:
    new_place: NewPlace
    chance: random.Random
    records: int
    events: int
    rounds: int
    seconds: float
    soak_seconds: float
    _books: dict[tuple[int, int], Book] = field(default_factory=dict)

    @property
    def turns(self) -> Rounds:
        return Rounds(self.rounds, self.seconds)

    def sizes(self, *shares: int) -> list[int]:
        return sorted({max(self.events // share, FEWEST_EVENTS) for share in shares})

    @cached_property
    def usual_place(self) -> Place:
        place = self.new_place("usual.sqlite")
        with closing(Deals(place.folder, place.database_url)) as deals:
            deals.fill(self.records)
        return place

    async def book(self, records: int, events: int = 0) -> Book:
        if (records, events) not in self._books:
            place = self.new_place(f"{records}-{events}")
            self._books[records, events] = await write_book(place, records, self.chance, events)
            gc.freeze()  # Or the collector's walks through it would be timed too.
        return self._books[records, events]

    async def log_of(self, events: int) -> Book:
        return await self.book(events // EVENTS_PER_RECORD, events)

    @contextmanager
    def serving(self, book: Book, title: str = "Signal") -> Iterator[Subject]:
        with servers.countermand(book.place, title) as server:
            yield Subject(server, book, self.chance)


async def _rebuild(run: Run) -> None:
    book, usual = await run.book(run.records), run.usual_place
    if usual.database_url:
        return click.echo("\nThe rebuild's baseline is on SQLite alone.")
    with closing(Deals(usual.folder, None)) as deals:
        return report.print_rebuild(*measuring.rebuilding(book, deals, run.turns))


async def _contest(name: str, run: Run) -> None:
    book, usual = await run.book(run.records), run.usual_place
    with run.serving(book) as ours, servers.baseline(usual) as server:
        baseline = Subject(server, book, run.chance)
        figures = await measuring.under_load(CONTESTS[name], ours, baseline, run.turns)
    report.print_load({name: figures}, on_postgres=bool(usual.database_url))


async def _history(run: Run) -> None:
    changes = run.events // EVENTS_PER_PAST_CHANGE
    with run.serving(await run.book(run.records)) as subject:
        report.print_history(changes, *await measuring.after_many_changes(subject, changes))


async def _singly(run: Run) -> None:
    sizes, workloads = run.sizes(1_000, 10, 1), SINGLY | PAGES
    books = [await run.log_of(size) for size in sizes]
    with ExitStack() as running:
        subjects = [running.enter_context(run.serving(book)) for book in books]
        results, samples = await _each_singly(run, workloads, subjects, apply_change)
        results["refresh of a token"] = [await measuring.refreshing(each) for each in subjects]
    results["serve, until it listens"] = [each.server.start_up_seconds for each in subjects]
    report.print_singly(sizes, results, [name for name, timed in workloads.items() if timed.grows])
    coverage.check_tools(SIGNAL, samples)
    coverage.check_pages(samples)


async def _gps(run: Run) -> None:
    sizes = run.sizes(1_000, 10)
    plans = [await write_plan(run.new_place(f"plan-{size}"), size, run.chance) for size in sizes]
    with ExitStack() as running:
        subjects = [running.enter_context(run.serving(plan, "GPS")) for plan in plans]
        results, samples = await _each_singly(run, GPS_SINGLY, subjects, create_action)
    report.print_singly(sizes, results, [name for name, timed in GPS_SINGLY.items() if timed.grows])
    coverage.check_tools(GPS, samples)


async def _each_singly(
    run: Run, workloads: Mapping[str, Timed], subjects: Sequence[Subject], change: Workload
) -> tuple[dict[str, list[float]], list[Request]]:
    """Each workload's seconds on each subject, and a call of each."""
    seconds, results, samples = run.seconds / 4, defaultdict(list), []
    wanted = min(math.ceil(seconds * measuring.SINGLE_CALLS), measuring.SINGLE_CALLS)
    for (name, timed), subject in product(workloads.items(), subjects):
        calls, between = await timed.workload(subject, wanted), change if timed.grows else None
        results[name].append(await measuring.singly(calls, subject, seconds, between))
        samples.append(calls[0])
    return results, samples


async def _commands(run: Run) -> None:
    sizes = run.sizes(10, 1)
    costs = [commands.costs(await run.log_of(size), size, run.chance) for size in sizes]
    report.print_commands(sizes, costs)


async def _activity(run: Run) -> None:
    sizes = run.sizes(10, 1)
    trails = [
        await activity.write_trail(run.new_place(f"trail-{size}"), size, run.chance)
        for size in sizes
    ]
    pages = activity.page_seconds(trails, max(round(run.seconds * 5), 1))
    report.print_singly(sizes, {f"activity page, filter: {n}": s for n, s in pages.items()})
    report.print_exports(sizes, [activity.export_figures(book) for book, _ in trails])


async def _online(run: Run) -> None:
    with run.serving(await run.log_of(run.events)) as subject:
        phases = await online.beside_a_rebuild(subject, run.seconds * QUIET_ROUNDS)
    report.print_online(run.events, *phases)
    if failures := [failure for phase in phases for failure in phase.failures]:
        raise click.ClickException(f"The first call to fail: {failures[0]}")


async def _soak(run: Run) -> None:
    with run.serving(await run.log_of(run.events)) as subject:
        samples = await soak.megabytes_over(subject, run.soak_seconds)
        report.print_soak(run.soak_seconds, samples, subject.server.megabytes("VmHWM"))


# Those that add to a log come after those that state its size.
PARTS: dict[str, Callable[[Run], Coroutine[None, None, None]]] = {
    "rebuild": _rebuild,
    **{name: partial(_contest, name) for name in CONTESTS},
    "history": _history,
    "commands": _commands,
    "singly": _singly,
    "gps": _gps,
    "activity": _activity,
    "online": _online,
    "soak": _soak,
}
