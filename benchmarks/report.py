"""The tables that the benchmark prints."""

from collections.abc import Mapping, Sequence

import click

from benchmarks.load import percentile
from benchmarks.measuring import CONNECTIONS, Figures
from benchmarks.online import Phase
from benchmarks.workloads import CONTESTS
from countermand.adapters.cli.display import print_table

REBUILD_TARGET = 15
P99_TARGET = 0.5
ONLINE_P99_TARGET = 2


def print_load(results: Mapping[str, Sequence[Figures]]) -> None:
    rows = []
    for name, (ours, baseline) in results.items():
        ratio = _at_least(ours.rate / baseline.rate, CONTESTS[name].target)
        share = ours.p99_seconds / baseline.p99_seconds
        p99 = f"{share:.2f}x, {_verdict(share <= P99_TARGET)} {P99_TARGET}x"
        rows += [[name, *_cells(ours), ratio, p99], ["  baseline", *_cells(baseline), "", ""]]
    headings = ["calls/s", "p99 ms", "server cpu ms/call", "client cpu", "rate ratio", "p99 ratio"]
    click.echo()
    print_table([f"{CONNECTIONS} connections", *headings], rows)


def print_rebuild(ours: float, baseline: float) -> None:
    row = ["records", f"{ours:,.0f}", f"{baseline:,.0f}"]
    click.echo()
    print_table(
        ["rebuild", "events/s", "baseline", "ratio"],
        [[*row, _at_least(ours / baseline, REBUILD_TARGET)]],
    )


def print_singly(sizes: Sequence[int], results: Mapping[str, Sequence[float]]) -> None:
    click.echo()
    print_table(
        ["singly", *(f"ms at {size:,}" for size in sizes), "growth"],
        [
            [name, f"{small * 1000:.2f}", f"{large * 1000:.2f}", f"{large / small:.1f}x"]
            for name, (small, large) in results.items()
        ],
    )


def print_online(events: int, quiet: Phase, rebuilding: Phase) -> None:
    rows = [
        [
            name,
            f"{phase.seconds:.0f}",
            f"{len(phase.reads) + len(phase.writes):,}",
            len(phase.failures),
            *(
                f"{percentile(latencies, share) * 1000:.1f}"
                for latencies in (phase.reads, phase.writes)
                for share in (0.5, 0.99, 1)
            ),
        ]
        for name, phase in (("no rebuild", quiet), ("rebuilding", rebuilding))
    ]
    times = [f"{kind} {at}" for kind in ("read", "write") for at in ("p50 ms", "p99", "max")]
    click.echo()
    print_table([f"{events:,} events", "seconds", "calls", "failed", *times], rows)
    ratio = percentile(rebuilding.reads, 0.99) / percentile(quiet.reads, 0.99)
    click.echo(
        f"Read p99: {ratio:.2f}x, {_verdict(ratio <= ONLINE_P99_TARGET)} {ONLINE_P99_TARGET}x"
    )


def _cells(figures: Figures) -> list[str]:
    return [
        f"{figures.rate:,.0f}",
        f"{figures.p99_seconds * 1000:.1f}",
        f"{figures.server_cpu_seconds * 1000:.3f}",
        f"{figures.client_cpu_share:.0%}",
    ]


def _at_least(ratio: float, target: int) -> str:
    return f"{ratio:.2f}x, {_verdict(ratio >= target)} {target}x"


def _verdict(is_met: bool) -> str:
    return "meets" if is_met else "MISSES"
