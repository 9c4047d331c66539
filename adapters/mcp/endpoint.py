"""POST /mcp, on bare ASGI: request and response objects cost more than a read does."""

from typing import Any

from litestar.types import Receive

from countermand.adapters.mcp import wire
from countermand.adapters.mcp.methods import Methods
from countermand.adapters.mcp.wire import Headers, ProtocolError
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.web.replies import Reply, problem, too_many, try_later
from countermand.adapters.web.site import Site
from countermand.application.access.callers import Caller
from countermand.application.access.metering import paused
from countermand.application.faults import report
from countermand.application.gateway import Gateway
from countermand.application.limiter import Exceeded
from countermand.domain.refusals import Refusal


class Endpoint:
    def __init__(self, gateway: Gateway, site: Site, metrics: Metrics) -> None:
        self._gateway = gateway
        self._site = site
        self._methods = Methods(gateway, site, metrics)

    async def reply(
        self, method: str, headers: Headers, receive: Receive, exceeded: Exceeded | None
    ) -> Reply:
        if method != "POST":
            description = "This server has no sessions or streams, so it takes POST only."
            return problem(405, "method_not_allowed", description, (b"allow", b"POST"))
        scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() != "bearer" or not token:
            return self._unauthorized(None, "Send an access token as Authorization: Bearer.")
        try:
            caller = await self._gateway.authenticate(token.strip())
        except Refusal as refusal:
            return try_later(refusal)
        if caller is None:
            return self._unauthorized("invalid_token", "The token is expired, revoked or not ours.")
        # Even for a reply that is not sent: a tool call's refusal belongs on the audit trail.
        reply = await self._converse(caller, headers, receive, exceeded)
        why = caller.connection.paused_because
        if why and self._site.connector.dialect.forbids_paused:
            pause = paused(why)
            return problem(403, "connection_paused", f"{pause.message} {pause.hint}")
        return reply

    async def _converse(
        self, caller: Caller, headers: Headers, receive: Receive, exceeded: Exceeded | None
    ) -> Reply:
        envelope: dict[str, Any] = {"jsonrpc": "2.0", "id": None}
        try:
            body = await _body(headers, receive)
            message = wire.parse(body)
            envelope["id"] = wire.id_of(message)
            wire.check_depth(body, message)
            request = wire.request_of(message, headers)
            if request is None:
                return Reply(202)
            if exceeded and request.method != "tools/call":
                return too_many(exceeded)
            limited = exceeded.as_refusal() if exceeded else None
            envelope["result"] = await self._methods.answer(request, caller, limited)
        except ProtocolError as error:
            return Reply(error.status, envelope | {"error": error.error})
        except Exception as error:
            words = f"Something went wrong in the server ({report('An MCP request', error)})."
            fault = ProtocolError(wire.INTERNAL_ERROR, words)
            return Reply(200, envelope | {"error": fault.error})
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
