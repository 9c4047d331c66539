"""What it costs to sign, verify and export a whole log, each as the command that does it."""

import subprocess
import time
from pathlib import Path

import click

from benchmarks import servers
from benchmarks.places import Place, command
from countermand.adapters.cli.display import print_table

_POLL_SECONDS = 0.02


def print_proof(place: Place, events: int) -> None:
    file = place.folder / "evidence.jsonl"
    rows = [_measured(place, "log", "checkpoint"), _measured(place, "log", "verify")]
    key = subprocess.check_output(command("key", "show"), env=place.environment, text=True)
    rows.append(_measured(place, "evidence", "export", file))
    rows.append(_measured(place, "evidence", "verify", file, "--key", key.strip()))
    file.unlink()
    click.echo()
    print_table([f"at {events:,} events", "seconds", "peak MB"], rows)


def _measured(place: Place, *arguments: str | Path) -> list[str]:
    name, started, peak = f"{arguments[0]} {arguments[1]}", time.perf_counter(), 0.0
    program = command(*arguments)
    with subprocess.Popen(program, env=place.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, servers.megabytes(process.pid, "VmHWM"))
            time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise RuntimeError(f"`{name}` failed.")
    return [name, f"{time.perf_counter() - started:.1f}", f"{peak:.0f}"]
