"""One process that serves every connector, each on a port of its own."""

import asyncio
import socket
from collections.abc import Mapping
from typing import Any

import uvicorn

from countermand.adapters.bootstrap import System
from countermand.adapters.limiter import MemoryLimiter
from countermand.adapters.oauth.documents import PublicDocuments
from countermand.adapters.settings import LOOPBACK_HOSTS
from countermand.adapters.web.app import create_app
from countermand.adapters.web.services import Services
from countermand.adapters.web.site import Site
from countermand.application.access.clients import Documents
from countermand.domain.refusals import invalid

SHUTDOWN_GRACE_SECONDS = 10


class Server:
    """Takes its ports when made, so that their addresses are known, and listens when run."""

    def __init__(self, system: System, documents: Documents | None = None) -> None:
        settings = system.settings
        limiter = MemoryLimiter(system.engine.clock, settings.limit_scale)
        self._system = system
        self._sockets: list[socket.socket] = []
        self.sites: dict[str, Site] = {}
        self.ports: dict[str, int] = {}
        self._apps: dict[int, Any] = {}
        _check_urls(settings.url, system, settings.host)
        for offset, connector in enumerate(system.connectors.values()):
            port = self._bind(settings.host, settings.port and settings.port + offset)
            local = f"http://{'[::1]' if ':' in settings.host else settings.host}:{port}"
            site = Site(connector, settings.url.get(connector.name, local), settings.brand)
            self.sites[connector.name] = site
            self.ports[connector.name] = port
            self._apps[port] = create_app(
                Services(system, site, limiter, documents or PublicDocuments())
            )
        config = uvicorn.Config(
            self._route,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
            timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)

    @property
    def is_listening(self) -> bool:
        return self._uvicorn.started

    async def run(self) -> None:
        chores = [
            asyncio.create_task(chore)
            for chore in (self._system.store.follow(), self._system.jobs.serve())
        ]
        try:
            await self._uvicorn.serve(self._sockets)
        finally:
            for chore in chores:
                chore.cancel()

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _route(self, scope: Any, receive: Any, send: Any) -> None:
        await self._apps[scope["server"][1]](scope, receive, send)

    def _bind(self, host: str, port: int) -> int:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._sockets.append(bound)
        try:
            bound.bind((host, port))
        except OSError as error:
            problem = f"cannot listen on {host}:{port} ({error.strerror})"
            raise invalid("port", problem, "Choose another with --port.") from error
        return int(bound.getsockname()[1])


def _check_urls(urls: Mapping[str, str], system: System, host: str) -> None:
    for name in urls.keys() - system.connectors.keys():
        raise invalid(f"COUNTERMAND_URL_{name.upper()}", "names no installed connector")
    if len(set(urls.values())) < len(urls):
        raise invalid("COUNTERMAND_URL_*", "each connector needs an address of its own")
    for name in system.connectors:
        if name not in urls and host not in LOOPBACK_HOSTS:
            problem = f"is needed to listen on {host}"
            hint = "Set it to the https address at which clients reach this connector."
            raise invalid(f"COUNTERMAND_URL_{name.upper()}", problem, hint)
