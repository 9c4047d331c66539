"""POST /mcp, as a bare ASGI handler: request and response objects cost more than a read does."""

from typing import Any

from litestar.types import HTTPScope, Receive, Send

from countermand.adapters.mcp import wire
from countermand.adapters.mcp.methods import Methods
from countermand.adapters.mcp.wire import Headers, ProtocolError
from countermand.adapters.web.replies import Reply, problem
from countermand.adapters.web.site import Site
from countermand.application.access.callers import Caller
from countermand.application.gateway import Gateway
from countermand.domain.refusals import Refusal


class Endpoint:
    def __init__(self, gateway: Gateway, site: Site) -> None:
        self._gateway = gateway
        self._site = site
        self._methods = Methods(gateway, site)

    async def handle(self, scope: HTTPScope, receive: Receive, send: Send) -> None:
        await (await self._reply(scope, receive)).send(send)

    async def _reply(self, scope: HTTPScope, receive: Receive) -> Reply:
        if scope["method"] != "POST":
            description = "This server has no sessions or streams, so it takes POST only."
            return problem(405, "method_not_allowed", description, (b"allow", b"POST"))
        headers = dict(scope["headers"])
        scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() != "bearer" or not token:
            return self._unauthorized(None, "Send an access token as Authorization: Bearer.")
        try:
            caller = await self._gateway.authenticate(token.strip())
        except Refusal as refusal:
            return problem(503, "unavailable", refusal.message, (b"retry-after", b"5"))
        if caller is None:
            return self._unauthorized("invalid_token", "The token is expired, revoked or not ours.")
        return await self._converse(caller, headers, receive)

    async def _converse(self, caller: Caller, headers: Headers, receive: Receive) -> Reply:
        envelope: dict[str, Any] = {"jsonrpc": "2.0", "id": None}
        try:
            message = wire.parse(await _body(headers, receive))
            envelope["id"] = wire.id_of(message)
            request = wire.request_of(message, headers)
            if request is None:
                return Reply(202)
            envelope["result"] = await self._methods.answer(request, caller)
        except ProtocolError as error:
            return Reply(error.status, envelope | {"error": error.error})
        return Reply(200, envelope)

    def _unauthorized(self, error: str | None, description: str) -> Reply:
        challenge = (b"www-authenticate", self._site.challenge(error).encode())
        return problem(401, error or "unauthorized", description, challenge)


async def _body(headers: Headers, receive: Receive) -> bytes:
    body = bytearray()
    size = int(headers.get(b"content-length", 0))
    while size <= wire.MAX_BODY_BYTES:
        message = await receive()
        if message["type"] != "http.request":
            raise ProtocolError(wire.INVALID_REQUEST, "The request ended before its body did.")
        body += message.get("body", b"")
        size = len(body)
        if size <= wire.MAX_BODY_BYTES and not message.get("more_body"):
            return bytes(body)
    too_large = f"The body is larger than {wire.MAX_BODY_BYTES:,} bytes."
    raise ProtocolError(wire.INVALID_REQUEST, too_large, status=413)
