"""countermand serve, and countermand demo."""

import gc
import signal
from typing import TYPE_CHECKING

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import on_store

if TYPE_CHECKING:
    from countermand.adapters.web.server import Server

_port_option = click.option(
    "--port", type=int, help="The first connector's; the others follow it.  [default: 8400]"
)


def _bind(system: System) -> "Server":
    # Imported here: the web framework would double every other command's start-up.
    from countermand.adapters.web.server import Server

    server = Server(system)
    # Once it has shut down, uvicorn raises the signal again, which would leave the store open.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: server.stop())
    # The collector would walk everything loaded so far again and again, with calls waiting.
    gc.freeze()
    gc.set_threshold(20_000)
    return server


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@_port_option
@on_store(creates=True)
async def serve(system: System) -> None:
    """Serve every connector."""
    server = _bind(system)
    for site in server.sites.values():
        click.echo(f"{site.connector.title}: {site.mcp_url}")
    await server.run()


@click.command()
@_port_option
@on_store(creates=True, host="127.0.0.1")
async def demo(system: System) -> None:
    """Fill an empty store with fictional data, and serve it on this computer."""
    from countermand.adapters.demo import prepare_demo

    server = _bind(system)
    secrets = await prepare_demo(system, server.sites)
    for site in server.sites.values():
        click.echo(f"{site.connector.title}: {site.mcp_url}")
    click.echo(f"Settings: {next(iter(server.sites.values())).origin}/settings/apps")
    click.echo(f"Sign-in: {secrets['email']}  {secrets['password']}")
    click.echo("\nGive an assistant a URL above and sign in, or use a ready token:")
    for name, site in server.sites.items():
        header = f"Authorization: Bearer {secrets[name]['token']}"
        click.echo(f'  claude mcp add --transport http {name} {site.mcp_url} --header "{header}"')
    click.echo(
        f"\nAll of this is in {system.settings.data / 'demo.json'}. Ctrl+C stops the server."
    )
    await server.run()
