"""Whole commands, each timed from its start as a process."""

import random
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import servers
from benchmarks.book import Book, word
from benchmarks.places import Place, command

ROWS_IMPORTED = 1_000
_POLL_SECONDS = 0.01


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_megabytes:.0f} MB"


def costs(book: Book, chance: random.Random) -> dict[str, Cost]:
    place = book.place
    place.folder.mkdir(exist_ok=True)
    evidence, rows = place.folder / "evidence.jsonl", place.folder / "rows.csv"
    names = (f"{word(chance)} {word(chance)},{number}" for number in range(ROWS_IMPORTED))
    rows.write_text("\n".join(["name,external_id", *names]))
    found = {
        "workspace list": _cost(place, "workspace", "list"),
        "export of all deals": _cost(place, "export", "--kind", "deal"),
        "projections verify": _cost(place, "projections", "verify"),
        "log verify": _cost(place, "log", "verify"),
        "evidence export": _cost(place, "evidence", "export", evidence),
    }
    key = subprocess.check_output(command("key", "show"), env=place.environment, text=True).strip()
    found["evidence verify"] = _cost(place, "evidence", "verify", evidence, "--key", key)
    evidence.unlink()
    found[f"import of {ROWS_IMPORTED:,} prospects"] = _cost(
        place, "import", rows, "--kind", "prospect", "--yes"
    )
    return found


def _cost(place: Place, *arguments: str | Path) -> Cost:
    started, peak, program = time.perf_counter(), 0.0, command(*arguments)
    with subprocess.Popen(program, env=place.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, servers.megabytes(process.pid, "VmHWM"))
            time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise RuntimeError(f"countermand {arguments} failed.")
    return Cost(time.perf_counter() - started, peak)
