"""The way in for assistants: who is calling, which tools they are shown, and each call's answer."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from countermand.application.access.callers import Caller, Callers
from countermand.application.access.metering import Meter, paused
from countermand.application.access.workspaces import workspace_of
from countermand.application.changes.activity.calls import ToolCall
from countermand.application.changes.activity.noting import note_read_across, note_refusal
from countermand.application.connector import (
    AnyTool,
    Call,
    ConnectionTool,
    Connector,
    Reach,
    Tool,
    ToolKind,
)
from countermand.application.engine import Engine
from countermand.application.faults import report
from countermand.application.limiter import Limiter
from countermand.application.offering import is_shown
from countermand.application.widgets import WithExtras
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import unfenced

MAX_ANSWER_CHARACTERS = 90_000
_NOT_THE_CALLERS_FAULT = (Reason.UNAVAILABLE, Reason.CONNECTION_PAUSED)


class Answer(Struct, frozen=True):
    json: str
    refusal: Refusal | None = None
    extras: str | None = None
    """JSON for the tool's widget alone."""


class Gateway:
    def __init__(self, engine: Engine, connector: Connector, limiter: Limiter, origin: str) -> None:
        self.engine = engine
        self.connector = connector
        self._limiter = limiter
        self._origin = origin
        self._callers = Callers(engine, connector.name)
        self._minute: datetime | None = None
        self._turned_away: set[str] = set()

    async def authenticate(self, token: str) -> Caller | None:
        return await self._callers.holding(token)

    def tools_for(self, caller: Caller) -> list[AnyTool]:
        """The tools that the caller could use in at least one workspace."""
        return [tool for tool in self.connector.tools if is_shown(tool, caller)]

    async def call(self, caller: Caller, tool: AnyTool, arguments: object) -> Answer:
        store = self.engine.store
        if store.calls.is_full and (refusal := await store.calls.make_room()):
            return self.refuse(refusal)
        noted = ToolCall(self.engine.clock(), caller.connection, tool.name)
        try:
            answer = await self._watched(caller, tool, arguments, noted)
            if tool.kind is ToolKind.READ:
                noted.answer = answer.json + (answer.extras or "")
                if noted.workspace:
                    store.calls.note(noted)
                else:
                    await note_read_across(store, caller, noted)
            return answer
        except Refusal as error:
            refusal = self._referenced(tool, error)
        except Exception as error:
            reference = report(tool.name, error)
            message = f"Something went wrong in {self.connector.title} ({reference})."
            refusal = Refusal(Reason.TOOL_FAILED, message, "Try again.")
        self._note_refusal(caller, noted, arguments, refusal)
        return self.refuse(refusal)

    def turn_away(
        self, caller: Caller, tool: AnyTool, arguments: object, refusal: Refusal
    ) -> Answer:
        """Nothing limits such calls, so only a connection's first in each minute is noted."""
        now, connection = self.engine.clock(), caller.connection
        if (minute := now.replace(second=0, microsecond=0)) != self._minute:
            self._minute, self._turned_away = minute, set()
        if not (connection.id in self._turned_away or self.engine.store.calls.is_full):
            self._turned_away.add(connection.id)
            self._note_refusal(caller, ToolCall(now, connection, tool.name), arguments, refusal)
        return self.refuse(refusal)

    def refuse(self, refusal: Refusal) -> Answer:
        return Answer(self._encode(self.connector.dialect.refusal(refusal)), refusal)

    def _note_refusal(
        self, caller: Caller, noted: ToolCall, arguments: object, refusal: Refusal
    ) -> None:
        """A call that is refused before its inputs are read may still have named its workspace."""
        given = arguments if isinstance(arguments, dict) else {}
        named = given.get(self.connector.dialect.workspace_input)
        if not noted.workspace and isinstance(named, str) and named in caller.authorities:
            noted.workspace = named
        note_refusal(self.engine.store, caller, noted, refusal.code)

    def _referenced(self, tool: AnyTool, refusal: Refusal) -> Refusal:
        if refusal.reason is not Reason.UNAVAILABLE or not self.connector.dialect.refers_to_log:
            return refusal
        message = f"{refusal.message.removesuffix('.')} ({report(tool.name, refusal)})."
        return Refusal(refusal.reason, message, refusal.hint)

    async def _watched(
        self, caller: Caller, tool: AnyTool, arguments: object, noted: ToolCall
    ) -> Answer:
        """Counts refusals towards the automatic pause."""
        if why := caller.connection.paused_because:
            raise paused(why)
        try:
            answer, extras = await self._run(caller, tool, arguments, noted), None
            if type(answer) is WithExtras:
                answer, extras = answer.answer, self._encode(answer.extras)
            return Answer(_within_size(tool, self._encode(answer)), extras=extras)
        except Refusal as refusal:
            if refusal.reason not in _NOT_THE_CALLERS_FAULT:
                await self._meter(caller, caller.usual_authority).take("errors")
            raise

    async def _run(self, caller: Caller, tool: AnyTool, arguments: object, noted: ToolCall) -> Any:
        if isinstance(tool, ConnectionTool):
            await self._meter(caller, caller.usual_authority).take("calls")
            if not is_shown(tool, caller):
                raise refusal_for(Reason.PERMISSION_DENIED)
            calls = [self._call_in(caller, authority) for authority in caller.authorities.values()]
            return await tool.run(Reach(caller, calls), tool.inputs.parse(arguments))
        try:
            caller.check_scope(tool.full_need)
            inputs = tool.inputs.parse(arguments)
            authority = await self._authority(caller, tool, inputs)
        except Refusal:
            await self._meter(caller, caller.usual_authority).take("calls")
            raise
        noted.workspace = authority.workspace.id
        await self._meter(caller, authority).take("calls")
        authority.check(tool.full_need)
        await keep_in_step()
        return await tool.run(self._call_in(caller, authority), inputs)

    def _call_in(self, caller: Caller, authority: Authority) -> Call:
        actor, meter = caller.actor_in(authority), self._meter(caller, authority)
        return Call(self.engine, self.connector, authority, actor, meter, self._origin)

    def _encode(self, answer: object) -> str:
        if not self.connector.dialect.fences_text:
            answer = unfenced(msgspec.to_builtins(answer))
        return msgspec.json.encode(answer).decode()

    async def _authority(self, caller: Caller, tool: Tool[Any], inputs: Inputs) -> Authority:
        dialect = self.connector.dialect
        if named := getattr(inputs, dialect.workspace_input, None):
            return caller.authority_in(named)
        if len(caller.authorities) > 1 and tool.subject and (subject := tool.subject(inputs)):
            home = await self.engine.store.read(partial(workspace_of, subject))
            if home and home in caller.authorities:
                return caller.authorities[home]
        return dialect.default_workspace(caller)

    def _meter(self, caller: Caller, authority: Authority | None) -> Meter:
        workspace = authority.workspace if authority else None
        key = workspace.id if workspace else None
        if key not in caller.meters:
            rates = self.connector.rates
            caller.meters[key] = Meter(
                self.engine, self._limiter, rates, caller.connection, workspace, caller.largest_plan
            )
        return caller.meters[key]


def keep_in_step() -> Awaitable[None]:
    """Lets the other calls that are ready reach this point too.

    One stage run for many calls stays in the processor's caches, which saves a sixth of a read.
    """
    return asyncio.sleep(0)


def _within_size(tool: AnyTool, json: str) -> str:
    """A write is never refused for size, because its change is already made."""
    if tool.kind.hints.read_only and len(json) > MAX_ANSWER_CHARACTERS:
        raise Refusal(
            Reason.TOO_LARGE,
            f"The answer would be longer than {MAX_ANSWER_CHARACTERS:,} characters.",
            "Ask for less: a lower limit, a narrower filter, fewer items or the concise format.",
        )
    return json
