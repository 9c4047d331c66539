"""Creating, finding and configuring workspaces."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from countermand.application.access.connections import SCRIPT_APP
from countermand.application.changes.lens import Lens
from countermand.application.changes.planning import apply_unpreviewed
from countermand.application.connector import Connector
from countermand.application.engine import Engine, Transaction, new_id
from countermand.application.ports import View
from countermand.domain.access import members, workspaces
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.access.clients import CHATGPT, CLAUDE
from countermand.domain.access.redirects import LOOPBACK
from countermand.domain.access.workspaces import Workspace, WorkspaceCreated
from countermand.domain.changes.plans import Plan, Records
from countermand.domain.events import Actor
from countermand.domain.inputs import Currency, Inputs, Line
from countermand.domain.refusals import Candidate, Reason, Refusal, invalid
from countermand.domain.text import match_key

KNOWN_APPS = {
    CLAUDE.id: "Claude (verified)",
    CHATGPT.id: "ChatGPT (verified)",
    LOOPBACK: "Any app on a member's own computer",
    SCRIPT_APP: "Scripts with a token from the operator",
}
_HOST_OR_SCHEME = re.compile(r"(?=.*[.:])[!-.0-~]{1,260}")  # Printable ASCII with no slash.


class NewWorkspace(Inputs):
    name: Line
    currency: Currency = "USD"


async def create_workspace(
    engine: Engine, actor: Actor, new: NewWorkspace, connectors: Collection[Connector]
) -> Workspace:
    workspace = Workspace(new_id("workspace"), new.name, new.currency)
    decide = partial(_set_up, engine, workspace, connectors)
    await engine.transact(replace(actor, workspace=workspace.id), decide)
    return workspace


async def create_first_workspace(
    engine: Engine, actor: Actor, new: NewWorkspace, connectors: Collection[Connector]
) -> Workspace | None:
    """Creates nothing if the store has a workspace, even one made at the same moment."""
    workspace = Workspace(new_id("workspace"), new.name, new.currency)

    def decide(transaction: Transaction) -> Workspace | None:
        if transaction.view.access.workspaces():
            return None
        transaction.watch(lambda event: isinstance(event, WorkspaceCreated))
        _set_up(engine, workspace, connectors, transaction)
        return workspace

    return await engine.transact(replace(actor, workspace=workspace.id), decide)


def _set_up(
    engine: Engine,
    workspace: Workspace,
    connectors: Collection[Connector],
    transaction: Transaction,
) -> None:
    set_ups = [connector.set_up for connector in connectors if connector.set_up]

    def first_records(records: Records) -> Plan:
        steps = [step for set_up in set_ups for step in set_up(records).steps]
        return Plan(steps, irreversible="It is part of the workspace, and cannot be undone.")

    transaction.record(workspace.id, [WorkspaceCreated(workspace.name, workspace.currency)])
    lens = Lens(transaction.view, Authority(workspace), engine.kinds)
    apply_unpreviewed(transaction, lens, "set_up_workspace", first_records)


async def configure_workspace(engine: Engine, actor: Actor, settings: dict[str, Any]) -> None:
    """Changes the actor's workspace. Modules that `settings` does not name stay as they are."""

    def decide(transaction: Transaction) -> None:
        workspace = administered(transaction)
        modules = workspace.modules | settings.get("modules", {})
        transaction.record(
            workspace.id, workspaces.configure(workspace, settings | {"modules": modules})
        )

    await engine.transact(actor, decide)


def app_ids(typed: Iterable[str]) -> tuple[str, ...]:
    """For the allowed apps, where a name that no app can have would shut out the one meant."""
    ids = tuple(dict.fromkeys(name.lower() for name in typed))
    if not all(app in KNOWN_APPS or _HOST_OR_SCHEME.fullmatch(app) for app in ids):
        kinds = "a host such as vscode.dev, or a scheme such as cursor: with its colon"
        raise invalid("allowed apps", f"each should be {', '.join(KNOWN_APPS)}, {kinds}")
    return ids


def administered(transaction: Transaction) -> Workspace:
    """The actor's workspace, if they are its admin or the operator. A lock does not stop them."""
    actor = transaction.actor
    workspace = transaction.load(actor.workspace or "", workspaces.evolve)
    if workspace is None:
        raise _no_such_workspace()
    if actor.user:
        member = transaction.load(members.member_stream(workspace.id, actor.user), members.evolve)
        if member is None or member.role != "admin":
            raise refusal_for(Reason.PERMISSION_DENIED)
    return workspace


def workspace_of(stream: str, view: View) -> str | None:
    """Where a record or a change belongs."""
    return next((last.actor.workspace for last in view.log.latest([stream])), None)


async def find_workspace(engine: Engine, reference: str | None) -> Workspace:
    """By id or name; with neither, the store's only one."""
    return await engine.store.read(partial(workspace_named, reference))


def workspace_named(reference: str | None, view: View) -> Workspace:
    found = [
        workspace
        for workspace in view.access.workspaces()
        if reference in (None, workspace.id)
        or match_key(workspace.name) == match_key(reference or "")
    ]
    if len(found) > 1:
        raise Refusal(
            Reason.WORKSPACE_REQUIRED,
            "There is more than one workspace that this could mean.",
            "Name one with --workspace.",
            candidates=[Candidate(workspace.id, workspace.name) for workspace in found],
        )
    if not found:
        raise _no_such_workspace()
    return found[0]


def _no_such_workspace() -> Refusal:
    hint = "`countermand workspace list` shows them, and `countermand workspace create` adds one."
    return Refusal(Reason.WORKSPACE_NOT_FOUND, "There is no such workspace.", hint)
