"""Admin controls for one workspace."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access import invitations
from countermand.application.access.connections import connections_reaching, manage
from countermand.application.access.members import NewMember, Terms, change_member, remove_member
from countermand.application.access.workspaces import KNOWN_APPS, app_ids, configure_workspace
from countermand.application.limiter import Charge
from countermand.application.ports import View
from countermand.domain.access import connections
from countermand.domain.access.members import ROLES
from countermand.domain.access.rates import HOUR
from countermand.domain.access.workspaces import Switch, Workspace
from countermand.domain.events import Actor
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import Reason, Refusal, invalid
from countermand.domain.text import match_key

PATH = "/settings/admin"
PAGE_SIZE = 25
INVITATIONS_AN_HOUR = 100
_PLACE = ("q", "members", "invitations", "connections")
_DONE = {"saved": "Saved. It holds from the next call.", "invited": "The invitation is on its way."}


class _Page(NamedTuple):
    items: Sequence[Any]
    first: int
    total: int
    previous: str | None
    next: str | None


class _Assistants(Inputs):
    assistants: Switch
    allowed_apps: tuple[str, ...] | None = None


async def admin_page(
    visit: Visit, refusal: Refusal | None = None, invitation_link: str | None = None
) -> AnyResponse:
    workspace, others = administered(visit)
    now, sought = visit.engine.clock(), match_key(visit.query.get("q") or "")

    def is_sought(*texts: str) -> bool:
        return any(sought in match_key(text) for text in texts)

    def page(name: str, items: Sequence[Any]) -> _Page:
        return _page(visit, workspace, name, items)

    def query(view: View) -> dict[str, Any]:
        members = view.access.members(workspace.id)
        standing = connections_reaching(view, members, now)
        in_use = [found.connection.app.id for found in standing]
        users = view.access.users([member.user for member in members])
        found = {user.id for user in users.values() if is_sought(user.name, user.email)}
        open_ = (i for i in view.access.invitations(workspace.id) if i.expires_at > now)
        invited = page("invitations", [i for i in open_ if is_sought(i.email)])
        unsent = view.outbox.about([invitation.id for invitation in invited.items])
        return {
            "seats": sum(member.has_seat for member in members),
            "members": page("members", [member for member in members if member.user in found]),
            "users": users,
            "invitations": invited,
            "unsent": {email.queued.about: email for email in unsent},
            "standing": page(
                "connections",
                [s for s in standing if s.user.id in found or is_sought(s.connection.app.name)],
            ),
            "apps": KNOWN_APPS
            | {a: a for a in (*in_use, *(workspace.allowed_apps or ())) if a not in KNOWN_APPS},
        }

    return visit.page(
        "admin",
        refusal=refusal,
        done=_DONE.get(visit.query.get("done") or ""),
        target=_address(visit, workspace),
        sought=visit.query.get("q") or "",
        invitation_link=invitation_link,
        workspace=workspace,
        others=others,
        roles=ROLES,
        **await visit.engine.store.read(query),
    )


async def administer(visit: Visit) -> AnyResponse:
    workspace, _ = administered(visit)
    action, actor = visit.form.require("action"), visit.actor(workspace.id)
    try:
        if action == "invite":
            return await admin_page(visit, invitation_link=await _invite(visit, actor))
        if action not in _ACTIONS:
            raise invalid("action", "is not something that this page does")
        await _ACTIONS[action](visit, actor)
    except Refusal as refusal:
        return await admin_page(visit, refusal)
    await visit.load_memberships()
    if all(still.id != workspace.id for still in visit.administered):
        return visit.redirect("/settings/apps", done="stepped-down")
    done = "invited" if action == "email" else "saved"
    return visit.redirect(_address(visit, workspace, done=done))


def _address(visit: Visit, workspace: Workspace, **changed: object) -> str:
    """Keeps the search and each list's page, so that an admin stays where they were."""
    place = {name: value for name in _PLACE if (value := visit.query.get(name))}
    return f"{PATH}?{urlencode({'workspace': workspace.id, **place, **changed})}"


def _page(visit: Visit, workspace: Workspace, name: str, items: Sequence[Any]) -> _Page:
    """A number past the end, as after a removal, gives the last page."""
    asked, last = visit.query.get(name) or "", max(1, -(-len(items) // PAGE_SIZE))
    number = min(max(int(asked), 1), last) if asked.isdecimal() and len(asked) < 9 else 1
    start = (number - 1) * PAGE_SIZE

    def link(to: int) -> str | None:
        return f"{_address(visit, workspace, **{name: to})}#{name}" if 1 <= to <= last else None

    shown = items[start : start + PAGE_SIZE]
    return _Page(shown, start + 1, len(items), link(number - 1), link(number + 1))


def administered(visit: Visit) -> tuple[Workspace, list[Workspace]]:
    """The workspace asked for, and the others that the person is an admin of."""
    theirs, wanted = visit.administered, visit.query.get("workspace")
    for workspace in theirs:
        if wanted in (None, workspace.id):
            return workspace, [other for other in theirs if other is not workspace]
    raise Refusal(
        Reason.PERMISSION_DENIED, "This page is for the workspace's admins.", "Ask one of them."
    )


def _invited(visit: Visit) -> NewMember:
    return NewMember.parse({"email": visit.form.get("email"), "role": visit.form.get("role")})


async def _invite(visit: Visit, actor: Actor) -> str:
    secret = await invitations.invite(visit.engine, actor, _invited(visit))
    return f"{visit.site.origin}/invitation?key={secret}"


async def _invite_by_email(visit: Visit, actor: Actor) -> None:
    if not visit.engine.sends_email:
        raise invalid("email", "this server sends none, so make a link")
    new = _invited(visit)
    charge = Charge(f"invitations {actor.workspace}", INVITATIONS_AN_HOUR, HOUR, "invitations")
    await visit.charge(charge)
    await invitations.invite_by_email(visit.engine, actor, new, visit.site.connector.name)


async def _withdraw(visit: Visit, actor: Actor) -> None:
    await invitations.withdraw(visit.engine, actor, visit.form.require("invitation"))


async def _set_assistants(visit: Visit, actor: Actor) -> None:
    form = visit.form
    named = [*form.all("app"), *(form.get("other_apps") or "").replace(",", " ").split()]
    apps = app_ids(named) if form.get("apps") == "listed" else None
    workspace, _ = administered(visit)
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
    "email": _invite_by_email,
    "withdraw": _withdraw,
    "disconnect": _disconnect,
}
