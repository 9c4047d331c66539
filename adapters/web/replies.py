"""JSON replies on bare ASGI, for the paths that every tool call takes."""

from collections.abc import Sequence
from typing import Any

import msgspec
from litestar.types import Send
from msgspec import Struct

Header = tuple[bytes, bytes]
_JSON = (b"content-type", b"application/json")
_NO_STORE = (b"cache-control", b"no-store")


class Reply(Struct, frozen=True):
    status: int
    body: Any = None
    headers: Sequence[Header] = ()

    async def send(self, send: Send) -> None:
        body = b"" if self.body is None else msgspec.json.encode(self.body)
        headers = [_NO_STORE, *self.headers]
        if body:
            headers.append(_JSON)
        if self.status != 204:
            headers.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": False})


def problem(status: int, error: str, description: str, *headers: Header) -> Reply:
    return Reply(status, {"error": error, "error_description": description}, headers)
