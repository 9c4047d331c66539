"""What every request passes first: the Host and Origin checks, CORS and the address ceiling."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from litestar.types import ASGIApp, Message, Receive, Send
from litestar.utils import normalize_path

from countermand.adapters.mcp.endpoint import Endpoint
from countermand.adapters.settings import LOOPBACK_HOSTS
from countermand.adapters.web.addresses import address_of
from countermand.adapters.web.replies import Header, Reply, problem, too_many
from countermand.adapters.web.services import Services
from countermand.application.gateway import keep_in_step
from countermand.application.limiter import Charge
from countermand.domain.access.rates import MINUTE

REQUESTS_A_MINUTE_PER_ADDRESS = 6_000

# These read no cookie, so another site's script gains nothing by calling them.
_OPEN_TO_BROWSERS = ("/mcp", "/.well-known/", "/oauth/token", "/oauth/register", "/oauth/revoke")
_PORT = re.compile(r":\d*$")
_PREFLIGHT: Sequence[Header] = (
    (b"access-control-allow-methods", b"GET, POST"),
    (
        b"access-control-allow-headers",
        b"Accept, Authorization, Content-Type, Last-Event-ID, Mcp-Method, Mcp-Name,"
        b" Mcp-Protocol-Version, Mcp-Session-Id",
    ),
    (b"access-control-max-age", b"600"),
)


def _host_of(authority: str) -> str:
    return _PORT.sub("", authority.lower())


@lru_cache(maxsize=4_096)
def _ceiling(address: str) -> Sequence[Charge]:
    return [
        Charge(f"requests {address}", REQUESTS_A_MINUTE_PER_ADDRESS, MINUTE, "requests per address")
    ]


class Edge:
    """Hands /mcp straight to its endpoint, since routing it would cost a tenth of a read."""

    def __init__(self, app: ASGIApp, mcp: Endpoint, services: Services) -> None:
        self._app = app
        self._mcp = mcp
        self._site = site = services.site
        self._limiter = services.limiter
        self._allowed_origins = services.system.settings.allowed_origins
        authority = site.origin.partition("://")[2]
        self._usual_host = authority.encode()
        self._hosts = {_host_of(authority), *LOOPBACK_HOSTS}

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        # A page that rebinds its own name to this address still sends that name as the Host.
        host = headers.get(b"host", b"")
        if host != self._usual_host and _host_of(host.decode("latin-1")) not in self._hosts:
            description = f"This connector is served at {self._site.origin}."
            return await problem(403, "unknown_host", description).send(send)
        origin = headers.get(b"origin")
        if (path := scope["path"]) != "/mcp":
            path = normalize_path(path)  # As the router will read it.
        if origin is not None and path.startswith(_OPEN_TO_BROWSERS):
            if not self._accepts(origin.decode("latin-1")):
                return await problem(403, "origin_not_allowed", "That Origin is not allowed.").send(
                    send
                )
            send = _with_cors(send, origin)
            if scope["method"] == "OPTIONS":
                return await Reply(204, headers=_PREFLIGHT).send(send)
        exceeded = await self._limiter.take(_ceiling(address_of(scope)))
        if path == "/mcp":
            reply = await self._mcp.reply(scope["method"], headers, receive, exceeded)
            # A model can read only a tool's result, so the endpoint puts the refusal in one.
            if not exceeded or reply.status == 200:
                await keep_in_step()
                return await reply.send(send)
        if exceeded:
            return await too_many(exceeded).send(send)
        return await self._app(scope, receive, send)

    def _accepts(self, origin: str) -> bool:
        if self._allowed_origins is not None:
            return origin == self._site.origin or origin in self._allowed_origins
        scheme, _, authority = origin.partition("://")
        return scheme == "https" or (scheme == "http" and _host_of(authority) in LOOPBACK_HOSTS)


def _with_cors(send: Send, origin: bytes) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                *message["headers"],
                (b"access-control-allow-origin", origin),
                (b"access-control-expose-headers", b"WWW-Authenticate, Retry-After"),
                (b"vary", b"Origin"),
            ]
        await send(message)

    return sending
