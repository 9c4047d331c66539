"""The Litestar application of one connector."""

from typing import cast

from litestar import Litestar, asgi
from litestar.types import HTTPScope, Receive, Scope, Send

from countermand.adapters.bootstrap import System
from countermand.adapters.mcp.endpoint import Endpoint
from countermand.adapters.web.edge import Edge
from countermand.adapters.web.site import Site
from countermand.application.gateway import Gateway


def create_app(system: System, site: Site) -> Edge:
    endpoint = Endpoint(Gateway(system.engine, site.connector), site)

    @asgi("/mcp", copy_scope=False)
    async def mcp(scope: Scope, receive: Receive, send: Send) -> None:
        await endpoint.handle(cast(HTTPScope, scope), receive, send)

    app = Litestar([mcp], openapi_config=None, logging_config=None)
    return Edge(app, site, system.settings.allowed_origins)
