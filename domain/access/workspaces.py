"""A workspace's stream: its name, its subscription and its admins' switches."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from countermand.domain.access.needs import Module, PlanName
from countermand.domain.events import Event, Recorded

Switch = Literal["full", "read", "off"]


class WorkspaceCreated(Event, frozen=True):
    topic = "workspace.created/1"
    name: str
    currency: str


class WorkspaceConfigured(Event, frozen=True):
    topic = "workspace.configured/1"
    settings: dict[str, Any]
    """New values for some of the fields of `Workspace`."""


WorkspaceEvent = WorkspaceCreated | WorkspaceConfigured


class Workspace(Struct, frozen=True):
    id: str
    name: str
    currency: str
    plan: PlanName = "command"
    subscription: Literal["active", "inactive"] = "active"
    seats: int | None = None
    """How many members may hold a seat, if that is limited."""
    modules: dict[str, bool] = {}
    """Departures from each module's default. A connector's name switches the whole connector."""
    assistants: Switch = "full"
    allowed_apps: tuple[str, ...] | None = None
    """The only apps that may connect, if that is limited."""
    locked: bool = False

    def has(self, module: Module) -> bool:
        return self.modules.get(module.name, module.on_by_default)


def evolve(workspace: Workspace | None, recorded: Recorded) -> Workspace | None:
    match recorded.event:
        case WorkspaceCreated(name=name, currency=currency):
            return Workspace(recorded.stream, name, currency)
        case WorkspaceConfigured(settings=settings) if workspace:
            return _configured(workspace, settings)
    return workspace


def configure(workspace: Workspace, settings: dict[str, Any]) -> list[WorkspaceConfigured]:
    after = _configured(workspace, settings)
    changed = {
        name: new
        for name, new in settings.items()
        if getattr(after, name) != getattr(workspace, name)
    }
    return [WorkspaceConfigured(msgspec.to_builtins(changed))] if changed else []


def _configured(workspace: Workspace, settings: dict[str, Any]) -> Workspace:
    return msgspec.convert(msgspec.structs.asdict(workspace) | settings, Workspace)
