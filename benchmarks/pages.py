"""The pages, as an admin of the sales book opens them."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

import httpx2

from benchmarks import workloads
from benchmarks.book import ADMIN
from benchmarks.load import HOST, Page, Request
from benchmarks.workloads import Subject, Timed, Workload, has, page
from countermand.adapters.bootstrap import open_system, operator
from countermand.application.access.invitations import invite
from countermand.application.access.members import NewMember
from countermand.application.engine import Transaction, new_id, new_secret
from countermand.domain.access.links import LinkEmailed, link_stream
from countermand.domain.access.resets import RESET_LIFETIME, ResetRequested
from countermand.domain.events import Actor


def _of_a_deal(path: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Page]:
        picked = subject.chance.choices(list(subject.book.deals.items()), k=wanted)
        return [Page(path.format(id_), subject.book.session, deal["name"]) for id_, deal in picked]

    return workload


def _of(make: Callable[[Subject], Awaitable[str]], path: str, shows: str) -> Workload:
    """The page of something that has to be made first, and whose name completes the path."""

    async def workload(subject: Subject, wanted: int) -> Sequence[Request]:
        return await page(path + await make(subject), shows)(subject, wanted)

    return workload


async def _change(subject: Subject) -> str:
    (receipt,) = await subject.set_up(await workloads.apply_change(subject, 1))
    return str(receipt["change_id"])


async def _window(subject: Subject) -> str:
    """Around a page of one person's changes."""
    since = datetime.now(UTC).isoformat()
    alone = subject.using(subject.book.tokens[0])
    await subject.set_up(await workloads.apply_change(alone, workloads.PAGE))
    return urlencode({"person": "seller0@example.com", "since": since})


async def _rewind(subject: Subject) -> str:
    (call,) = await workloads.preview_rewind(subject, 1)
    (preview,) = await subject.set_up([call])
    case = {"token": preview["token"]}, has(status="applied")
    (receipt,) = await subject.set_up(subject.using(call.token or "").calls("apply_change", [case]))
    return str(receipt["change_id"])


async def _authorization(subject: Subject) -> str:
    callback, origin = f"http://{HOST}/callback", f"http://{HOST}:{subject.server.port}"
    async with httpx2.AsyncClient(base_url=origin, trust_env=False) as client:
        registered = await client.post("/oauth/register", json={"redirect_uris": [callback]})
        request = {
            "client_id": registered.json()["client_id"],
            "redirect_uri": callback,
            "response_type": "code",
            "code_challenge": "A" * 43,
            "code_challenge_method": "S256",
        }
        sent_on = await client.get("/oauth/authorize", params=request)
    return sent_on.headers["location"].partition("?")[2]


async def _invitation(subject: Subject) -> str:
    with open_system(subject.book.place.settings) as system:
        admin = await system.store.read(lambda view: view.access.user_with_email(ADMIN))
        (workspace,) = await system.store.read(lambda view: view.access.workspaces())
        assert admin is not None
        actor = Actor("Load", admin.id, workspace=workspace.id)
        return await invite(system.engine, actor, NewMember(email="guest@example.com"))


async def _reset_link(subject: Subject) -> str:
    """As an email would hold it. The server here sends none."""
    reset, secret = new_id("password_reset"), new_secret("")

    def decide(transaction: Transaction) -> None:
        user = transaction.view.access.user_with_email(ADMIN)
        assert user is not None
        expires_at = transaction.now + RESET_LIFETIME
        transaction.record(reset, [ResetRequested(user.id, user.password_number, expires_at)])
        transaction.record(link_stream(secret), [LinkEmailed(reset)])

    with open_system(subject.book.place.settings) as system:
        await system.engine.transact(operator(), decide)
    return secret


PAGES = {
    "page of a record": Timed(_of_a_deal("/records/{}")),
    "page to edit a record": Timed(_of_a_deal("/records/{}/edit")),
    "page for a new record": Timed(page("/lists/deal/new", "New deal")),
    "page of deals": Timed(page("/lists/deal", "/records/deal:"), grows=True),
    "page of deals, searched": Timed(page("/lists/deal?q=renewal", "renewal</bdi>"), grows=True),
    "page of a change": Timed(_of(_change, "/changes/", "Update deal")),
    "page to import": Timed(page("/import", "Import into")),
    "page of an import": Timed(_of(_change, "/import/change?id=", "Import applied")),
    "page of activity": Timed(page("/settings/activity", "AI activity · ")),
    "page to rewind": Timed(_of(_window, "/settings/rewind?", 'name="token"')),
    "page of a rewind": Timed(_of(_rewind, "/settings/rewind/change?id=", "Rewind applied")),
    "page of apps": Timed(page("/settings/apps", "Connected apps · ")),
    "page of the admin": Timed(page("/settings/admin", "Seller 1")),
    "page to erase": Timed(page("/settings/admin/erase", "Erase a person from")),
    "page of sources": Timed(page("/settings/sources", "Sources: ")),
    "page of evidence": Timed(page("/settings/evidence", "Evidence · ")),
    "page to change a password": Timed(page("/settings/password", "Change password · ")),
    "page to sign in": Timed(page("/sign-in", "Sign in · ")),
    "page of consent": Timed(_of(_authorization, "/oauth/consent?", "Connect an app")),
    "page of too many sign-ins": Timed(page("/oauth/error", "Too many sign-ins")),
    "page of an invitation": Timed(_of(_invitation, "/invitation?key=", "Join Benchmark")),
    "page of a reset link": Timed(_of(_reset_link, "/reset-password?key=", "Choose a new")),
    "style sheet": Timed(page("/style.css", "body")),
}
