"""Putting the operator's acts on the proof on the audit trail."""

from countermand.application.engine import Engine, new_id
from countermand.domain.events import Actor
from countermand.domain.proof import ProofEvent


async def record_act(engine: Engine, actor: Actor, act: ProofEvent) -> None:
    stream = new_id("proof")
    await engine.transact(actor, lambda transaction: transaction.record(stream, [act]))
