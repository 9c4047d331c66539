"""Calls at a steady rate, with and without `projections rebuild` beside the server.

Each call is sent when it is due, on a new connection if need be, so a stall cannot hide by holding
back the calls that would have met it.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks import places, workloads
from benchmarks.load import ANSWER_TIMEOUT_SECONDS, HOST, Request, WrongAnswer, tool_call
from benchmarks.workloads import Subject, has

READS_A_SECOND = 200
CHANGES_A_SECOND = 20
READS_PREPARED = 10_000


@dataclass
class Phase:
    reads: list[float] = field(default_factory=list)
    writes: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    seconds: float = 0


async def beside_a_rebuild(subject: Subject, quiet_seconds: float) -> tuple[Phase, Phase]:
    """Without and with. The first is taken both before and after, in case the machine drifts."""
    quiet, rebuilding = Phase(), Phase()
    clients = _Clients(subject, await workloads.fetch(subject, READS_PREPARED))
    try:
        await clients.during(asyncio.sleep(quiet_seconds / 10), Phase())
        await clients.during(asyncio.sleep(quiet_seconds / 2), quiet)
        await clients.during(_rebuild(subject), rebuilding)
        await clients.during(asyncio.sleep(quiet_seconds / 2), quiet)
    finally:
        clients.hang_up()
    return quiet, rebuilding


async def _rebuild(subject: Subject) -> None:
    process = await asyncio.create_subprocess_exec(
        *places.command("projections", "rebuild"),
        env=subject.book.place.environment,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        printed = (await process.communicate())[0].decode()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode or "differs in" in printed:
        raise RuntimeError(f"The rebuild went wrong: {printed}")


class _Clients:
    def __init__(self, subject: Subject, reads: Sequence[Request]) -> None:
        self._subject = subject
        self._reads = reads
        self._deals = list(subject.book.deals)
        self._changing: set[str] = set()
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def during(self, work: Awaitable[None], phase: Phase) -> None:
        started, done = time.perf_counter(), asyncio.ensure_future(work)

        async def steadily(act: Callable[[Phase], Awaitable[None]], rate: int) -> None:
            due = started
            while not done.done():
                calls.create_task(self._noting_failure(act, phase))
                due += 1 / rate
                await asyncio.sleep(due - time.perf_counter())

        async with asyncio.TaskGroup() as calls:
            calls.create_task(steadily(self._read, READS_A_SECOND))
            calls.create_task(steadily(self._change, CHANGES_A_SECOND))
        await done
        phase.seconds += time.perf_counter() - started

    def hang_up(self) -> None:
        for _, writer in self._idle:
            writer.close()

    async def _noting_failure(self, act: Callable[[Phase], Awaitable[None]], phase: Phase) -> None:
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_SECONDS):
                await act(phase)
        except (WrongAnswer, OSError, EOFError) as error:
            phase.failures.append(repr(error))

    async def _read(self, phase: Phase) -> None:
        await self._send(self._subject.chance.choice(self._reads), phase.reads)

    async def _change(self, phase: Phase) -> None:
        """A preview, its apply, and a read that must see it."""
        chance = self._subject.chance
        deal, token = chance.choice(self._deals), chance.choice(self._subject.book.tokens)
        if deal in self._changing:  # The second preview would rightly go stale.
            return
        self._changing.add(deal)
        try:
            amount = next(workloads.amounts)
            preview = tool_call("preview_change", *workloads.amount_edit(deal, amount), token)
            previewed = await self._send(preview, phase.writes)
            arguments = {"token": previewed["token"]}
            apply = tool_call("apply_change", arguments, has(status="applied"), token)
            await self._send(apply, phase.writes)
            fetch = tool_call("fetch", {"id": deal}, has(amount=f"{amount}.00"), token)
            await self._send(fetch, phase.reads)
        finally:
            self._changing.remove(deal)

    async def _send(self, call: Request, latencies: list[float]) -> Any:
        port = self._subject.server.port
        request, sent_at = call.encoded(port), time.perf_counter()
        while self._idle and self._idle[-1][0].at_eof():  # The server closes idle connections.
            self._idle.pop()[1].close()
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection(HOST, port)
        )
        writer.write(request)
        length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        body = await reader.readexactly(int(length[1]) if length else 0)
        latencies.append(time.perf_counter() - sent_at)
        self._idle.append((reader, writer))
        return call.checked(body)
