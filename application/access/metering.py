"""Charging a connection's calls and changes against its limits, and pausing one that runs away."""

from collections import defaultdict
from collections.abc import Sequence

from countermand.application.engine import Engine, Transaction
from countermand.application.limiter import Charge, Limiter
from countermand.application.mail.queuing import queue_email
from countermand.domain.access import connections
from countermand.domain.access.connections import Connection
from countermand.domain.access.needs import PLANS, PlanName
from countermand.domain.access.rates import Counted, Rate
from countermand.domain.access.workspaces import Workspace
from countermand.domain.mail.outbox import EmailQueued
from countermand.domain.refusals import Reason, Refusal


def paused(why: str) -> Refusal:
    return Refusal(
        Reason.CONNECTION_PAUSED,
        f"This connection is paused. {why}",
        "Stop, and tell the person. They can resume it in Settings, under Connected apps.",
    )


class Meter:
    """One connection's limits in one workspace, whose plan sets them."""

    def __init__(
        self,
        engine: Engine,
        limiter: Limiter,
        rates: Sequence[Rate],
        connection: Connection,
        workspace: Workspace | None,
        largest_plan: PlanName,
    ) -> None:
        self._engine = engine
        self._limiter = limiter
        self._connection = connection
        self._workspace = workspace.id if workspace else None
        self._charges: dict[Counted, list[Charge]] = defaultdict(list)
        self._pausing: set[str] = set()
        plan = workspace.plan if workspace else PLANS[0]
        for rate in rates:
            key = rate.key(connection, self._workspace)
            # A pause counts across workspaces, so it must leave room for the busiest.
            allowed = rate.allowed[largest_plan if rate.pauses else plan]
            what = rate.counts if rate.pauses else f"{rate.counts} per {rate.per}"
            self._charges[rate.counts].append(Charge(key, allowed, rate.seconds, what))
            if rate.pauses:
                self._pausing.add(key)
        # Where undos have no limit of their own, they count as changes.
        self._charges.setdefault("undos", self._charges["changes"])

    async def take(self, what: Counted, amount: int = 1) -> None:
        exceeded = await self._limiter.take(self._charges[what], amount)
        if exceeded is None:
            return
        if exceeded.charge.key not in self._pausing:
            raise exceeded.as_refusal()
        why = f"It went past {exceeded.limit}, which is unusual."
        await self._pause(why)
        raise paused(why)

    async def give_back(self, what: Counted, amount: int) -> None:
        await self._limiter.give_back(self._charges[what], amount)

    async def _pause(self, why: str) -> None:
        def decide(transaction: Transaction) -> None:
            connection = transaction.load(self._connection.id, connections.evolve)
            if connection and (pausing := connections.pause(connection, why)):
                transaction.record(connection.id, pausing)
                notice = EmailQueued("pause", connection.id, connection.connector, connection.user)
                queue_email(transaction, notice)

        await self._engine.transact(self._connection.actor(self._workspace), decide)
