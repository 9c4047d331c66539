"""countermand token: connections for scripts, which have no browser to sign in with."""

from collections.abc import Sequence
from datetime import timedelta

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import connector_named, on_store, workspace_option
from countermand.adapters.cli.display import print_table
from countermand.application.access.connections import (
    SCRIPT_APP,
    Standing,
    connections_reaching,
    issue_token,
    revoke_token,
)
from countermand.application.access.users import find_user
from countermand.application.access.workspaces import find_workspace
from countermand.application.ports import View
from countermand.domain.access.connections import App, Approval, Consent
from countermand.domain.inputs import EmailAddress, Inputs, Line


class _Names(Inputs):
    name: Line
    user: EmailAddress | None = None


@click.group()
def token() -> None:
    """Issue, list and revoke bearer tokens."""


@token.command()
@click.option(
    "--user", metavar="EMAIL", help="Whom it acts as, if the workspace has several members."
)
@click.option("--connector", help="The one connector that accepts it.  [default: signal]")
@click.option("--name", default="Script", show_default=True, help="Its label in the activity.")
@click.option("--read-only", is_flag=True, help="View only.")
@click.option("--area", "areas", multiple=True, help="Limit it to these areas.")
@click.option("--days", type=click.IntRange(1, 3650), default=90, show_default=True)
@workspace_option
@on_store()
async def issue(
    system: System,
    user: str | None,
    connector: str | None,
    name: str,
    read_only: bool,
    areas: Sequence[str],
    days: int,
    workspace: str | None,
) -> None:
    """Print a new token. It is shown this once: only its hash is stored."""
    names = _Names.parse({"name": name, "user": user})
    home = (await find_workspace(system.engine, workspace)).id
    holder = (
        (await find_user(system.engine, names.user)).id
        if names.user
        else await _only_member(system, home)
    )
    consent = Consent(not read_only, tuple(areas) or None)
    approval = Approval(holder, home, App(SCRIPT_APP, names.name), consent)
    issued = await issue_token(
        system.engine, operator(home), connector_named(system, connector), approval, timedelta(days)
    )
    click.echo(issued.token)
    click.echo(f"`countermand token revoke {issued.connection}` ends it.", err=True)


@token.command("list")
@workspace_option
@on_store()
async def list_tokens(system: System, workspace: str | None) -> None:
    """List the connections that reach a workspace."""
    home = await find_workspace(system.engine, workspace)

    def query(view: View) -> list[Standing]:
        return connections_reaching(view, view.access.members(home.id), system.engine.clock())

    print_table(
        ["connection", "connector", "user", "app", "access", "lapses", "paused"],
        (
            (
                c.id,
                c.connector,
                user.email,
                c.app.name,
                c.consent.wording,
                lapses.date(),
                c.paused_because,
            )
            for c, user, lapses in await system.store.read(query)
        ),
    )


@token.command()
@click.argument("token_or_connection")
@on_store()
async def revoke(system: System, token_or_connection: str) -> None:
    """End a connection and all its tokens. The very next call is refused."""
    connection = await revoke_token(system.engine, operator(), token_or_connection)
    click.echo(f"Ended {connection.id}")


async def _only_member(system: System, workspace: str) -> str:
    members = await system.store.read(lambda view: view.access.members(workspace))
    if not members:
        raise click.ClickException("The workspace has no members. See `countermand member add`.")
    if len(members) > 1:
        raise click.UsageError("The workspace has several members. Name one with --user.")
    return members[0].user
