"""One process that serves every connector, each on a port of its own."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, suppress
from typing import Any

import uvicorn

from countermand.adapters.bootstrap import System
from countermand.adapters.limiter import MemoryLimiter
from countermand.adapters.monitoring.health import HealthCheck
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.oauth.documents import PublicDocuments
from countermand.adapters.redis_limiter import RedisLimiter
from countermand.adapters.sweeping import keep_swept
from countermand.adapters.web.app import create_app
from countermand.adapters.web.ports import Ports
from countermand.adapters.web.probes import PUBLIC_PROBES, Probes
from countermand.adapters.web.replies import try_later
from countermand.adapters.web.services import Services
from countermand.adapters.web.site import Site
from countermand.application.access.clients import Documents, sweep_clients
from countermand.application.limiter import Limiter
from countermand.application.mail.sending import Sender
from countermand.domain.refusals import Overloaded

SHUTDOWN_GRACE_SECONDS = 10
# Proxies commonly reuse an idle connection for 60 seconds, and a call sent as it closes is lost.
KEEP_ALIVE_SECONDS = 75
LAST_SIGNING_SECONDS = 2


class Server:
    def __init__(
        self, system: System, documents: Documents | None = None, ports: Ports | None = None
    ) -> None:
        settings = system.settings
        ports = ports or Ports(settings, system.connectors)
        self.ports = ports.numbers
        self.monitor_port = ports.monitor
        self.sites = {
            name: Site(connector, ports.origins[name], settings.brand)
            for name, connector in system.connectors.items()
        }
        self._system = system
        self._sockets = ports.sockets
        self._closing = AsyncExitStack()
        self._metrics = metrics = Metrics()
        system.store.commit_timer = metrics.commits.time
        limiter, documents = self._limiter(), documents or PublicDocuments()
        self._apps = {
            self.ports[name]: create_app(Services(system, site, limiter, documents, metrics))
            for name, site in self.sites.items()
        }
        self.sender = self._sender()
        health = HealthCheck(system.store, lambda: system.notary.trouble)
        self._probes = Probes(health, metrics, lambda: self._uvicorn.should_exit)
        self._room = settings.max_requests
        config = uvicorn.Config(
            self._route,
            interface="asgi3",
            http="httptools",  # By default it prefers an experimental parser, if installed.
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=settings.drain_seconds,
            timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        )
        self._uvicorn: uvicorn.Server = uvicorn.Server(config)

    @property
    def is_listening(self) -> bool:
        return self._uvicorn.started

    async def run(self) -> None:
        chores = [asyncio.create_task(chore) for chore in self._chores()]
        async with self._closing:
            try:
                await self._uvicorn.serve(self._sockets)
            finally:
                for chore in chores:
                    chore.cancel()
                # A job gives up its lease as it stops, so that another node goes on at once.
                await asyncio.wait(chores, timeout=SHUTDOWN_GRACE_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._system.notary.try_to_sign(), LAST_SIGNING_SECONDS)

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _route(self, scope: Any, receive: Any, send: Any) -> None:
        app = self._apps.get(scope["server"][1])
        if app is None:
            return await self._probes.private(scope, receive, send)
        # Before the Host check and the limits: a balancer probes by address, and must be answered.
        if scope["path"] in PUBLIC_PROBES:
            return await self._probes.public(scope["path"], send)
        if not self._room:
            self._metrics.shed.inc()
            return await try_later(Overloaded()).send(send)
        self._room -= 1
        try:
            return await app(scope, receive, send)
        finally:
            self._room += 1

    def _chores(self) -> Iterator[Coroutine[Any, Any, None]]:
        system = self._system
        yield system.store.follow()
        yield system.jobs.serve()
        yield system.schedule.serve()
        yield system.notary.serve(system.settings.checkpoint_seconds)
        yield system.keep_calls()
        yield keep_swept(system)
        yield sweep_clients(system.engine)
        if self.sender:
            yield self.sender.serve()

    def _sender(self) -> Sender | None:
        if (smtp := self._system.settings.smtp) is None:
            return None
        from countermand.adapters.smtp import SmtpServer

        return Sender(self._system.engine, SmtpServer(smtp), self.sites, self._metrics.count_email)

    def _limiter(self) -> Limiter:
        settings = self._system.settings
        own = MemoryLimiter(self._system.engine.clock, settings.limit_scale)
        if settings.redis_url is None:
            return own
        url = settings.redis_url.get_secret_value()
        shared = RedisLimiter(url, own, settings.redis_timeout_seconds, self._metrics.fallbacks.inc)
        self._closing.push_async_callback(shared.close)
        return shared
