"""countermand projections, and countermand log."""

import time
from collections.abc import Sequence

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store
from countermand.adapters.cli.display import plain, print_table, progress_bars
from countermand.domain.text import counted
from countermand.projections import replay
from countermand.projections.projection import Checkpoint, Projection, checkpoints, find
from countermand.projections.runner import Runner

_names_argument = click.argument("names", nargs=-1, metavar="[NAME]...")


@click.group()
def projections() -> None:
    """Inspect, rebuild and verify the read models."""


@projections.command()
@on_store(prepares=False)
async def status(system: System) -> None:
    """Show how far each projection has got. Exits 1 if one has failed or is missing."""
    runner = system.store.runner
    # In one snapshot, or a rebuild's swap could take the tables of a checkpoint just read.
    with runner.database.rehearsal():
        all_ = checkpoints(runner.database)
        found = [(projection, find(all_, projection)) for projection in runner.projections]
        states = [_state(runner, checkpoint) for _, checkpoint in found]
    head = runner.feed.head()
    print_table(
        ["projection", "version", "position", "behind", "state"],
        [
            (p.name, p.version, c and c.position, c and max(0, head - c.position), state)
            for (p, c), state in zip(found, states, strict=True)
        ],
    )
    if set(states) != {"live"}:
        raise SystemExit(1)


@projections.command()
@_names_argument
@on_store(prepares=False)
async def rebuild(system: System, names: Sequence[str]) -> None:
    """Replay the log into new tables, then swap them in. The old ones serve until then."""
    errors = []
    for projection in _chosen(system, names):
        started = time.perf_counter()
        with progress_bars() as progress:
            error = replay.rebuild(system.store.runner, projection, progress)
        if error:
            errors.append(f"{projection.name} stopped at {plain(error)}")
        else:
            events = counted(system.store.log.head(), "event")
            click.echo(
                f"{projection.name}: rebuilt from {events} in {time.perf_counter() - started:.2f} s"
            )
    if errors:
        raise click.ClickException("\n".join(errors))


@projections.command()
@_names_argument
@on_store(prepares=False)
async def verify(system: System, names: Sequence[str]) -> None:
    """Replay the log into scratch tables, and exit 1 if the live ones differ."""
    is_sound = True
    for projection in _chosen(system, names):
        with progress_bars() as progress:
            problems = replay.verify(system.store.runner, projection, progress)
        for line in problems or ["equal to a replay"]:
            click.echo(f"{projection.name}: {plain(line)}")
        is_sound = is_sound and not problems
    if not is_sound:
        raise click.ClickException("`countermand projections rebuild` replaces them from the log.")


@click.group()
def log() -> None:
    """Check the event log."""


@log.command("verify")
@on_store(prepares=False)
async def verify_log(system: System) -> None:
    """Recompute the hash chain, and exit 1 at the first event that breaks it."""
    events = system.store.log
    head = events.head()
    if broken := events.first_break():
        raise click.ClickException(f"The chain breaks. {plain(broken)}")
    click.echo(f"The chain holds over {counted(head, 'event')}, and ends in {events.link_at(head)}")


def _state(runner: Runner, checkpoint: Checkpoint | None) -> str:
    if checkpoint is None:
        return "not built"
    if not replay.is_sound(runner, checkpoint):
        return replay.FOREIGN
    return f"stopped at {checkpoint.error}" if checkpoint.error else "live"


def _chosen(system: System, names: Sequence[str]) -> list[Projection]:
    known = {projection.name: projection for projection in system.store.runner.projections}
    if set(names) - known.keys():
        raise click.BadParameter(f"choose from {', '.join(known)}.", param_hint="NAME")
    return [known[name] for name in names or known]
