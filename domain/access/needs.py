"""What a tool, an action or a record kind asks of whoever uses it."""

from functools import cache
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

PlanName = Literal["launch", "drive", "command"]
PLANS: tuple[PlanName, ...] = get_args(PlanName)
"""From the smallest up."""


class Module(Struct, frozen=True):
    """A part of a connector that a workspace can be with or without."""

    name: str
    on_by_default: bool = True


class Need(Struct, frozen=True, cache_hash=True):
    writes: bool = False
    area: str | None = None
    """The area that the person must have ticked when approving the connection."""
    module: Module | None = None
    plan: PlanName = "launch"
    """The smallest plan that includes it."""
    admin: bool = False

    @cache  # noqa: B019 (needs are few, and last as long as their connector)
    def for_writing(self) -> "Need":
        return replace(self, writes=True)
