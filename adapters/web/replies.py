"""JSON replies, for the endpoints that programs call."""

from collections.abc import Sequence
from typing import Any

import msgspec
from litestar import Response
from litestar.types import Send
from msgspec import Struct

from countermand.application.limiter import Exceeded
from countermand.domain.refusals import Refusal

AnyResponse = Response[Any]
Header = tuple[bytes, bytes]


class Reply(Struct, frozen=True):
    status: int
    body: Any = None
    headers: Sequence[Header] = ()
    caching: bytes = b"no-store"
    media_type: bytes = b"application/json"

    async def send(self, send: Send) -> None:
        body = b"" if self.body is None else msgspec.json.encode(self.body)
        headers = [(b"cache-control", self.caching), *self.headers]
        if body:
            headers.append((b"content-type", self.media_type))
        if self.status != 204:
            headers.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": False})

    def as_response(self) -> AnyResponse:
        headers = {name.decode(): value.decode() for name, value in self.headers}
        return Response(
            b"" if self.body is None else msgspec.json.encode(self.body),
            status_code=self.status,
            media_type=self.media_type.decode(),
            headers={"cache-control": self.caching.decode(), **headers},
        )


def problem(status: int, error: str, description: str, *headers: Header) -> Reply:
    return Reply(status, {"error": error, "error_description": description}, headers)


def too_many(exceeded: Exceeded) -> Reply:
    refusal = exceeded.as_refusal()
    retry_after = (b"retry-after", b"%d" % exceeded.wait_seconds)
    return problem(429, "rate_limited", f"{refusal.message} {refusal.hint}", retry_after)


def try_later(refusal: Refusal) -> Reply:
    return problem(503, "temporarily_unavailable", refusal.message, (b"retry-after", b"5"))
