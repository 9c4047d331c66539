"""countermand serve, and countermand demo."""

from typing import Any

import click

from countermand.adapters.bootstrap import System
from countermand.adapters.cli.common import (
    data_option,
    errors_as_messages,
    on_store,
    settings_from,
)

# The servers are imported late: the web framework would double every other command's start-up.
_port_option = click.option(
    "--port", type=int, help="The first connector's; the others follow it.  [default: 8400]"
)


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@_port_option
@click.option("--workers", type=int, help="Processes. Several need Redis.  [default: 1]")
@data_option
def serve(**options: Any) -> None:
    """Serve every connector."""
    from countermand.adapters.cli.node import run_node

    with errors_as_messages():
        run_node(settings_from(options))


@click.command()
@_port_option
@on_store(creates=True, host="127.0.0.1")
async def demo(system: System) -> None:
    """Fill an empty store with fictional data, and serve it on this computer."""
    from countermand.adapters.cli.node import server_of_this_process
    from countermand.adapters.demo import prepare_demo

    server = server_of_this_process(system)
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
