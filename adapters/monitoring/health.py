"""Whether the store answers, and where its projections stand."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from countermand.application.ports import Store
from countermand.domain.refusals import Overloaded, Refusal

TIMEOUT_SECONDS = 2
RETRY_SECONDS = 0.01
NEEDED_BY_EVERY_CALL = "access"

logger = logging.getLogger(__name__)


class Standing(Struct, frozen=True, omit_defaults=True):
    position: int
    behind: int
    error: str | None = None


class Health(Struct, frozen=True, omit_defaults=True):
    projections: dict[str, Standing]
    store_error: str | None = None
    signing_error: str | None = None

    @property
    def status(self) -> str:
        """Nodes share their projections, so taking one out for a failed search would take all."""
        if self.store_error or self.projections[NEEDED_BY_EVERY_CALL].error:
            return "unavailable"
        has_stopped = any(each.error for each in self.projections.values())
        return "degraded" if has_stopped or self.signing_error else "ready"


class HealthCheck:
    """Probes that overlap share one look at the store, so neither a flood nor a hang piles up."""

    def __init__(self, store: Store, signing_error: Callable[[], str | None]) -> None:
        self._store = store
        self._signing_error = signing_error
        self._looking: asyncio.Task[Health] | None = None

    async def __call__(self) -> Health:
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look())
        done, _ = await asyncio.wait([self._looking], timeout=TIMEOUT_SECONDS)
        return done.pop().result() if done else Health({}, "The store does not answer.")

    async def _look(self) -> Health:
        try:
            return Health(await self._standings(), signing_error=self._signing_error())
        except Refusal as refusal:
            return Health({}, refusal.message)
        except Exception:
            logger.exception("The store could not be checked")
            return Health({}, "The store failed. See the log.")

    async def _standings(self) -> dict[str, Standing]:
        """Waits for a place: taking busy nodes out of a balancer would overload the others."""
        while True:
            with suppress(Overloaded):
                return await self._store.read(_standings)
            await asyncio.sleep(RETRY_SECONDS)


def _standings(view: Any) -> dict[str, Standing]:
    """Needs the store's own view: use cases have no business with checkpoints."""
    found, head = view.live_checkpoints(), view.log.head()
    return {
        name: Standing(at.position, max(0, head - at.position), at.error)
        if at
        else Standing(0, head, "not built")
        for name, at in found.items()
    }
