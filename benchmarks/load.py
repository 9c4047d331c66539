"""A closed-loop client for loopback.

Requests are encoded before the clock starts and answers checked after it stops, so that in between
it does little but copy bytes.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, cast
from urllib.parse import urlencode

import httptools
import msgspec
from msgspec import Struct
from msgspec.structs import asdict

HOST = "127.0.0.1"
REVISION = "2026-07-28"
ANSWER_TIMEOUT_SECONDS = 60
_META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}

Check = Callable[[Any], bool]


class WrongAnswer(Exception):
    pass


class Request(Protocol):
    def encoded(self, port: int) -> bytes: ...

    def checked(self, body: bytes) -> Any:
        """The answer, or raises WrongAnswer."""


class Page(Struct, frozen=True):
    path: str
    session: str
    shows: str

    def encoded(self, port: int) -> bytes:
        cookie = f"Cookie: countermand-session={self.session}"
        return f"GET {self.path} HTTP/1.1\r\nHost: {HOST}:{port}\r\n{cookie}\r\n\r\n".encode()

    def checked(self, body: bytes) -> bytes:
        if self.shows.encode() not in body:
            raise WrongAnswer(f"{self.path} does not show {self.shows}: {body[-500:]!r}")
        return body


class Refresh(Struct, frozen=True):
    client_id: str
    refresh_token: str

    def encoded(self, port: int) -> bytes:
        form = urlencode({"grant_type": "refresh_token", **asdict(self)})
        headers = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(form)}"
        return f"POST /oauth/token HTTP/1.1\r\nHost: {HOST}\r\n{headers}\r\n\r\n{form}".encode()

    def checked(self, body: bytes) -> Any:
        if not (successor := msgspec.json.decode(body).get("refresh_token")):
            raise WrongAnswer(f"A refresh was answered {body!r}")
        return successor


class Call(Struct, frozen=True):
    method: str
    params: dict[str, Any]
    is_right: Check
    """Is given a tool's structured content, or another method's result."""
    token: str | None = None

    def encoded(self, port: int) -> bytes:
        params = self.params | {"_meta": _META}
        body = msgspec.json.encode(
            {"jsonrpc": "2.0", "id": 1, "method": self.method, "params": params}
        )
        headers = {
            "Host": f"{HOST}:{port}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "MCP-Protocol-Version": REVISION,
            "Mcp-Method": self.method,
            "Mcp-Name": self.params.get("name"),
            "Authorization": self.token and f"Bearer {self.token}",
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        return f"POST /mcp HTTP/1.1\r\n{lines}\r\n".encode() + body

    def checked(self, body: bytes) -> Any:
        try:
            result = msgspec.json.decode(body)["result"]
            answer = result.get("structuredContent", result)
            if not result.get("isError") and self.is_right(answer):
                return answer
        except (LookupError, msgspec.DecodeError):
            pass
        raise WrongAnswer(f"{self.method} {self.params} was answered {body[:500]!r}")


def tool_call(tool: str, arguments: dict[str, Any], check: Check, token: str | None = None) -> Call:
    return Call("tools/call", {"name": tool, "arguments": arguments}, check, token)


class Outcome(Struct, frozen=True):
    answers: list[Any]
    """Of the calls that there was time for, in the order given."""
    latencies: list[float]
    seconds: float
    client_cpu_seconds: float


class _Connection(asyncio.Protocol):
    """Sends the next of the shared requests as soon as it has the answer to its last."""

    def __init__(self, answered: dict[int, tuple[bytes, float]]) -> None:
        self.finished = asyncio.get_running_loop().create_future()
        self._answered = answered
        self._parser = httptools.HttpResponseParser(cast(Any, self))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def start(self, requests: Iterator[tuple[int, bytes]], deadline: float) -> None:
        self._requests = requests
        self._deadline = deadline
        self._send(in_time=True)  # However short the round, it makes a call.

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        now = time.perf_counter()
        self._answered[self._number] = self._body, now - self._sent_at
        self._send(in_time=now < self._deadline)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.finished.done():
            self.finished.set_exception(error or ConnectionError("The server hung up."))

    def _send(self, *, in_time: bool) -> None:
        self._sent_at = time.perf_counter()
        if in_time and (request := next(self._requests, None)):
            self._number, self._body = request[0], b""
            self.transport.write(request[1])
        else:
            self.finished.set_result(None)


async def drive(port: int, calls: Sequence[Request], connections: int, seconds: float) -> Outcome:
    """Makes the calls until they or the time run out. Raises if any answer is wrong."""
    loop = asyncio.get_running_loop()
    requests = enumerate([call.encoded(port) for call in calls])
    answered: dict[int, tuple[bytes, float]] = {}
    opened = [
        (await loop.create_connection(lambda: _Connection(answered), HOST, port))[1]
        for _ in range(connections)
    ]
    cpu_at_start, started = time.process_time(), time.perf_counter()
    try:
        for connection in opened:
            connection.start(requests, started + seconds)
        async with asyncio.timeout(seconds + ANSWER_TIMEOUT_SECONDS):
            await asyncio.gather(*(connection.finished for connection in opened))
        elapsed, cpu = time.perf_counter() - started, time.process_time() - cpu_at_start
    finally:
        for connection in opened:
            connection.transport.close()
    answers = [calls[number].checked(body) for number, (body, _) in sorted(answered.items())]
    return Outcome(answers, [latency for _, latency in answered.values()], elapsed, cpu)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]
