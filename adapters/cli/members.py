"""countermand member."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store, workspace_option
from countermand.adapters.cli.display import plain, print_table
from countermand.adapters.cli.workspaces import workspace_or_first
from countermand.adapters.passwords import random_password
from countermand.application.access.members import (
    NewMember,
    add_member,
    change_member,
    remove_member,
)
from countermand.application.access.users import find_user, set_password
from countermand.application.access.workspaces import find_workspace
from countermand.application.ports import View
from countermand.domain.access.members import ROLES

_role_option = click.option("--role", type=click.Choice(ROLES))
_seat_option = click.option(
    "--seat/--no-seat",
    "has_seat",
    default=None,
    help="Without a seat they can view, but not change.",
)
_sees_option = click.option(
    "--sees", type=click.Choice(["all", "own"]), help="Every record, or those assigned to them."
)
_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password, in place of making one up."
)


@click.group()
def member() -> None:
    """Manage who belongs to a workspace."""


@member.command()
@click.argument("email")
@click.option("--name")
@_role_option
@_seat_option
@_sees_option
@click.option("--owner", metavar="PERSON", help="An imported owner whose records become theirs.")
@click.option("--consultant", "via_portal", is_flag=True, help="They reach it as a client account.")
@click.option("--sso", is_flag=True, help="No password: they sign in with single sign-on.")
@_stdin_option
@workspace_option
@on_store(creates=True)
async def add(
    system: System, sso: bool, password_stdin: bool, workspace: str | None, **fields: Any
) -> None:
    """Add a person. A workspace's first member is its admin; later ones are members."""
    new = NewMember.parse(fields)
    if sso and password_stdin:
        raise click.UsageError("Give --sso or --password-stdin, not both.")
    password = _password(password_stdin)
    password_hash = None if sso else await system.passwords.hash(password)
    home = await workspace_or_first(system, workspace)
    is_known, others = await system.store.read(
        lambda view: (view.access.user_with_email(new.email), view.access.members(home.id))
    )
    if not others and fields["role"] is None:
        new = new.model_copy(update={"role": "admin"})
    await add_member(system.engine, operator(home.id), new, password_hash)
    click.echo(f"Added {plain(new.email)} to {plain(home.name)} as {new.role}.")
    if is_known:
        click.echo("They already have a sign-in, which stays as it is.")
    elif sso:
        click.echo("Their first single sign-on with that address becomes their sign-in.")
    elif not password_stdin:
        click.echo(f"Password: {password}")


@member.command("list")
@workspace_option
@on_store()
async def list_members(system: System, workspace: str | None) -> None:
    """List a workspace's members."""
    home = await find_workspace(system.engine, workspace)

    def rows(view: View) -> list[Sequence[Any]]:
        members = view.access.members(home.id)
        users = view.access.users([found.user for found in members])
        return [
            (users[m.user].email, users[m.user].name, m.role, "yes" if m.has_seat else "no", m.sees)
            for m in members
        ]

    print_table(["email", "name", "role", "seat", "sees"], await system.store.read(rows))


@member.command("set")
@click.argument("email")
@_role_option
@_seat_option
@_sees_option
@workspace_option
@on_store()
async def set_member(system: System, email: str, workspace: str | None, **fields: Any) -> None:
    """Change a member's role, seat or visibility."""
    home, user = (
        await find_workspace(system.engine, workspace),
        await find_user(system.engine, email),
    )
    changes = {name: value for name, value in fields.items() if value is not None}
    if not changes:
        raise click.UsageError("Name something to change.")
    await change_member(system.engine, operator(home.id), user.id, **changes)


@member.command()
@click.argument("email")
@workspace_option
@on_store()
async def remove(system: System, email: str, workspace: str | None) -> None:
    """Remove a member. Their records stay assigned to them."""
    home, user = (
        await find_workspace(system.engine, workspace),
        await find_user(system.engine, email),
    )
    await remove_member(system.engine, operator(home.id), user.id)


@member.command("reset-password")
@click.argument("email")
@_stdin_option
@on_store()
async def reset_password(system: System, email: str, password_stdin: bool) -> None:
    """Give a person a new password, which ends their connections and their single sign-on."""
    user, password = await find_user(system.engine, email), _password(password_stdin)
    await set_password(system.engine, operator(), user, await system.passwords.hash(password))
    if not password_stdin:
        click.echo(f"Password: {password}")


def _password(from_stdin: bool) -> str:
    return sys.stdin.readline().rstrip("\r\n") if from_stdin else random_password()
