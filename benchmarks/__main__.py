"""scripts/bench."""

import os
import platform
import random
import sqlite3
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click
import uvloop

from benchmarks.parts import PARTS, Run
from benchmarks.places import places


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--postgres", is_flag=True, help="On a throwaway PostgreSQL and Redis.")
@click.option("--records", type=click.IntRange(100), default=100_000, help="Beside a baseline.")
@click.option("--events", type=click.IntRange(500), default=1_000_000, help="The largest log's.")
@click.option("--rounds", type=click.IntRange(3), default=3)
@click.option("--seconds", type=click.FloatRange(0.05, 60), default=4, help="A round's longest.")
@click.option("--soak-seconds", type=click.FloatRange(0.05), default=600)
@click.option("--seed", default=1)
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False),
    help="Where the stores go, on the disk to be measured.  [default: the temporary folder]",
)
def main(
    parts: Collection[str], postgres: bool, seed: int, folder: str | None, **sizes: Any
) -> None:
    """Time Countermand beside its baselines. With no part named, run them all."""
    click.echo(
        f"{os.cpu_count()} cores,"
        f" {platform.system()} {platform.machine()}, Python {platform.python_version()},"
        f" {'PostgreSQL and Redis' if postgres else f'SQLite {sqlite3.sqlite_version}'}"
    )
    with (
        tempfile.TemporaryDirectory(prefix="countermand-bench-", dir=folder) as scratch,
        places(Path(scratch), on_postgres=postgres) as new_place,
    ):
        run = Run(new_place, random.Random(seed), **sizes)
        for name, part in PARTS.items():
            if name in parts or not parts:
                uvloop.run(part(run))


if __name__ == "__main__":
    main()
