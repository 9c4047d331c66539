"""Erasing a person: showing what would go, then rewriting the log in one commit."""

from msgspec.structs import replace

from countermand.application.access.members import leave, remove_member
from countermand.application.engine import Engine, Transaction
from countermand.application.erasure.planning import ErasurePlan
from countermand.application.erasure.requests import Erasure, Request
from countermand.application.erasure.subjects import Subject
from countermand.domain.erasure.events import ERASURES
from countermand.domain.events import Actor
from countermand.domain.refusals import refused


async def preview(engine: Engine, actor: Actor, request: Request) -> Erasure:
    def rehearse(rehearsal: Transaction) -> Erasure:
        engine.sign(b"")  # A missing key is reported now, and not once a member has been removed.
        view = rehearsal.view
        subject = Subject(rehearsal, engine.kinds, request.id)
        for member in subject.memberships:
            there = replace(actor, workspace=member.workspace)
            leave(Transaction(view, there, rehearsal.now), member.user)
        return ErasurePlan(rehearsal, engine.kinds, subject, request).shown()

    # One at a time, since each reads the whole log.
    return await engine.transact(actor, rehearse, turn=ERASURES, is_long=True)


async def erase(engine: Engine, actor: Actor, request: Request, scope: str | None) -> Erasure:
    """Nothing serves the data afterwards, but a sweep is owed before the disk is rid of it.

    With a scope, it refuses if the person has turned out to be other records than those shown.
    """
    # First, or their own assistant could keep adding to what has to be erased.
    subject = await engine.store.read(
        lambda view: Subject(Transaction(view, actor, engine.clock()), engine.kinds, request.id)
    )
    for member in subject.memberships:
        await remove_member(engine, replace(actor, workspace=member.workspace), member.user)

    def decide(transaction: Transaction) -> Erasure:
        transaction.latest([ERASURES])
        subject = Subject(transaction, engine.kinds, request.id)
        plan = ErasurePlan(transaction, engine.kinds, subject, request)
        shown = plan.shown()
        if subject.memberships or scope not in (None, shown.scope):
            raise refused(
                "Which records are this person's has changed, so nothing was erased.", "Look again."
            )
        plan.record(engine.sign)
        return shown

    return await engine.transact(actor, decide, turn=ERASURES, is_long=True)
