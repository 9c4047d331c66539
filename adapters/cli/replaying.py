"""countermand projections."""

import time
from collections.abc import Mapping, Sequence

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store, record
from countermand.adapters.cli.display import plain, print_table, progress_bars
from countermand.adapters.cli.pacing import giving_way, lower_priority
from countermand.domain.replays import ProjectionRebuilt, ProjectionRolledBack, ReplayEvent
from countermand.domain.text import counted
from countermand.projections import replay
from countermand.projections.generations import sweep
from countermand.projections.projection import Checkpoint, Projection, State, checkpoints, find
from countermand.projections.runner import Runner

_names_argument = click.argument("names", nargs=-1, metavar="[NAME]...")
_SPARE_STATES: Mapping[int, str] = {
    State.BUILDING: "unfinished rebuild",
    State.LIVE: "serves another release",
    State.KEPT: "kept for a rollback",
    State.DISCARDED: "being dropped",
}


@click.group()
def projections() -> None:
    """Inspect, rebuild, roll back and verify the read models."""


@projections.command()
@on_store(prepares=False)
def status(system: System) -> None:
    """Show how far each projection has got. Exits 1 if one has failed or is missing."""
    runner = system.store.runner
    # In one snapshot, or another process could drop the tables of a checkpoint just read.
    with runner.database.rehearsal():
        all_ = checkpoints(runner.database)
        own = [(projection, find(all_, projection)) for projection in runner.projections]
        rows = [(p.name, p.version, c.position if c else None, _state(runner, c)) for p, c in own]
    is_well = {state for *_, state in rows} == {"live"}
    spare = sorted(set(all_) - {checkpoint for _, checkpoint in own}, key=lambda c: c.generation)
    rows += [(c.projection, c.version, c.position, _SPARE_STATES[c.state]) for c in spare]
    head = runner.feed.head()
    print_table(
        ["projection", "version", "position", "behind", "state"],
        [
            (name, version, at, None if at is None else max(0, head - at), state)
            for name, version, at, state in rows
        ],
    )
    if not is_well:
        raise SystemExit(1)


@projections.command()
@_names_argument
@click.option("--dry-run", is_flag=True, help="Show which rows would change, and stop there.")
@click.option("--afresh", is_flag=True, help="Start again, even if a rebuild was cut short.")
@on_store(prepares=False)
def rebuild(system: System, names: Sequence[str], dry_run: bool, afresh: bool) -> None:
    """Replay the log into new tables, compare, and swap them in. The old ones serve until then."""
    runner, started = system.store.runner, time.perf_counter()
    ready, acts, errors = [], {}, []
    lower_priority()
    for projection in _chosen(system, names):
        candidate = replay.begin(runner, projection, afresh=afresh)
        try:
            acts[projection.name] = _compare(runner, candidate)
        except replay.Stopped as stopped:
            errors.append(f"{projection.name} stopped at {plain(stopped)}")
            replay.abandon(runner, candidate)
            continue
        if not dry_run:
            ready.append(candidate)
        elif not candidate.checkpoint.position:  # Otherwise the tables are another rebuild's.
            replay.abandon(runner, candidate)
    if ready:
        events = counted(runner.feed.head(), "event")
        _swap(system, ready, acts)
        for name in acts:
            click.echo(f"{name}: rebuilt from {events}")
        click.echo(f"Done in {time.perf_counter() - started:.2f} s.")
    _sweep(runner)
    if errors:
        raise click.ClickException("\n".join(errors))
    if dry_run:
        click.echo("This was a dry run: the live tables are as they were.")


@projections.command()
@_names_argument
@on_store(prepares=False)
def rollback(system: System, names: Sequence[str]) -> None:
    """Catch up the tables that the last rebuild replaced, and swap them back in."""
    found = {p.name: replay.kept(system.store.runner, p) for p in _chosen(system, names)}
    ready = {name: candidate for name, candidate in found.items() if candidate}
    if not ready or (names and len(ready) < len(found)):
        lacking = ", ".join(name for name in found if name not in ready)
        raise click.ClickException(f"No earlier tables of this version are kept for {lacking}.")
    lower_priority()
    acts = {name: ProjectionRolledBack(each.projection.version) for name, each in ready.items()}
    _swap(system, list(ready.values()), acts)
    for name in ready:
        click.echo(f"{name}: rolled back")


@projections.command()
@_names_argument
@click.option(
    "--other-releases",
    is_flag=True,
    help="Drop other releases' tables too. A node that still uses them refuses until it restarts.",
)
@on_store(prepares=False)
def prune(system: System, names: Sequence[str], other_releases: bool) -> None:
    """Drop the tables kept for a rollback, and those of unfinished rebuilds."""
    runner, chosen = system.store.runner, _chosen(system, names)

    def is_unwanted(checkpoint: Checkpoint) -> bool:
        if any(map(checkpoint.is_of, chosen)):
            return checkpoint.state != State.LIVE
        return other_releases and (not names or checkpoint.projection in names)

    lower_priority()
    dropped = replay.discard(runner, is_unwanted)
    _sweep(runner)
    for each in dropped:
        click.echo(f"{each.projection}: dropped {each.version}, {_SPARE_STATES[each.state]}")
    if not dropped:
        click.echo("There was nothing to drop.")


@projections.command()
@_names_argument
@on_store(prepares=False)
def verify(system: System, names: Sequence[str]) -> None:
    """Replay the log into scratch tables, and exit 1 if the live ones differ."""
    is_sound = True
    lower_priority()
    for projection in _chosen(system, names):
        with progress_bars() as progress:
            problems = replay.verify(system.store.runner, projection, progress)
        for line in problems or ["equal to a replay"]:
            click.echo(f"{projection.name}: {plain(line)}")
        is_sound = is_sound and not problems
    if not is_sound:
        raise click.ClickException("`countermand projections rebuild` replaces them from the log.")


def _compare(runner: Runner, candidate: replay.Candidate) -> ProjectionRebuilt:
    projection, resumed_at = candidate.projection, candidate.checkpoint.position
    if resumed_at:
        click.echo(f"{projection.name}: resuming after event {resumed_at}; --afresh starts again")
    with giving_way(runner) as progress:
        found = replay.compare(runner, candidate, progress)
    if found is None:
        click.echo(f"{projection.name}: no live tables to compare with")
        return ProjectionRebuilt(projection.version)
    for line in list(map(str, found)) or ["no row differs"]:
        click.echo(f"{projection.name}: {plain(line)}")
    return ProjectionRebuilt(projection.version, sum(each.rows for each in found))


def _swap(
    system: System, candidates: Sequence[replay.Candidate], acts: Mapping[str, ReplayEvent]
) -> None:
    try:
        with giving_way(system.store.runner) as progress:
            replay.swap(system.store.runner, candidates, progress)
    except replay.Stopped as stopped:
        problem = f"Nothing was swapped: catching up stopped at {plain(stopped)}"
        raise click.ClickException(problem) from stopped
    record(system, acts)


def _sweep(runner: Runner) -> None:
    with giving_way(runner) as progress:
        sweep(runner.database, progress)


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
