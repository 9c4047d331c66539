"""The port behind every rate limit."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from countermand.domain.access.rates import span
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import counted


class Charge(Struct, frozen=True, gc=False):
    key: str
    allowed: int
    seconds: int
    what: str
    """As in "at most 60 <what> a minute"."""


class Exceeded(Struct, frozen=True):
    charge: Charge
    allowed: int
    """After the operator's scaling."""
    wait_seconds: int

    @property
    def limit(self) -> str:
        return f"{self.allowed:,} {self.charge.what} {span(self.charge.seconds)}"

    def as_refusal(self) -> Refusal:
        hint = f"Wait {counted(self.wait_seconds, 'second').replace(',', '')}, then try again."
        return Refusal(Reason.RATE_LIMITED, f"The limit of {self.limit} is reached.", hint)


class Limiter(Protocol):
    async def take(self, charges: Sequence[Charge], amount: int = 1) -> Exceeded | None:
        """Charges all of them or none. Of several that are full, reports the longest wait."""

    async def give_back(self, charges: Sequence[Charge], amount: int = 1) -> None: ...
