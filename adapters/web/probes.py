"""Liveness, readiness and metrics. Only the monitoring port tells more than a status."""

import asyncio
from collections.abc import Callable
from typing import Any

from litestar.types import Receive, Send
from msgspec import Raw, to_builtins
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from countermand.adapters.monitoring.health import HealthCheck
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.web.replies import Reply, problem

LIVENESS, READINESS, METRICS = "/livez", "/readyz", "/metrics"
PUBLIC_PROBES = frozenset({LIVENESS, READINESS})


class Probes:
    def __init__(
        self, check: HealthCheck, metrics: Metrics, is_draining: Callable[[], bool]
    ) -> None:
        self._check = check
        self._metrics = metrics
        self._is_draining = is_draining

    async def public(self, path: str, send: Send) -> None:
        await (await self._probe(path, in_detail=False)).send(send)

    async def private(self, scope: Any, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path in PUBLIC_PROBES:
            reply = await self._probe(path, in_detail=True)
        elif path == METRICS:
            text = await asyncio.to_thread(self._metrics.exposition, await self._check())
            reply = Reply(200, Raw(text), media_type=CONTENT_TYPE_PLAIN_0_0_4.encode())
        else:
            reply = problem(404, "not_found", f"Try {LIVENESS}, {READINESS} or {METRICS}.")
        await reply.send(send)

    async def _probe(self, path: str, *, in_detail: bool) -> Reply:
        if path == LIVENESS:
            return Reply(200, {"status": "alive"})
        if self._is_draining():
            return Reply(503, {"status": "draining"})
        health = await self._check()
        body = {"status": health.status} | (to_builtins(health) if in_detail else {})
        return Reply(503 if health.status == "unavailable" else 200, body)
