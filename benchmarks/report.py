"""The tables that the benchmark prints."""

from collections.abc import Collection, Mapping, Sequence

import click

from benchmarks.commands import Cost
from benchmarks.load import percentile
from benchmarks.measuring import CONNECTIONS, Figures
from benchmarks.online import Phase
from benchmarks.workloads import CONTESTS
from countermand.adapters.cli.display import print_table

REBUILD_TARGET = 15
P99_TARGET = 0.5
ONLINE_P99_TARGET = 2
GROWTH_TARGET = 1.5
MEGABYTES_TARGET = 250


def print_load(results: Mapping[str, Sequence[Figures]], *, on_postgres: bool) -> None:
    rows = []
    for name, (ours, baseline) in results.items():
        target = CONTESTS[name].target_on_postgres if on_postgres else CONTESTS[name].target
        ratio = _at_least(ours.rate / baseline.rate, target)
        p99 = _at_most(ours.p99_seconds / baseline.p99_seconds, target and P99_TARGET)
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


def print_singly(
    sizes: Sequence[int], results: Mapping[str, Sequence[float]], growing: Collection[str] = ()
) -> None:
    def growth(name: str, times: Sequence[float]) -> str:
        before, *_ = times[-2:]
        return _at_most(times[-1] / before, None if name in growing else GROWTH_TARGET)

    click.echo()
    print_table(
        ["singly", *(f"ms at {size:,} events" for size in sizes), "last step"],
        [[name, *map(_ms, times), growth(name, times)] for name, times in results.items()],
    )


def print_commands(sizes: Sequence[int], costs: Sequence[Mapping[str, Cost]]) -> None:
    rows = [[name, *(str(each.get(name, "")) for each in costs)] for name in costs[-1]]
    click.echo()
    print_table(["command", *(f"at {size:,} events" for size in sizes)], rows)


def print_history(changes: int, new: float, old: float) -> None:
    click.echo()
    print_table(
        ["history", "ms on a new record", f"ms after {changes:,} changes", "ratio"],
        [["apply_change", _ms(new), _ms(old), _at_most(old / new, GROWTH_TARGET)]],
    )


def print_soak(seconds: float, samples: Sequence[float], peak: float) -> None:
    click.echo()
    print_table(
        [f"soak of {seconds:g} s", "MB after each tenth", "peak"],
        [
            [
                "resident",
                " ".join(f"{sample:.0f}" for sample in samples),
                f"{peak:.0f}, {_verdict(peak < MEGABYTES_TARGET)} {MEGABYTES_TARGET}",
            ]
        ],
    )


def print_exports(sizes: Sequence[int], exports: Sequence[tuple[int, float, float]]) -> None:
    rows = [
        [f"export at {size:,} events", f"{lines:,}", f"{lines / seconds:,.0f}", f"{peak:.0f}"]
        for size, (lines, seconds, peak) in zip(sizes, exports, strict=True)
    ]
    click.echo()
    print_table(["activity", "entries", "entries/s", "peak MB"], rows)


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
    click.echo(f"Read p99: {_at_most(ratio, ONLINE_P99_TARGET)}")


def _cells(figures: Figures) -> list[str]:
    return [
        f"{figures.rate:,.0f}",
        f"{figures.p99_seconds * 1000:.1f}",
        f"{figures.server_cpu_seconds * 1000:.3f}",
        f"{figures.client_cpu_share:.0%}",
    ]


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.2f}"


def _at_least(ratio: float, target: float | None) -> str:
    return f"{ratio:.2f}x" + (f", {_verdict(ratio >= target)} {target}x" if target else "")


def _at_most(ratio: float, target: float | None) -> str:
    return f"{ratio:.2f}x" + (f", {_verdict(ratio <= target)} {target}x" if target else "")


def _verdict(is_met: bool) -> str:
    return "meets" if is_met else "MISSES"
