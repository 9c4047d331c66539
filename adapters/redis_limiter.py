"""Rate limits that nodes share through Redis, and keep each for itself while Redis is away."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from importlib.resources import files

import msgspec
from msgspec import Struct
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from countermand.adapters.limiter import MemoryLimiter
from countermand.application.limiter import Charge, Exceeded

KEY_PREFIX = "countermand:"
RETRY_SECONDS = 1.0
_SCRIPT = files("countermand.adapters").joinpath("redis_limiter.lua").read_text()

Waits = Sequence[int]
"""For each charge, the milliseconds until it has room."""

logger = logging.getLogger(__name__)


class _Request(Struct, frozen=True):
    charges: Sequence[Charge]
    amount: int
    answer: asyncio.Future[Waits | None]


class RedisLimiter:
    """What it admits is counted in `own` too, so losing Redis gives nobody a clean slate here."""

    def __init__(
        self,
        url: str,
        own: MemoryLimiter,
        timeout_seconds: float,
        on_fallback: Callable[[], None] = lambda: None,
    ) -> None:
        # A command that is sent again could charge twice.
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), protocol=2)
        self._script = self._redis.register_script(_SCRIPT)
        self._own = own
        self._timeout_seconds = timeout_seconds
        self._on_fallback = on_fallback
        self._waiting: list[_Request] = []
        self._sending: asyncio.Task[None] | None = None
        self._retry_at: float | None = None

    @property
    def is_shared(self) -> bool:
        return self._retry_at is None

    async def take(self, charges: Sequence[Charge], amount: int = 1) -> Exceeded | None:
        if not (charges and amount):
            return None
        waits = await self._ask(charges, amount)
        if waits is None:
            self._on_fallback()
        elif any(waits):
            seconds = [math.ceil(wait / 1000) for wait in waits]
            charge = charges[seconds.index(max(seconds))]
            return Exceeded(charge, self._own.allowed(charge), max(seconds))
        exceeded = await self._own.take(charges, amount)
        if exceeded and waits:  # Redis has lost counts that this process remembers.
            await self._ask(charges, -amount)
        return exceeded

    async def give_back(self, charges: Sequence[Charge], amount: int = 1) -> None:
        if charges and amount:
            await self._own.give_back(charges, amount)
            await self._ask(charges, -amount)

    async def close(self) -> None:
        if self._sending:
            await self._sending
        await self._redis.aclose()

    async def _ask(self, charges: Sequence[Charge], amount: int) -> Waits | None:
        """None if Redis is away. Then one call a second tries it, and the rest do not wait."""
        if self._retry_at is not None and (self._sending or time.monotonic() < self._retry_at):
            return None
        answer: asyncio.Future[Waits | None] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(charges, amount, answer))
        if self._sending is None:
            self._sending = asyncio.create_task(self._send_waiting())
        return await answer

    async def _send_waiting(self) -> None:
        """Whatever arrives during one round trip shares the next, so one connection is enough."""
        try:
            while self._waiting:
                group, self._waiting = self._waiting, []
                answers = await self._send(group)
                if answers is None:
                    group, self._waiting = group + self._waiting, []
                for number, request in enumerate(group):
                    if not request.answer.cancelled():
                        request.answer.set_result(answers[number] if answers else None)
        finally:
            self._sending = None

    async def _send(self, group: Sequence[_Request]) -> Sequence[Waits] | None:
        now, allowed = self._own.now_ms(), self._own.allowed
        keys = [KEY_PREFIX + charge.key for request in group for charge in request.charges]
        requests = [
            (now, request.amount, [(allowed(c), c.seconds * 1000) for c in request.charges])
            for request in group
        ]
        try:
            async with asyncio.timeout(self._timeout_seconds):
                answers = await self._script(keys, [msgspec.json.encode(requests)])
        except Exception as error:  # Whatever it is, the calls that wait must be answered.
            if self.is_shared:
                logger.warning("Redis is away, so each process keeps its own limits: %r", error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return None
        if not self.is_shared:
            logger.info("Redis is back, and limits are shared again")
        self._retry_at = None
        return msgspec.json.decode(answers, type=list[list[int]])
