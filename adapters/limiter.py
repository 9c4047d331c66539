"""Rate limits in this process's memory, over exact sliding windows."""

import math
from collections.abc import Sequence

from pyrate_limiter import InMemoryBucket, Rate, RateItem

from countermand.application.limiter import Charge, Exceeded
from countermand.application.ports import Clock

SWEEP_INTERVAL_MS = 10_000


class _Bucket(InMemoryBucket):
    def __init__(self, charge: Charge, limit: int, items: list[RateItem]) -> None:
        # The library's window includes both its ends, so it is a millisecond shorter here.
        super().__init__([Rate(limit, charge.seconds * 1000 - 1)])
        self.allowed = charge.allowed
        self.items = items
        self.limit = limit


class MemoryLimiter:
    """Used from the event loop alone, and never awaits, so that a `take` is atomic."""

    def __init__(self, clock: Clock, scale: float = 1) -> None:
        self._clock = clock
        self._scale = scale
        self._buckets: dict[str, _Bucket] = {}
        self._swept_ms = 0
        self._now_ms = 0

    async def take(self, charges: Sequence[Charge], amount: int = 1) -> Exceeded | None:
        if self.now_ms() - self._swept_ms > SWEEP_INTERVAL_MS:
            self._sweep()
        item, full = RateItem("", self._now_ms, amount), []
        for charge in charges:
            bucket = self._buckets.get(charge.key)
            if bucket is None or bucket.allowed != charge.allowed:
                items = bucket.items if bucket else []
                bucket = self._buckets[charge.key] = _Bucket(charge, self.allowed(charge), items)
            if amount == 1 and len(bucket.items) < bucket.limit:
                bucket.items.append(item)  # As `put` would, without its lock and its bookkeeping.
            elif not bucket.put(item):
                full.append(charge)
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

    def _exceeded(self, charge: Charge, item: RateItem) -> Exceeded:
        bucket = self._buckets[charge.key]
        wait_ms = bucket.waiting(item)
        assert isinstance(wait_ms, int)  # Only the library's remote buckets answer asynchronously.
        seconds = math.ceil(wait_ms / 1000) if wait_ms > 0 else charge.seconds
        return Exceeded(charge, bucket.limit, seconds)

    def _sweep(self) -> None:
        self._swept_ms = self._now_ms
        for bucket in self._buckets.values():
            bucket.leak(self._now_ms)
        self._buckets = {key: bucket for key, bucket in self._buckets.items() if bucket.items}
