"""A connector on a throwaway store, for tests: make changes, call tools and check the laws."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from countermand.adapters.bootstrap import open_system, operator, wall_clock
from countermand.adapters.limiter import MemoryLimiter
from countermand.adapters.settings import Settings
from countermand.application.access.connections import SCRIPT_APP, issue_token
from countermand.application.access.members import NewMember, add_member
from countermand.application.access.workspaces import (
    NewWorkspace,
    configure_workspace,
    create_workspace,
)
from countermand.application.changes import applying, undoing
from countermand.application.changes.lens import Lens
from countermand.application.changes.receipts import Receipt
from countermand.application.connector import Call, Connector
from countermand.application.gateway import Gateway
from countermand.domain.access.connections import App, Approval, Consent
from countermand.domain.refusals import Reason, Refusal
from countermand.projections import replay

T = TypeVar("T")
_EMAIL = "tester@example.com"
_UNLIMITED = 10**6


class Sandbox:
    """Acts as an admin's assistant, with every module on. Only `advance` moves its clock.

    A folder can be opened again with a later version of the connector, to test a migration.
    """

    def __init__(
        self, connector: Connector, folder: Path, beside: Sequence[Connector] = ()
    ) -> None:
        self.connector = connector
        self.now = wall_clock()
        settings = Settings.model_construct(data=folder)  # The environment has no say in a test.
        with ExitStack() as opened:
            self._loop = opened.enter_context(asyncio.Runner())
            self._system = opened.enter_context(
                open_system(settings, clock=lambda: self.now, connectors=[connector, *beside])
            )
            replay.prepare(self._system.store.runner)
            engine = self._system.engine
            self._gateway = Gateway(engine, connector, MemoryLimiter(engine.clock, _UNLIMITED), "")
            self._run(self._connect())
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def advance(self, **duration: float) -> None:
        self.now += timedelta(**duration)

    def change(self, action: str, /, **fields: Any) -> Receipt:
        """Previews, applies and runs any job. Raises Refusal if one of the first two is refused."""
        return self._apply(self._preview(action, fields).token)

    def undo(self, receipt: Receipt) -> Receipt:
        return self._run(undoing.undo(self._call, receipt.change_id))

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """A tool's answer, as an assistant would get it. Raises Refusal in place of a refusal."""
        answer = self._run(
            self._gateway.call(self._caller, self.connector.tool_named[tool], arguments)
        )
        if answer.refusal:
            raise answer.refusal
        return msgspec.json.decode(answer.json)

    def records(self) -> dict[str, dict[str, str]]:
        """Every record's stored values, by id."""

        def query(lens: Lens) -> dict[str, dict[str, str]]:
            kinds = lens.kinds.values()
            return {
                found.id: found.values
                for k in kinds
                for found in lens.every(lens.select(k, archived=True))
            }

        return self._run(self._call.read(query))

    def check_laws(self, action: str, /, **fields: Any) -> None:
        """Makes the change and takes it back. Raises AssertionError with any law that it breaks."""

        def require(holds: object, law: str) -> None:
            if not holds:
                raise AssertionError(f"{action} breaks a law: {law}.")

        before = self.records()
        token = self._preview(action, fields).token
        require(self.records() == before, "a preview changes no record")
        self.advance(seconds=1)
        receipt = self._unless_stale(token)
        require(receipt, "the same inputs and records give the same plan")
        assert receipt is not None
        require(self.records() != before, "an example must change something, or it shows nothing")
        require(self._repeats(applying.apply(self._call, token), receipt), "a repeat adds nothing")
        require(self._rebuild_is_equal(), "a rebuild is equal")
        if receipt.card.undoable:
            undone = self.undo(receipt)
            require(self.records() == before, "apply then undo restores")
            again = undoing.undo(self._call, receipt.change_id)
            require(self._repeats(again, undone), "a repeat adds nothing")
            require(self._rebuild_is_equal(), "a rebuild is equal")

    def _preview(self, action: str, fields: dict[str, Any]) -> applying.Preview:
        return self._run(applying.preview(self._call, self.connector.action_named[action], fields))

    def _apply(self, token: str) -> Receipt:
        receipt = self._run(applying.apply(self._call, token))
        self._run(self._system.jobs.finish_all())
        return receipt

    def _unless_stale(self, token: str) -> Receipt | None:
        try:
            return self._apply(token)
        except Refusal as refusal:
            if refusal.reason is not Reason.STALE_PREVIEW:
                raise
            return None

    def _repeats(self, again: Coroutine[Any, Any, Receipt], first: Receipt) -> bool:
        length = self._system.store.log.head()
        is_same = msgspec.to_builtins(self._run(again)) == msgspec.to_builtins(first)
        return is_same and self._system.store.log.head() == length

    def _rebuild_is_equal(self) -> bool:
        runner = self._system.store.runner
        return not any(replay.verify(runner, projection) for projection in runner.projections)

    async def _connect(self) -> None:
        system, engine = self._system, self._system.engine
        user = await system.store.read(lambda view: view.access.user_with_email(_EMAIL))
        if user:
            ((_, member),) = await system.store.read(lambda view: view.access.memberships(user.id))
        else:
            new = NewWorkspace(name="Sandbox")
            workspace = await create_workspace(engine, operator(), new, system.connectors.values())
            tester = NewMember(email=_EMAIL, name="Tester", role="admin")
            member = await add_member(engine, operator(workspace.id), tester, password_hash="!")
        modules = {module.name: True for c in system.connectors.values() for module in c.modules}
        await configure_workspace(engine, operator(member.workspace), {"modules": modules})
        approval = Approval(
            member.user, member.workspace, App(SCRIPT_APP, "Sandbox"), Consent(True)
        )
        issued = await issue_token(engine, operator(), self.connector, approval, timedelta(days=1))
        caller = await self._gateway.authenticate(issued.token)
        assert caller is not None
        self._caller, authority = caller, caller.authorities[member.workspace]
        self._call = Call(engine, self.connector, authority, caller.actor_in(authority))

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return self._loop.run(work)
