"""One JSON-RPC message from one POST: reading it, and the checks that each revision makes."""

import base64
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from countermand.domain.decoding import MAX_DEPTH, decode, is_too_deep

MODERN = "2026-07-28"
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26")
MAX_BODY_BYTES = 1024 * 1024

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
LEGACY_RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_TOO_DEEP = f"The message is nested more than {MAX_DEPTH} deep."

Headers = Mapping[bytes, bytes]
RequestId = str | int


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 400, data: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Request(Struct, frozen=True):
    method: str
    params: dict[str, Any]
    is_modern: bool


def parse(body: bytes) -> dict[str, Any]:
    try:
        message = decode(body)
    except RecursionError:
        raise ProtocolError(INVALID_REQUEST, _TOO_DEEP) from None
    except (msgspec.ValidationError, ArithmeticError):
        raise ProtocolError(PARSE_ERROR, "A number in the body is out of range.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ProtocolError(PARSE_ERROR, f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(message, dict):
        raise ProtocolError(INVALID_REQUEST, "Send one JSON-RPC object. Batches are not taken.")
    return message


def check_depth(body: bytes, message: Mapping[str, Any]) -> None:
    """Most bodies have too few brackets to be worth a walk."""
    if body.count(b"{") + body.count(b"[") > MAX_DEPTH and is_too_deep(message):
        raise ProtocolError(INVALID_REQUEST, _TOO_DEEP)


def id_of(message: Mapping[str, Any]) -> RequestId | None:
    request_id = message.get("id")
    return request_id if type(request_id) in (str, int) else None


def request_of(message: Mapping[str, Any], headers: Headers) -> Request | None:
    """The request, or None for a notification, which asks for no answer."""
    method, params = message.get("method"), message.get("params")
    if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise ProtocolError(INVALID_REQUEST, 'A message needs "jsonrpc": "2.0" and a method.')
    if not (params is None or isinstance(params, dict)):
        raise ProtocolError(INVALID_REQUEST, "params should be an object.")
    if "id" not in message:
        return None
    if id_of(message) is None:
        raise ProtocolError(INVALID_REQUEST, "id should be a string or an integer.")
    params = params or {}
    meta = params.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    version = _header(headers, b"mcp-protocol-version")
    is_modern = _VERSION_KEY in meta or (version is not None and version not in LEGACY)
    if is_modern:
        _check_modern(method, params, meta, headers, version)
    return Request(method, params, is_modern)


def _check_modern(
    method: str,
    params: Mapping[str, Any],
    meta: Mapping[str, Any],
    headers: Headers,
    version: str | None,
) -> None:
    if not isinstance(meta.get(_VERSION_KEY), str) or not isinstance(
        meta.get(_CAPABILITIES_KEY), dict
    ):
        raise ProtocolError(
            INVALID_PARAMS,
            f"params._meta needs {_VERSION_KEY} and {_CAPABILITIES_KEY}, unless the"
            f" MCP-Protocol-Version header is one of {', '.join(LEGACY)}.",
        )
    if version != meta[_VERSION_KEY]:
        raise _mismatch("MCP-Protocol-Version")
    if _header(headers, b"mcp-method") != method:
        raise _mismatch("Mcp-Method")
    name = params.get(_NAMED_BY[method]) if method in _NAMED_BY else None
    if name is not None and _unwrapped(_header(headers, b"mcp-name")) != name:
        raise _mismatch("Mcp-Name")
    if version != MODERN:
        data = {"supported": [MODERN], "requested": version}
        raise ProtocolError(UNSUPPORTED_VERSION, "That protocol version is not served.", data=data)


def _mismatch(header: str) -> ProtocolError:
    return ProtocolError(
        HEADER_MISMATCH, f"The {header} header is missing or differs from the body."
    )


def _header(headers: Headers, name: bytes) -> str | None:
    value = headers.get(name)
    return None if value is None else value.decode("latin-1").strip()


def _unwrapped(value: str | None) -> str | None:
    if value is None or not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[len("=?base64?") : -len("?=")], validate=True).decode()
    except ValueError:
        return None
