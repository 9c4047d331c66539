"""Widgets: the pages with which a host that supports MCP Apps draws a tool's answer."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from importlib.resources.abc import Traversable
from typing import Any

from msgspec import Struct

APPS_PROTOCOL_VERSION = "2026-01-26"


@dataclass(frozen=True, eq=False)
class Widget:
    id: str
    _: KW_ONLY
    title: str
    description: str
    tools: Sequence[str]
    """Those whose answers it draws."""
    reads: Sequence[str]
    """The fields of those answers that it needs, as paths such as `goals.objectives.title`.

    A path goes through lists, and takes in all that is below its end. `*` is the whole answer.
    """
    files: Sequence[Traversable]
    """Its own scripts (.js) and styles (.css), which follow the shared ones in this order."""
    extras: Sequence[str] = ()
    """The fields that it needs of what its tools send to it alone."""
    calls: Sequence[str] = ()
    """The tools that its buttons call."""
    version: int = 1
    """Of its payload. A new version is a new widget beside the old, for tools of its own."""

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9_]*", self.id):
            raise ValueError(f"A widget cannot be called {self.id!r}.")
        for file in self.files:
            if not file.name.endswith((".js", ".css")):
                raise ValueError(f"The widget {self.id} has {file.name}, which is not .js or .css.")

    def uri(self, connector: str) -> str:
        return f"ui://{connector}/{self.id}{'' if self.version == 1 else f'.{self.version}'}.html"

    def contract(self, connector: str) -> str:
        """The name of its payload."""
        return f"{connector}.{self.id}/{self.version}"


class WithExtras(Struct, frozen=True):
    """What a tool returns to send its widget more than the model should have to read."""

    answer: Any
    extras: dict[str, Any]
