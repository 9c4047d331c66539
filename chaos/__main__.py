"""scripts/chaos."""

import shutil
import signal
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import msgspec

from chaos.history import violations
from chaos.run import Plan, run

MAX_VIOLATIONS_SHOWN = 20


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1, help="Fixes the faults and each client's choices.")
@click.option("--faults", type=click.IntRange(1), default=104)
@click.option("--clients", type=click.IntRange(1, 64), default=6)
@click.option("--workers", type=click.IntRange(1, 8), default=1, help="On each node.")
@click.option("--max-seconds", default=1_800, help="A run that takes longer stops, and fails.")
def main(**options: Any) -> None:
    """Inject faults into two throwaway nodes under load. Exits 1 if a guarantee is broken."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    folder = Path(tempfile.mkdtemp(prefix="countermand-chaos-"))
    history = run(Plan(**options), folder, click.echo)
    acknowledged = sum(write.acknowledged_at is not None for write in history.writes)
    click.echo(f"\nFaults: {_tally(name for _, name in history.faults)}")
    click.echo(f"Writes: {len(history.writes):,}, of which {acknowledged:,} were acknowledged")
    click.echo(f"Reads: {len(history.reads):,}")
    click.echo(f"Attempts that failed: {_tally(history.setbacks)}")
    if found := violations(history):
        (folder / "history.json").write_bytes(msgspec.json.encode(history))
        click.echo("\n".join(found[:MAX_VIOLATIONS_SHOWN]))
        raise click.ClickException(f"Violations: {len(found)}. The history and logs: {folder}")
    shutil.rmtree(folder)
    click.echo("Nothing was lost, applied twice or read stale. The projections and log verify.")


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(Counter(names).items()))


main()
