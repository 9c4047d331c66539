"""Widgets on the wire: each as a `ui://` resource, and what links a tool and its answer to it."""

import json
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

from msgspec import Raw

from countermand.adapters.mcp.wire import (
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    ProtocolError,
    Request,
)
from countermand.application.connector import Connector
from countermand.application.widgets import APPS_PROTOCOL_VERSION, Widget

MIME_TYPE = "text/html;profile=mcp-app"

_SHARED = [files(__package__) / "page" / name for name in ("style.css", "bridge.js", "parts.js")]
# With no `csp`, a host allows no network. The page says so too, for a host that forgets to.
_META = {"ui": {"prefersBorder": True}}
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:;"
    " base-uri 'none'; form-action 'none'"
)


class Widgets:
    """The pages are put together here, once, so that no request waits on a file."""

    def __init__(self, connector: Connector) -> None:
        self._name = name = connector.name
        self._pages = {widget: page_of(widget, connector) for widget in connector.widgets}
        self._uris = {tool: w.uri(name) for w in connector.widgets for tool in w.tools}
        self._contracts = {tool: w.contract(name) for w in connector.widgets for tool in w.tools}

    def link(self, tool: str) -> dict[str, Any]:
        """What a tool's listing gains. The flat key is for older hosts."""
        uri = self._uris.get(tool)
        return {"_meta": {"ui": {"resourceUri": uri}, "ui/resourceUri": uri}} if uri else {}

    def payload(self, tool: str, extras: str | None) -> dict[str, Any] | None:
        """What an answer's `_meta.widget` holds."""
        if contract := self._contracts.get(tool):
            return {"contract": contract, "extras": Raw(extras) if extras else {}}
        return None

    def describe(self, widget: Widget) -> dict[str, Any]:
        about = {"name": widget.id, "title": widget.title, "description": widget.description}
        return self._resource(widget) | about

    def read(self, shown: Sequence[Widget], request: Request) -> dict[str, Any]:
        uri = request.params.get("uri")
        for widget in shown:
            if widget.uri(self._name) == uri:
                return {"contents": [self._resource(widget) | {"text": self._pages[widget]}]}
        code = INVALID_PARAMS if request.is_modern else LEGACY_RESOURCE_NOT_FOUND
        raise ProtocolError(code, "There is no such resource.", status=200, data={"uri": uri})

    def _resource(self, widget: Widget) -> dict[str, Any]:
        return {"uri": widget.uri(self._name), "mimeType": MIME_TYPE, "_meta": _META}


def page_of(widget: Widget, connector: Connector) -> str:
    about = {
        "contract": widget.contract(connector.name),
        "product": connector.title,
        "protocolVersion": APPS_PROTOCOL_VERSION,
    }
    constants = json.dumps(about).replace("<", "\\u003c")
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(widget.title)}</title>
<style>
{_inlined(widget, ".css")}
</style>
<main></main>
<div class="unseen" role="status"></div>
<script type="module">
const WIDGET = {constants};
{_inlined(widget, ".js")}
</script>
</html>
"""


def _inlined(widget: Widget, suffix: str) -> str:
    sources = (file for file in (*_SHARED, *widget.files) if file.name.endswith(suffix))
    text = "\n".join(file.read_text("utf-8") for file in sources)
    if found := re.search("</script|</style|<!--", text, re.IGNORECASE):
        raise ValueError(f"The widget {widget.id} cannot be inlined: a file holds {found[0]}.")
    return text
