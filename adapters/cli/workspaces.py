"""countermand workspace."""

from collections.abc import Sequence
from typing import Any

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.display import print_table
from countermand.application.access.workspaces import (
    NewWorkspace,
    app_ids,
    configure_workspace,
    create_first_workspace,
    create_workspace,
    find_workspace,
)
from countermand.domain.access.needs import PLANS, Module
from countermand.domain.access.workspaces import Workspace


async def workspace_or_first(system: System, reference: str | None) -> Workspace:
    """The workspace meant. An empty store gets its first, under the name given."""
    new = NewWorkspace.parse({"name": reference or "Main"})
    connectors = system.connectors.values()
    if created := await create_first_workspace(system.engine, operator(), new, connectors):
        click.echo(f"Created the workspace {created.name}, in {created.currency}.")
    return created or await find_workspace(system.engine, reference)


@click.group()
def workspace() -> None:
    """Manage workspaces: their plans, modules and switches."""


@workspace.command()
@click.argument("name")
@click.option("--currency", default="USD", show_default=True)
@on_store(creates=True)
async def create(system: System, **fields: str) -> None:
    """Create a workspace, and print its id."""
    new = NewWorkspace.parse(fields)
    click.echo(
        (await create_workspace(system.engine, operator(), new, system.connectors.values())).id
    )


@workspace.command("list")
@on_store()
async def list_workspaces(system: System) -> None:
    """List the workspaces."""
    modules = _modules(system).values()
    print_table(
        [
            "id",
            "name",
            "currency",
            "plan",
            "subscription",
            "seats",
            "assistants",
            "locked",
            "without",
        ],
        (
            (
                *(w.id, w.name, w.currency, w.plan, w.subscription, w.seats, w.assistants),
                "yes" if w.locked else "no",
                " ".join(module.name for module in modules if not w.has(module)),
            )
            for w in await system.store.read(lambda view: view.access.workspaces())
        ),
    )


@workspace.command("set")
@click.option("--name")
@click.option("--plan", type=click.Choice(PLANS))
@click.option("--subscription", type=click.Choice(["active", "inactive"]))
@click.option("--seats", type=click.IntRange(0, 10**6), help="0 lifts the limit.")
@click.option("--assistants", type=click.Choice(["full", "read", "off"]), help="The AI switch.")
@click.option("--lock/--unlock", "locked", default=None)
@click.option("--enable", multiple=True, metavar="MODULE", help="A module, or a whole connector.")
@click.option("--disable", multiple=True, metavar="MODULE")
@click.option("--allow-app", multiple=True, metavar="APP", help="Allow only these, or `any`.")
@workspace_option
@on_store()
async def set_workspace(
    system: System,
    workspace: str | None,
    enable: Sequence[str],
    disable: Sequence[str],
    allow_app: Sequence[str],
    **fields: Any,
) -> None:
    """Change a workspace. It bites on the very next call."""
    settings = {name: value for name, value in fields.items() if value is not None}
    if "name" in settings:
        settings["name"] = NewWorkspace.parse({"name": settings["name"]}).name
    if settings.get("seats") == 0:
        settings["seats"] = None
    if allow_app:
        settings["allowed_apps"] = None if "any" in allow_app else app_ids(allow_app)
    if modules := dict.fromkeys(enable, True) | dict.fromkeys(disable, False):
        if modules.keys() - (known := _modules(system)).keys():
            raise click.BadParameter(f"choose from {', '.join(known)}.", param_hint="MODULE")
        settings["modules"] = modules
    if not settings:
        raise click.UsageError("Name something to change.")
    home = await find_workspace(system.engine, workspace)
    await configure_workspace(system.engine, operator(home.id), settings)


def _modules(system: System) -> dict[str, Module]:
    return {m.name: m for connector in system.connectors.values() for m in connector.modules}
