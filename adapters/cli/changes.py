"""countermand change, and countermand undo: a person's edits, on an assistant's path."""

from collections.abc import Sequence
from functools import partial

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import (
    as_mapping,
    connector_named,
    on_store,
    workspace_option,
    yes_option,
)
from countermand.adapters.cli.display import plain, print_card, print_table, progress_bars
from countermand.application.access.workspaces import find_workspace
from countermand.application.changes import applying, undoing
from countermand.application.connector import Call
from countermand.domain.changes.change import ChangeApplied, is_change_id
from countermand.domain.changes.jobs import JobAdvanced
from countermand.domain.changes.plans import AnyAction
from countermand.domain.refusals import not_found
from countermand.projections.projection import Progress


async def show_ask_apply(
    system: System, call: Call, action: AnyAction, fields: object, *, yes: bool
) -> None:
    await _finish_waiting(system)
    preview = await applying.preview(call, action, fields)
    print_card(preview.card)
    if preview.card.changes:
        await ask_and_apply(system, call, preview.token, yes=yes)
    elif any(item.error for item in preview.card.items):
        raise SystemExit(1)


async def ask_and_apply(system: System, call: Call, token: str, *, yes: bool) -> None:
    if not yes:
        click.confirm("Apply?", abort=True)
    receipt = await applying.apply(call, token, claims_job=True)
    if receipt.status == "queued":
        await _run_job(system, call, receipt.change_id)
    click.echo(f"Applied as {receipt.change_id}")
    if receipt.card.undoable:
        click.echo(f"Within 7 days, `countermand undo {receipt.change_id}` takes it back.")


async def _finish_waiting(system: System) -> None:
    with progress_bars() as bars:
        for change_id in await system.jobs.finish_all(partial(_show_progress, bars)):
            click.echo(f"Finished {change_id}, which was under way.")


async def _run_job(system: System, call: Call, change_id: str) -> None:
    click.echo("If this is interrupted, the server or `countermand jobs` finishes it.", err=True)
    with progress_bars() as bars:
        await system.jobs.finish(change_id, partial(_show_progress, bars))
    (last,) = await call.read(lambda lens: lens.view.log.latest([change_id]))
    if isinstance(last.event, ChangeApplied) and (failure := last.event.failure):
        lines = [last.event.card.summary, failure.message, failure.reason, failure.hint]
        if last.event.card.undoable:
            lines.append(f"`countermand undo {change_id}` takes back what was written.")
        raise click.ClickException("\n".join(plain(line) for line in lines if line))


def _show_progress(bars: Progress, progress: JobAdvanced) -> None:
    bars("Writing records", progress.records_done, progress.records)


@click.command()
@on_store()
async def jobs(system: System) -> None:
    """Finish the long changes that are under way, as a server would."""
    await _finish_waiting(system)


@click.command()
@click.argument("action", required=False)
@click.argument("fields", nargs=-1, metavar="[FIELD=VALUE]...")
@yes_option
@workspace_option
@on_store()
async def change(
    system: System, action: str | None, fields: Sequence[str], yes: bool, workspace: str | None
) -> None:
    """Preview a change, then apply it. With no ACTION, list the actions.

    Give a list or an object as JSON.
    """
    offered = {a.name: (c, a) for c in system.connectors.values() for a in c.actions if a.listed}
    if action is None:
        rows = ((name, " ".join(a.inputs.model_fields)) for name, (_, a) in offered.items())
        print_table(["action", "fields"], rows)
        return
    if action not in offered:
        raise click.BadParameter(f"choose from {', '.join(offered)}.", param_hint="ACTION")
    connector, chosen = offered[action]
    call = system.as_operator(connector, await find_workspace(system.engine, workspace))
    given = as_mapping((pair.partition("=") for pair in fields), "FIELD=VALUE")
    await show_ask_apply(system, call, chosen, given, yes=yes)


@click.command()
@click.argument("change_id")
@on_store()
async def undo(system: System, change_id: str) -> None:
    """Undo a change, whoever made it."""
    streams = [change_id] if is_change_id(change_id) else []
    for last in await system.store.read(lambda view: view.log.latest(streams)):
        workspace = await find_workspace(system.engine, last.actor.workspace)
        call = system.as_operator(connector_named(system, last.actor.connector), workspace)
        receipt = await undoing.undo(call, change_id)
        print_card(receipt.card)
        click.echo(f"Undid {receipt.change_id}")
        return
    raise not_found("change", "`countermand activity` shows recent changes and their ids.")
