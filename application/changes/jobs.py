"""Running jobs. Each step is an ordinary transaction, so any process can take over from another."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from countermand.application.changes.leases import lease_on
from countermand.application.changes.planning import (
    Planned,
    check_may_make,
    plan_again,
    plan_with,
    record_change,
    record_writes,
)
from countermand.application.changes.reader import Reader
from countermand.application.connector import Call, Connector
from countermand.application.engine import Engine, Transaction
from countermand.application.faults import report, report_wait
from countermand.application.ports import View
from countermand.domain.access import connections, members, workspaces
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.changes import change as changes
from countermand.domain.changes import jobs
from countermand.domain.changes.cards import Card, Problem
from countermand.domain.changes.change import Change, ChangeApplied, stale
from countermand.domain.changes.customs import misfits
from countermand.domain.changes.edits import with_edits
from countermand.domain.changes.jobs import (
    Job,
    JobAdvanced,
    JobEnded,
    PartPlanned,
    job_stream,
    part_stream,
)
from countermand.domain.changes.leases import TERM
from countermand.domain.changes.records import RecordEdited, Write
from countermand.domain.changes.rules import missing_target
from countermand.domain.events import Actor, fold
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import counted

POLL_SECONDS = 0.2
RETRY_SECONDS = 1

Progress = Callable[[JobAdvanced], None]


class Jobs:
    def __init__(self, engine: Engine, connectors: Mapping[str, Connector]) -> None:
        self._engine = engine
        self._connectors = connectors

    async def serve(self) -> NoReturn:
        """Runs the jobs that no other process is running."""
        while True:
            try:
                for job in await self._open():
                    if not job.queued.is_claimed or self._engine.clock() - job.touched_at > TERM:
                        await self._run(job)
            except Exception as error:
                report_wait("Jobs are waiting", error)
                await asyncio.sleep(RETRY_SECONDS)
            await asyncio.sleep(POLL_SECONDS)

    async def finish_all(self, progress: Progress | None = None) -> list[str]:
        """Returns the changes that it finished."""
        waiting = [job.change for job in await self._open()]
        for change in waiting:
            await self.finish(change, progress)
        return waiting

    async def finish(self, change: str, progress: Progress | None = None) -> None:
        """Sees a job to its end, which may be a failure. Raises only if the store cannot."""
        while job := await self._look(change, progress):
            if not await self._run(job, progress):
                await asyncio.sleep(POLL_SECONDS)

    async def _run(self, job: Job, progress: Progress | None = None) -> bool:
        """Returns False if it left the job to another runner."""
        async with lease_on(self._engine, job) as is_held:
            while is_held():
                if await self._look(job.change, progress) is None:
                    return True
                await self._advance(job)
        return False

    async def _advance(self, job: Job) -> None:
        try:
            await self._engine.transact(job.actor, partial(self._step, job.change), is_long=True)
        except Exception as error:
            if isinstance(error, Refusal) and error.reason is Reason.UNAVAILABLE:
                raise
            failure = _problem(job.change, error)
            await self._engine.transact(job.actor, partial(_end, job.change, failure))

    async def _look(self, change: str, progress: Progress | None) -> Job | None:
        job = await self._engine.store.read(partial(_job, change))
        if progress and job and job.progress:
            progress(job.progress)
        return job

    async def _open(self) -> list[Job]:
        found = await self._engine.store.read(lambda view: view.jobs.open())
        return [job for job in found if job.actor.connector in self._connectors]

    def _step(self, change: str, transaction: Transaction) -> None:
        job = transaction.load(job_stream(change), jobs.evolve)
        if job is None:
            return
        connector = self._connectors[job.actor.connector or ""]
        call = Call(self._engine, connector, _authority(job.actor, transaction.view), job.actor)
        if job.progress is None:
            _plan(call, transaction, job)
        elif job.progress.parts_done < job.progress.parts:
            _commit_part(call, transaction, job, job.progress)
        else:
            _end(change, None, transaction)


def _plan(call: Call, transaction: Transaction, job: Job) -> None:
    change = _change(transaction, job.change)
    assert change.previewed is not None
    assert change.queued is not None
    edits = change.queued.event.edits
    planned = plan_again(call, transaction, change.id, change.previewed, edits)
    if not job.queued.in_parts:
        record_change(
            transaction, change.action, _finished(call, transaction, change, planned), edits=edits
        )
        transaction.record(job_stream(change.id), [JobEnded()])
        return
    # Each part checks its own records as it commits.
    transaction.rely_on_nothing()
    transaction.load(job_stream(change.id), jobs.evolve)
    parts = list(jobs.parts_of(planned.writes, call.engine.kinds))
    for index, part in enumerate(parts):
        transaction.record(part_stream(change.id, index), [part])
    transaction.record(job_stream(change.id), [JobAdvanced(len(parts), 0, len(planned.writes), 0)])


def _finished(call: Call, transaction: Transaction, change: Change, planned: Planned) -> Planned:
    action = call.connector.action_named[change.action]
    if (finish := action.finish) is None or change.previewed is None or change.queued is None:
        return planned
    shown, edits = change.previewed.event, change.queued.event.edits
    fields = with_edits(action, shown.card, shown.inputs, edits) if edits else shown.inputs
    inputs = action.planned_inputs.parse(fields)
    return plan_with(
        transaction, planned.reader, lambda records: finish(inputs, records, planned.plan)
    )


def _commit_part(call: Call, transaction: Transaction, job: Job, progress: JobAdvanced) -> None:
    writes = _part(transaction.view, job.change, progress.parts_done)
    ids = [write.record.id for write in writes]
    check_may_make(call, job.queued.action, ids)
    reader = Reader(transaction, call.lens(transaction.view), job.change, transaction.now)
    current = reader.load([write.record.id for write in writes if isinstance(write, RecordEdited)])
    for write in writes:
        held = current.get(write.record.id)
        if (held.version if held else 0) != write.record.version - 1:
            raise stale(write.record.id)
    if target := missing_target(writes, reader):
        raise stale(target)
    for _, _, definition in misfits(writes, reader):
        raise stale(definition.id)
    record_writes(transaction, writes)
    done = replace(
        progress, parts_done=progress.parts_done + 1, records_done=progress.records_done + len(ids)
    )
    transaction.record(job_stream(job.change), [done])


def _end(change_id: str, failure: Problem | None, transaction: Transaction) -> None:
    """What was written becomes the change, to be undone as a whole like any other."""
    job = transaction.load(job_stream(change_id), jobs.evolve)
    if job is None:
        return
    change = _change(transaction, change_id)
    assert change.queued is not None
    card, progress = change.queued.event.card, job.progress or JobAdvanced(0, 0, 0, 0)
    written = {
        write.record.id: write.record.version
        for index in range(progress.parts_done)
        for write in _part(transaction.view, change_id, index)
    }
    main = {shown.id: written[shown.id] for shown in card.changes[:1] if shown.id in written}
    if failure:
        card = _stopped(card, written, progress)
        failure = replace(failure, message=failure.message.replace(", so nothing was changed", ""))
    applied = ChangeApplied(change.action, card, main | written, change.queued.event.edits, failure)
    transaction.record(change_id, [applied])
    transaction.record(job_stream(change_id), [JobEnded()])


def _stopped(card: Card, written: Mapping[str, int], progress: JobAdvanced) -> Card:
    if not written:
        return Card("Failed, and changed nothing.", [], undoable=False)
    shown = [change for change in card.changes if change.id in written]
    summary = f"Stopped after {len(written):,} of {counted(progress.records, 'record')}."
    return Card(summary, shown, card.undoable, records_not_shown=len(written) - len(shown))


def _authority(actor: Actor, view: View) -> Authority:
    """As it is now: narrowing or ending a connection stops its job at the next step."""
    workspace = fold(workspaces.evolve, view.log.history(actor.workspace or ""))
    assert workspace is not None
    if actor.user is None:
        return Authority(workspace)
    member = fold(members.evolve, view.log.history(members.member_stream(workspace.id, actor.user)))
    connection = fold(connections.evolve, view.log.history(actor.connection or ""))
    if member is None or (connection and connection.ended):
        raise refusal_for(Reason.PERMISSION_DENIED)
    return Authority(workspace, member, connection)


def _problem(change: str, error: Exception) -> Problem:
    if not isinstance(error, Refusal):
        message = f"Something went wrong in the server ({report(f'The job of {change}', error)})."
        error = Refusal(Reason.TOOL_FAILED, message, "Try again.")
    return Problem.of(error)


def _job(change: str, view: View) -> Job | None:
    return fold(jobs.evolve, view.log.history(job_stream(change)))


def _change(transaction: Transaction, change_id: str) -> Change:
    change = transaction.load(change_id, changes.evolve)
    assert change is not None
    return change


def _part(view: View, change: str, index: int) -> list[Write]:
    (recorded,) = view.log.history(part_stream(change, index))
    assert isinstance(recorded.event, PartPlanned)
    return recorded.event.writes
