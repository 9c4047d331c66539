"""Putting rebuilds and rollbacks on the audit trail."""

from collections.abc import Mapping

from countermand.application.engine import Engine, Transaction
from countermand.domain.events import Actor
from countermand.domain.replays import ReplayEvent


async def record_replays(engine: Engine, actor: Actor, acts: Mapping[str, ReplayEvent]) -> None:
    """The acts are by the name of their projection."""

    def decide(transaction: Transaction) -> None:
        for name, event in acts.items():
            stream = f"projection:{name}"
            transaction.latest([stream])
            transaction.record(stream, [event])

    await engine.transact(actor, decide)
