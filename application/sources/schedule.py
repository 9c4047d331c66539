"""Reading outside figures as they fall due. Every node looks, and the log picks one for each.

A reading is claimed in one commit and kept in another, with the call between them. Only this loop
and a preview ever call out, so rebuilding or replaying the log repeats no call.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

from countermand.application.changes.lens import Lens
from countermand.application.connector import Connector
from countermand.application.engine import Engine, Transaction
from countermand.application.faults import report, report_wait
from countermand.application.ports import View
from countermand.application.sources.figures import Followed
from countermand.application.sources.following import account_for, kept_after, kept_in, problem_of
from countermand.application.sources.services import Login
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Module
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.sources import readings
from countermand.domain.sources.accounts import Account, sources_stream
from countermand.domain.sources.readings import Question, Reading, reading_stream

POLL_SECONDS = 15
MAX_AT_ONCE = 8
SCHEDULE = "the sync schedule"


class _Due(NamedTuple):
    account: Account
    question: Question


class Schedule:
    def __init__(self, engine: Engine, connectors: Mapping[str, Connector]) -> None:
        self._engine = engine
        self._connectors = connectors
        self._room = asyncio.Semaphore(MAX_AT_ONCE)

    async def serve(self) -> NoReturn:
        """Each workspace goes at its own pace, so a slow service holds up nobody else's."""
        rounds: dict[str, asyncio.Task[int]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                rounds = {id_: task for id_, task in rounds.items() if not task.done()}
                for workspace in await self._workspaces():
                    if workspace.id not in rounds:
                        rounds[workspace.id] = tasks.create_task(self._round(workspace))
        raise AssertionError("unreachable")

    async def read_due(self) -> int:
        """Returns how many readings it tried."""
        return sum(await asyncio.gather(*map(self._round, await self._workspaces())))

    async def _workspaces(self) -> Sequence[Workspace]:
        try:
            return await self._engine.store.read(_with_sources, is_long=True)
        except Exception as error:
            report_wait("Syncs are waiting", error)
            return []

    async def _round(self, workspace: Workspace) -> int:
        actor, tried = Actor(SCHEDULE, workspace=workspace.id), 0
        try:
            async with self._room:
                found = await self._engine.store.read(partial(self._due, workspace), is_long=True)
            for stream, due in found.items():
                async with self._room:
                    tried += await self._read(actor, stream, due)
        except Exception as error:
            report_wait("Syncs are waiting", error)
        return tried

    def _due(self, workspace: Workspace, view: View) -> dict[str, _Due]:
        lens, now = Lens(view, Authority(workspace), self._engine.kinds), self._engine.clock()
        wanted: dict[str, _Due] = {}
        for followed in set(self._followed(lens)):
            with suppress(Refusal):  # Whatever follows it says why, as it is shown.
                account, question = account_for(lens, followed), followed.question
                wanted[reading_stream(account.id, question)] = _Due(account, question)
        kept = {last.stream: last for last in view.log.latest(wanted.keys())}
        return {s: due for s, due in wanted.items() if kept_after(kept.get(s)).is_due(now)}

    def _followed(self, lens: Lens) -> Iterator[Followed]:
        for connector in self._connectors.values():
            if connector.follows and lens.authority.workspace.has(Module(connector.name)):
                yield from connector.follows(lens)

    async def _read(self, actor: Actor, stream: str, due: _Due) -> bool:
        def claim(transaction: Transaction) -> Login | None:
            events = readings.claim(kept_in(transaction, stream), transaction.now)
            transaction.record(stream, events)
            credential = transaction.view.log.credential(due.account.id)
            return Login(due.account, credential) if events else None

        login = await self._engine.transact(actor, claim)
        if login is None:
            return False
        outcome = await self._ask(login, due.question)

        def keep(transaction: Transaction) -> None:
            kept, now = kept_in(transaction, stream), transaction.now
            if isinstance(outcome, Reading):
                transaction.record(stream, readings.take(due.question, outcome, now))
            else:
                transaction.record(stream, readings.fail(kept, problem_of(outcome), now))

        await self._engine.transact(actor, keep)
        return True

    async def _ask(self, login: Login, question: Question) -> Reading | Refusal:
        try:
            return await self._engine.services.figure(login, question)
        except Refusal as refusal:
            return refusal
        except Exception as error:
            message = f"Something went wrong in the server ({report('A sync', error)})."
            return Refusal(Reason.TOOL_FAILED, message, "Try again.")


def _with_sources(view: View) -> list[Workspace]:
    active = {
        sources_stream(workspace.id): workspace
        for workspace in view.access.workspaces()
        if not workspace.locked and workspace.subscription == "active"
    }
    return [active[last.stream] for last in view.log.latest(active.keys())]
