"""How fast a connection may go, and how much counts as running away."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from countermand.domain.access.connections import Connection
from countermand.domain.access.needs import PLANS, PlanName

MINUTE, HOUR, DAY = 60, 3_600, 86_400
_SPANS = {MINUTE: "a minute", HOUR: "an hour", DAY: "a day"}

Counted = Literal["calls", "changes", "undos", "errors"]


def span(seconds: int) -> str:
    return _SPANS.get(seconds, f"in {seconds // MINUTE} minutes")


class Rate(Struct, frozen=True):
    counts: Counted
    per: Literal["connection", "person", "workspace"]
    seconds: int
    allowed: Mapping[PlanName, int]
    pauses: bool = False
    """Going past it pauses the connection, where an ordinary limit only makes it wait."""

    def key(self, connection: Connection, workspace: str | None) -> str:
        match self.per:
            case "connection":
                # A person who resumes a connection gives it a clean slate.
                holder = f"{connection.id} {connection.resumes if self.pauses else ''}"
            case "person":
                holder = f"{workspace} {connection.user}"
            case "workspace":
                holder = f"{workspace}"
        return f"{connection.connector} {self.counts} {self.seconds} {holder}"


def by_plan(launch: int, drive: int, command: int) -> Mapping[PlanName, int]:
    return {"launch": launch, "drive": drive, "command": command}


def on_every_plan(allowed: int) -> Mapping[PlanName, int]:
    return dict.fromkeys(PLANS, allowed)


def runaway_thresholds(calls_a_minute: Rate, changes_an_hour: Rate) -> list[Rate]:
    """Set so that working flat out at the limits does not reach them.

    It takes two refused calls in five at full speed, or eight hours of changes without a break.
    """
    errors = {plan: 2 * allowed for plan, allowed in calls_a_minute.allowed.items()}
    changes = {plan: 8 * allowed for plan, allowed in changes_an_hour.allowed.items()}
    return [
        Rate("errors", "connection", 5 * MINUTE, errors, pauses=True),
        Rate("changes", "connection", DAY, changes, pauses=True),
    ]
