"""scripts/bench."""

import gc
import os
import platform
import random
import sqlite3
import tempfile
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import click
import uvloop

from benchmarks import measuring, online, report, servers
from benchmarks.book import Book, write_book
from benchmarks.measuring import Rounds
from benchmarks.usual_store import Deals
from benchmarks.workloads import CONTESTS, SINGLY, Subject

PARTS = [*CONTESTS, "rebuild", "singly", "online"]
EVENTS_PER_RECORD = 5
QUIET_ROUNDS = 15
_SIZE = click.IntRange(100)


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--records", type=_SIZE, default=100_000, help="The large store's size.")
@click.option("--small", type=_SIZE, default=1_000, help="The small store's size.")
@click.option(
    "--events", type=click.IntRange(500), default=1_000_000, help="The log's, for online."
)
@click.option("--rounds", type=click.IntRange(3), default=3)
@click.option("--seconds", type=click.FloatRange(0.05, 60), default=4, help="A round's longest.")
@click.option("--seed", default=1)
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False),
    help="Where the stores go, on the disk to be measured.  [default: the temporary folder]",
)
def main(
    parts: Collection[str],
    records: int,
    small: int,
    events: int,
    rounds: int,
    seconds: float,
    seed: int,
    folder: str | None,
) -> None:
    """Time Countermand beside its baselines. With no part named, run them all."""
    click.echo(
        f"{os.cpu_count()} cores,"
        f" {platform.system()} {platform.machine()}, Python {platform.python_version()},"
        f" SQLite {sqlite3.sqlite_version}"
    )
    with tempfile.TemporaryDirectory(prefix="countermand-bench-", dir=folder) as scratch:
        plan = Rounds(rounds, seconds)
        parts, chance = parts or PARTS, random.Random(seed)
        if set(parts) - {"online"}:
            click.echo(f"{records:,} records; medians of {rounds} rounds")
            uvloop.run(_run(parts, Path(scratch), records, small, plan, chance))
        if "online" in parts:
            uvloop.run(_online(Path(scratch, "online"), events, seconds * QUIET_ROUNDS, chance))


async def _run(
    parts: Collection[str],
    folder: Path,
    size: int,
    small_size: int,
    rounds: Rounds,
    chance: random.Random,
) -> None:
    book = await write_book(folder / "large", size, chance)
    gc.freeze()  # Or the collector's walks through the book would be timed as the servers' delays.
    usual_log = folder / "usual.sqlite"
    with closing(Deals(usual_log)) as deals:
        deals.fill(size)
        if "rebuild" in parts:
            report.print_rebuild(*measuring.rebuilding(book, deals, rounds))
    with servers.countermand(book.folder) as server:
        ours = Subject(server, book, chance)
        if names := [name for name in CONTESTS if name in parts]:
            with servers.baseline(usual_log) as usual_server:
                baseline = Subject(usual_server, book, chance)
                report.print_load(
                    {
                        n: await measuring.under_load(CONTESTS[n], ours, baseline, rounds)
                        for n in names
                    }
                )
        if "singly" in parts:
            await _singly(await write_book(folder / "small", small_size, chance), ours)


async def _singly(small_book: Book, large: Subject) -> None:
    with servers.countermand(small_book.folder) as server:
        subjects = Subject(server, small_book, large.chance), large
        results = {
            name: [await measuring.singly(workload, subject) for subject in subjects]
            for name, workload in SINGLY.items()
        }
    report.print_singly([len(subject.book.records) for subject in subjects], results)


async def _online(folder: Path, events: int, quiet_seconds: float, chance: random.Random) -> None:
    book = await write_book(folder, events // EVENTS_PER_RECORD, chance, events)
    gc.freeze()
    with servers.countermand(folder) as server:
        phases = await online.beside_a_rebuild(Subject(server, book, chance), quiet_seconds)
    report.print_online(events, *phases)
    if failures := [failure for phase in phases for failure in phase.failures]:
        raise click.ClickException(f"The first call to fail: {failures[0]}")


if __name__ == "__main__":
    main()
