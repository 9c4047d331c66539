"""The MCP methods, answered from a connector's registry and the caller alone."""

from functools import cache
from typing import Any

from msgspec import Raw

from countermand import __version__
from countermand.adapters.mcp import wire
from countermand.adapters.mcp.wire import ProtocolError, Request
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.web.site import Site
from countermand.application.access.callers import Caller
from countermand.application.connector import AnyTool, Dialect
from countermand.application.gateway import Gateway
from countermand.application.schemas import input_schema, output_schema
from countermand.domain.refusals import Reason, Refusal

Result = dict[str, Any]

_CAPABILITIES: Result = {"tools": {}, "prompts": {}}
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
# What a connection is shown can shrink at any moment, so no list may be kept or shared.
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class Methods:
    def __init__(self, gateway: Gateway, site: Site, metrics: Metrics) -> None:
        self._metrics = metrics
        self._gateway = gateway
        self._site = site
        self._connector = gateway.connector
        self._info = {"name": site.slug, "title": site.title, "version": __version__}

    async def answer(self, request: Request, caller: Caller, limited: Refusal | None) -> Result:
        """`limited` is set when the caller's address is past its ceiling."""
        if request.method == "tools/call":
            result = await self._call_tool(request.params, caller, limited)
        elif not request.is_modern:
            return (
                self._handshake(request) if _is_handshake(request) else self._list(request, caller)
            )
        elif request.method == "server/discover":
            result = {"supportedVersions": [wire.MODERN], "capabilities": _CAPABILITIES} | _UNCACHED
        else:
            result = self._list(request, caller) | _UNCACHED
        if request.is_modern:
            result["resultType"] = "complete"
            result.setdefault("_meta", {})["io.modelcontextprotocol/serverInfo"] = self._info
        return result

    async def _call_tool(
        self, params: dict[str, Any], caller: Caller, limited: Refusal | None
    ) -> Result:
        name, arguments = params.get("name"), params.get("arguments")
        tool = self._connector.tool_named.get(name) if isinstance(name, str) else None
        if tool is None:
            raise ProtocolError(wire.INVALID_PARAMS, "There is no tool of that name.", status=200)
        if limited:
            answer = self._gateway.refuse(limited)
        else:
            answer = await self._gateway.call(caller, tool, {} if arguments is None else arguments)
        self._metrics.count_call(self._connector.name, tool.name, answer.refusal)
        result: Result = {
            "content": [{"type": "text", "text": answer.json}],
            "structuredContent": Raw(answer.json),
            "isError": answer.refusal is not None,
        }
        if answer.refusal and answer.refusal.reason is Reason.INSUFFICIENT_SCOPE:
            # ChatGPT reads this, and offers the person a reconnect with more access.
            challenge = self._site.challenge("insufficient_scope", answer.refusal.message)
            result["_meta"] = {"mcp/www_authenticate": [challenge]}
        return result

    def _handshake(self, request: Request) -> Result:
        if request.method == "ping":
            return {}
        wanted = request.params.get("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in wire.LEGACY else wire.LEGACY[0],
            "capabilities": _CAPABILITIES,
            "serverInfo": self._info,
        }

    def _list(self, request: Request, caller: Caller) -> Result:
        method = request.method
        if method != "tools/list" and method not in _EMPTY_LISTS:
            raise _unknown(request)
        if request.params.get("cursor"):
            raise ProtocolError(wire.INVALID_PARAMS, "This list has only one page.", status=200)
        if method in _EMPTY_LISTS:
            return {_EMPTY_LISTS[method]: []}
        dialect = self._connector.dialect
        return {"tools": [describe(tool, dialect) for tool in self._gateway.tools_for(caller)]}


@cache
def describe(tool: AnyTool, dialect: Dialect) -> Result:
    hints = tool.kind.hints
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool.inputs),
        "outputSchema": output_schema(
            tool.output, dialect.refusal_type, fences_text=dialect.fences_text
        ),
        "annotations": {
            "readOnlyHint": hints.read_only and not tool.open_world,
            "destructiveHint": hints.destructive,
            "idempotentHint": hints.idempotent,
            "openWorldHint": tool.open_world,
        },
    }


def _is_handshake(request: Request) -> bool:
    return request.method in ("initialize", "ping")


def _unknown(request: Request) -> ProtocolError:
    if request.method == "prompts/get":
        return ProtocolError(wire.INVALID_PARAMS, "There is no prompt of that name.", status=200)
    if request.method == "resources/read":
        code = wire.INVALID_PARAMS if request.is_modern else wire.LEGACY_RESOURCE_NOT_FOUND
        data = {"uri": request.params.get("uri")}
        return ProtocolError(code, "There is no such resource.", status=200, data=data)
    status = 404 if request.is_modern else 200
    return ProtocolError(wire.METHOD_NOT_FOUND, "There is no such method.", status=status)
