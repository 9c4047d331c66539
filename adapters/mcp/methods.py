"""The MCP methods, answered from a connector's registry and the caller alone."""

from functools import cache
from typing import Any

from msgspec import Raw

from countermand import __version__
from countermand.adapters.mcp import wire
from countermand.adapters.mcp.prompts import describe_prompt, get_prompt
from countermand.adapters.mcp.widgets import Widgets
from countermand.adapters.mcp.wire import ProtocolError, Request
from countermand.adapters.monitoring.metrics import Metrics
from countermand.adapters.web.site import Site
from countermand.application.access.callers import Caller
from countermand.application.connector import AnyTool, Dialect, ToolKind
from countermand.application.gateway import Gateway
from countermand.application.offering import prompts_for, widgets_for
from countermand.application.schemas import input_schema, output_schema
from countermand.domain.refusals import Reason, Refusal

Result = dict[str, Any]

# What a connection is shown can shrink at any moment, so no list may be kept or shared.
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class Methods:
    def __init__(self, gateway: Gateway, site: Site, metrics: Metrics) -> None:
        self._metrics = metrics
        self._gateway = gateway
        self._site = site
        self._connector = gateway.connector
        self._widgets = Widgets(gateway.connector)
        self._info = {"name": site.slug, "title": site.title, "version": __version__}

    async def answer(self, request: Request, caller: Caller, limited: Refusal | None) -> Result:
        """`limited` is set when the caller's address is past its ceiling."""
        if request.method == "tools/call":
            result = await self._call_tool(request.params, caller, limited)
        elif request.method == "prompts/get":
            result = get_prompt(prompts_for(self._connector, caller), request.params)
        else:
            result = self._look_up(request, caller) | (_UNCACHED if request.is_modern else {})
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
        arguments = {} if arguments is None else arguments
        if limited:
            answer = self._gateway.turn_away(caller, tool, arguments, limited)
        else:
            answer = await self._gateway.call(caller, tool, arguments)
        self._metrics.count_call(self._connector.name, tool.name, answer.refusal)
        result: Result = {
            "content": [{"type": "text", "text": answer.json}],
            "structuredContent": Raw(answer.json),
            "isError": answer.refusal is not None,
        }
        if answer.refusal is None:
            if payload := self._widgets.payload(tool.name, answer.extras):
                result["_meta"] = {"widget": payload}
        elif answer.refusal.reason is Reason.INSUFFICIENT_SCOPE:
            # ChatGPT reads this, and offers the person a reconnect with more access.
            challenge = self._site.challenge("insufficient_scope", answer.refusal.message)
            result["_meta"] = {"mcp/www_authenticate": [challenge]}
        return result

    def _look_up(self, request: Request, caller: Caller) -> Result:
        match request.method, request.is_modern:
            case "ping", False:
                return {}
            case "initialize", False:
                wanted = request.params.get("protocolVersion")
                return {
                    "protocolVersion": wanted if wanted in wire.LEGACY else wire.LEGACY[0],
                    "capabilities": self._capabilities(caller),
                    "serverInfo": self._info,
                }
            case "server/discover", True:
                capabilities = self._capabilities(caller)
                return {"supportedVersions": [wire.MODERN], "capabilities": capabilities}
            case "resources/read", _:
                return self._widgets.read(widgets_for(self._connector, caller), request)
        listed = self._list(request, caller)
        if request.params.get("cursor"):
            raise ProtocolError(wire.INVALID_PARAMS, "This list has only one page.", status=200)
        return listed

    def _capabilities(self, caller: Caller) -> Result:
        resources: Result = {"resources": {}} if widgets_for(self._connector, caller) else {}
        return {"tools": {}, "prompts": {}} | resources

    def _list(self, request: Request, caller: Caller) -> Result:
        connector, widgets = self._connector, self._widgets
        match request.method:
            case "tools/list":
                tools, dialect = self._gateway.tools_for(caller), connector.dialect
                return {"tools": [describe(t, dialect) | widgets.link(t.name) for t in tools]}
            case "prompts/list":
                return {"prompts": [describe_prompt(p) for p in prompts_for(connector, caller)]}
            case "resources/list":
                return {"resources": [widgets.describe(w) for w in widgets_for(connector, caller)]}
            case "resources/templates/list":
                return {"resourceTemplates": []}
        status = 404 if request.is_modern else 200
        raise ProtocolError(wire.METHOD_NOT_FOUND, "There is no such method.", status=status)


@cache
def describe(tool: AnyTool, dialect: Dialect) -> Result:
    hints = tool.kind.hints
    is_live_preview = tool.open_world and tool.kind is ToolKind.PREVIEW
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool.inputs),
        "outputSchema": output_schema(
            tool.output, dialect.refusal_type, fences_text=dialect.fences_text
        ),
        "annotations": {
            "readOnlyHint": hints.read_only and not is_live_preview,
            "destructiveHint": hints.destructive,
            "idempotentHint": hints.idempotent,
            "openWorldHint": tool.open_world,
        },
    }
