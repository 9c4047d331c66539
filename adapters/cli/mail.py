"""countermand email."""

import click

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.cli.common import on_store
from countermand.adapters.cli.display import plain, print_table
from countermand.application.mail import sending
from countermand.application.mail.letters import Letter
from countermand.domain.text import counted

_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)


@click.group()
def email() -> None:
    """Look after the outbox."""


@email.command("list")
@on_store()
async def list_emails(system: System) -> None:
    """List the emails that have not gone out. Exits 1 if any has failed."""
    unsent = await system.store.read(lambda view: view.outbox.unsent())
    rows = [
        (e.id, e.queued.purpose, f"{e.since:%Y-%m-%d %H:%M}", e.status, e.attempts, e.problem or "")
        for e in unsent
    ]
    print_table(["id", "purpose", "since", "status", "attempts", "problem"], rows)
    if any(each.status == "failed" for each in unsent):
        raise SystemExit(1)


@email.command()
@_ids_argument
@on_store()
async def retry(system: System, ids: tuple[str, ...]) -> None:
    """Have the server try emails again now."""
    await sending.requeue(system.engine, operator(), ids)
    click.echo(f"Queued {counted(len(set(ids)), 'email')} again.")


@email.command()
@_ids_argument
@on_store()
async def discard(system: System, ids: tuple[str, ...]) -> None:
    """Take emails out of the outbox unsent."""
    await sending.discard(system.engine, operator(), ids)
    click.echo(f"Discarded {counted(len(set(ids)), 'email')}.")


@email.command()
@click.argument("address")
@on_store()
async def check(system: System, address: str) -> None:
    """Send a test message at once, to check the settings."""
    from countermand.adapters.smtp import SmtpServer

    settings = system.settings
    if settings.smtp is None:
        raise click.ClickException("Email is off. Set COUNTERMAND_SMTP_HOST and _SENDER.")
    try:
        letter = Letter(address, f"{settings.brand}: A test", "The email settings work.\n")
        await SmtpServer(settings.smtp).send(letter)
    except sending.NotSent as failure:
        raise click.ClickException(plain(failure.why)) from None
    click.echo("The mail server accepted the message.")
