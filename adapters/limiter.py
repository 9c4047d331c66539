"""Rate limits in this process's memory, over exact sliding windows."""

import math
from collections.abc import Sequence

from pyrate_limiter import InMemoryBucket, Rate, RateItem

from countermand.application.limiter import Charge, Exceeded
from countermand.application.ports import Clock

SWEEP_INTERVAL_MS = 10_000


class MemoryLimiter:
    """Used from the event loop alone, and never awaits, so that a `take` is atomic."""

    def __init__(self, clock: Clock, scale: float = 1) -> None:
        self._clock = clock
        self._scale = scale
        self._buckets: dict[str, InMemoryBucket] = {}
        self._swept_ms = 0
        self._now_ms = 0

    async def take(self, charges: Sequence[Charge], amount: int = 1) -> Exceeded | None:
        if self.now_ms() - self._swept_ms > SWEEP_INTERVAL_MS:
            self._sweep()
        item = RateItem("", self._now_ms, amount)
        full = [charge for charge in charges if not self._bucket(charge).put(item)]
        if not full:
            return None
        await self.give_back([charge for charge in charges if charge not in full], amount)
        return max((self._exceeded(charge, item) for charge in full), key=lambda e: e.wait_seconds)

    async def give_back(self, charges: Sequence[Charge], amount: int = 1) -> None:
        for charge in charges:
            if amount and (bucket := self._buckets.get(charge.key)):
                del bucket.items[-amount:]

    def now_ms(self) -> int:
        """A bucket must be in order of time, so this stands still while the clock is set back."""
        self._now_ms = max(self._now_ms, int(self._clock().timestamp() * 1000))
        return self._now_ms

    def allowed(self, charge: Charge) -> int:
        return math.ceil(charge.allowed * self._scale)

    def _bucket(self, charge: Charge) -> InMemoryBucket:
        allowed = self.allowed(charge)
        bucket = self._buckets.get(charge.key)
        if bucket is None or bucket.rates[0].limit != allowed:
            # The library's window includes both its ends, so it is a millisecond shorter here.
            resized = InMemoryBucket([Rate(allowed, charge.seconds * 1000 - 1)])
            resized.items = bucket.items if bucket else []
            bucket = self._buckets[charge.key] = resized
        return bucket

    def _exceeded(self, charge: Charge, item: RateItem) -> Exceeded:
        bucket = self._buckets[charge.key]
        wait_ms = bucket.waiting(item)
        assert isinstance(wait_ms, int)  # Only the library's remote buckets answer asynchronously.
        seconds = math.ceil(wait_ms / 1000) if wait_ms > 0 else charge.seconds
        return Exceeded(charge, bucket.rates[0].limit, seconds)

    def _sweep(self) -> None:
        self._swept_ms = self._now_ms
        for bucket in self._buckets.values():
            bucket.leak(self._now_ms)
        self._buckets = {key: bucket for key, bucket in self._buckets.items() if bucket.items}
