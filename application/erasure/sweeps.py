"""Whether the disk may still hold what was erased. The log says, so a crash cannot lose it."""

from countermand.application.engine import Engine, Transaction
from countermand.application.ports import Streams
from countermand.domain.erasure.events import ERASURES, SweepOwed, Swept
from countermand.domain.events import Actor


def owed_sweep(log: Streams) -> int | None:
    """The version of the last erasure, unless it has been swept up after."""
    last = log.latest([ERASURES])
    return next((each.version for each in last if isinstance(each.event, SweepOwed)), None)


async def record_sweep(engine: Engine, actor: Actor, version: int) -> None:
    """It does not count if another erasure came while it ran."""

    def decide(transaction: Transaction) -> None:
        if [last.version for last in transaction.latest([ERASURES])] == [version]:
            transaction.record(ERASURES, [Swept()])

    await engine.transact(actor, decide)
