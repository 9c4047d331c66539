"""Whole commands, each timed from its start as a process."""

import random
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks import servers
from benchmarks.book import Book, word
from benchmarks.places import Place, command
from countermand.adapters.bootstrap import COMMAND_LINE

FEWEST_ROWS = 1_000
EVENTS_PER_ROW = 50
_POLL_SECONDS = 0.01


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_megabytes:.0f} MB"


def costs(book: Book, events: int, chance: random.Random) -> dict[str, Cost]:
    """Those that add to the log come last."""
    place = book.place
    place.folder.mkdir(exist_ok=True)
    evidence = place.folder / "evidence.jsonl"
    key = subprocess.check_output(command("key", "show"), env=place.environment, text=True).strip()
    found = {
        "workspace list": _cost(place, "workspace", "list"),
        "export of all deals": _cost(place, "export", "--kind", "deal"),
        "projections verify": _cost(place, "projections", "verify"),
        "log verify": _cost(place, "log", "verify"),
        "evidence export": _cost(place, "evidence", "export", evidence),
        "evidence verify": _cost(place, "evidence", "verify", evidence, "--key", key),
    }
    evidence.unlink()
    for rows in sorted({FEWEST_ROWS, max(events // EVENTS_PER_ROW, FEWEST_ROWS)}):
        file, since = place.folder / "rows.csv", datetime.now(UTC).isoformat()
        lines = (f"{word(chance)} {word(chance)},{number}" for number in range(rows))
        file.write_text("\n".join(["name,external_id", *lines]))
        for name, *arguments in (
            ("import", str(file), "--kind", "prospect"),
            ("rewind", "--app", COMMAND_LINE, "--since", since),
        ):
            found[f"{name} of {rows:,} rows"] = _cost(
                place, name, *arguments, "--yes", says="change:"
            )
    return found


def _cost(place: Place, *arguments: str | Path, says: str = "") -> Cost:
    started, peak, program = time.perf_counter(), 0.0, command(*arguments)
    printed = place.folder / "printed"
    with (
        printed.open("w") as output,
        subprocess.Popen(program, env=place.environment, stdout=output) as process,
    ):
        while process.poll() is None:
            peak = max(peak, servers.megabytes(process.pid, "VmHWM"))
            time.sleep(_POLL_SECONDS)
    seconds = time.perf_counter() - started
    if process.returncode or says not in printed.read_text():
        raise RuntimeError(f"countermand {arguments} failed.")
    return Cost(seconds, peak)
