"""Admin controls for one workspace."""

from collections.abc import Awaitable, Callable
from typing import Any

from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access import invitations
from countermand.application.access.connections import connections_reaching, manage
from countermand.application.access.members import NewMember, Terms, change_member, remove_member
from countermand.application.access.workspaces import KNOWN_APPS, app_ids, configure_workspace
from countermand.application.ports import View
from countermand.domain.access import connections
from countermand.domain.access.members import ROLES
from countermand.domain.access.workspaces import Switch, Workspace
from countermand.domain.events import Actor
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal, invalid


class _Assistants(Inputs):
    assistants: Switch
    allowed_apps: tuple[str, ...] | None = None


async def admin_page(
    visit: Visit, refusal: Refusal | None = None, invitation_link: str | None = None
) -> AnyResponse:
    workspace, others = await _administered(visit)
    now = visit.engine.clock()

    def query(view: View) -> dict[str, Any]:
        members = view.access.members(workspace.id)
        standing = connections_reaching(view, members, now)
        in_use = [found.connection.app.id for found in standing]
        return {
            "members": members,
            "users": view.access.users([member.user for member in members]),
            "invitations": [i for i in view.access.invitations(workspace.id) if i.expires_at > now],
            "standing": standing,
            "apps": KNOWN_APPS
            | {a: a for a in (*in_use, *(workspace.allowed_apps or ())) if a not in KNOWN_APPS},
        }

    return visit.page(
        "admin",
        refusal=refusal,
        done=visit.query.get("done"),
        invitation_link=invitation_link,
        workspace=workspace,
        others=others,
        roles=ROLES,
        **await visit.engine.store.read(query),
    )


async def administer(visit: Visit) -> AnyResponse:
    workspace, _ = await _administered(visit)
    action, actor = visit.form.require("action"), visit.actor(workspace.id)
    try:
        if action == "invite":
            return await admin_page(visit, invitation_link=await _invite(visit, actor))
        if action not in _ACTIONS:
            raise invalid("action", "is not something that this page does")
        await _ACTIONS[action](visit, actor)
    except Refusal as refusal:
        return await admin_page(visit, refusal)
    if all(still.id != workspace.id for still in await _run_by(visit)):
        return visit.redirect("/settings/apps", done="stepped-down")
    return visit.redirect("/settings/admin", workspace=workspace.id, done="saved")


async def _run_by(visit: Visit) -> list[Workspace]:
    user = visit.user
    memberships = await visit.engine.store.read(lambda view: view.access.memberships(user.id))
    return [workspace for workspace, member in memberships if member.role == "admin"]


async def _administered(visit: Visit) -> tuple[Workspace, list[Workspace]]:
    """The workspace asked for, and the others that the person is an admin of."""
    theirs, wanted = await _run_by(visit), visit.query.get("workspace")
    for workspace in theirs:
        if wanted in (None, workspace.id):
            return workspace, [other for other in theirs if other is not workspace]
    raise Refusal(
        Reason.PERMISSION_DENIED, "This page is for the workspace's admins.", "Ask one of them."
    )


async def _invite(visit: Visit, actor: Actor) -> str:
    new = NewMember.parse({"email": visit.form.get("email"), "role": visit.form.get("role")})
    return (
        f"{visit.site.origin}/invitation?key={await invitations.invite(visit.engine, actor, new)}"
    )


async def _withdraw(visit: Visit, actor: Actor) -> None:
    await invitations.withdraw(visit.engine, actor, visit.form.require("invitation"))


async def _set_assistants(visit: Visit, actor: Actor) -> None:
    form = visit.form
    named = [*form.all("app"), *(form.get("other_apps") or "").replace(",", " ").split()]
    apps = app_ids(named) if form.get("apps") == "listed" else None
    workspace, _ = await _administered(visit)
    if apps is None and set(named) - set(workspace.allowed_apps or ()):
        raise invalid("allowed apps", "choose “Only these” for the list to count")
    chosen = _Assistants.parse({"assistants": form.get("assistants"), "allowed_apps": apps})
    await configure_workspace(visit.engine, actor, dict(chosen))


async def _set_lock(visit: Visit, actor: Actor) -> None:
    await configure_workspace(visit.engine, actor, {"locked": visit.form.get("action") == "lock"})


async def _change_member(visit: Visit, actor: Actor) -> None:
    form = visit.form
    given = {"role": form.get("role"), "sees": form.get("sees"), "has_seat": bool(form.get("seat"))}
    await change_member(visit.engine, actor, form.require("user"), **dict(Terms.parse(given)))


async def _remove_member(visit: Visit, actor: Actor) -> None:
    await remove_member(visit.engine, actor, visit.form.require("user"))


async def _disconnect(visit: Visit, actor: Actor) -> None:
    connection = visit.form.require("connection")
    await manage(
        visit.engine, actor, connection, lambda c: connections.end(c, "An admin disconnected it.")
    )


_ACTIONS: dict[str, Callable[[Visit, Actor], Awaitable[None]]] = {
    "assistants": _set_assistants,
    "lock": _set_lock,
    "unlock": _set_lock,
    "member": _change_member,
    "remove": _remove_member,
    "withdraw": _withdraw,
    "disconnect": _disconnect,
}
