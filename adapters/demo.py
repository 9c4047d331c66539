"""Readies a store for the demo: sample data, a sign-in, and tokens in DIR/demo.json."""

import json
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from countermand.adapters.bootstrap import System, operator
from countermand.adapters.passwords import random_password
from countermand.adapters.private_files import write_privately
from countermand.adapters.web.site import Site
from countermand.application.access.callers import Callers
from countermand.application.access.connections import SCRIPT_APP, issue_token
from countermand.application.access.members import NewMember, add_member
from countermand.application.access.users import set_password
from countermand.application.access.workspaces import NewWorkspace, create_workspace
from countermand.application.changes.planning import apply_unpreviewed
from countermand.application.connector import Call, Connector
from countermand.application.engine import Transaction
from countermand.domain.access.authority import Authority
from countermand.domain.access.connections import App, Approval, Consent
from countermand.domain.access.members import Member
from countermand.domain.access.users import User
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal

EMAIL = "demo@example.com"
TOKEN_LIFETIME = timedelta(days=30)
_APP = App(SCRIPT_APP, "Demo token")


async def prepare_demo(system: System, sites: Mapping[str, Site]) -> dict[str, Any]:
    """Returns what it wrote to demo.json. Secrets already there are kept while they are good."""
    file = system.settings.data / "demo.json"
    kept = _read(file)
    user, password = await _sign_in(system, kept.get("password"))
    demo: dict[str, Any] = {"email": user.email, "password": password}
    for name, site in sites.items():
        demo[name] = {"url": site.mcp_url}
        for key, may_write in (("token", True), ("read_token", False)):
            token = kept.get(name, {}).get(key)
            if not (token and await Callers(system.engine, name).holding(token)):
                token = await _new_token(system, site.connector, user, may_write)
            demo[name][key] = token
    write_privately(file, f"{json.dumps(demo, indent=2)}\n".encode())
    return demo


async def _sign_in(system: System, kept_password: str | None) -> tuple[User, str]:
    user, has_users = await system.store.read(
        lambda view: (view.access.user_with_email(EMAIL), view.access.has_users())
    )
    if has_users and user is None:
        raise Refusal(
            Reason.CHANGE_REFUSED,
            "This store has real users, and the demo would add an admin to it.",
            "Use `countermand serve`, or give the demo another --data folder.",
        )
    if user and kept_password and await system.passwords.matches(user.password_hash, kept_password):
        return user, kept_password
    password = random_password()
    password_hash = await system.passwords.hash(password)
    if user:
        await set_password(system.engine, operator(), user, password_hash)
    else:
        user = await _first_admin(system, password_hash)
    return user, password


async def _first_admin(system: System, password_hash: str) -> User:
    """Sample data goes only into a store that had nothing."""
    engine, connectors = system.engine, list(system.connectors.values())
    existing = await system.store.read(lambda view: view.access.workspaces())
    new = NewWorkspace(name="Demo workspace")
    workspace = (
        existing[0] if existing else await create_workspace(engine, operator(), new, connectors)
    )
    admin = NewMember(email=EMAIL, name="Demo Admin", role="admin")
    member = await add_member(engine, operator(workspace.id), admin, password_hash)
    for connector in () if existing else connectors:
        await add_samples(system, connector, workspace, member)
    return await system.store.read(lambda view: view.access.users([member.user])[member.user])


async def add_samples(
    system: System, connector: Connector, workspace: Workspace, member: Member
) -> None:
    if (sample_data := connector.sample_data) is None:
        return
    actor = Actor("the demo", connector=connector.name, workspace=workspace.id)
    call = Call(system.engine, connector, Authority(workspace, member), actor)

    def decide(transaction: Transaction) -> None:
        apply_unpreviewed(transaction, call.lens(transaction.view), "add_sample_data", sample_data)

    await call.transact(decide)


async def _new_token(system: System, connector: Connector, user: User, may_write: bool) -> str:
    memberships = await system.store.read(lambda view: view.access.memberships(user.id))
    workspace = memberships[0][0].id if memberships else None
    approval = Approval(user.id, workspace, _APP, Consent(may_write))
    issued = await issue_token(
        system.engine, operator(workspace), connector, approval, TOKEN_LIFETIME
    )
    return issued.token


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
