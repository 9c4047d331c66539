"""A forgotten password: asking for a link, and using it."""

from litestar.background_tasks import BackgroundTask

from countermand.adapters.pages.account import new_password
from countermand.adapters.pages.visit import WEB_APP, Visit
from countermand.adapters.web.addresses import address_of
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access import resets
from countermand.application.faults import report
from countermand.application.limiter import Charge
from countermand.domain.access.rates import HOUR
from countermand.domain.events import Actor
from countermand.domain.inputs import EmailAddress, Inputs
from countermand.domain.refusals import Refusal, not_found

REQUESTS_AN_HOUR_PER_ADDRESS = 20


class _Asking(Inputs):
    email: EmailAddress


async def forgot_page(visit: Visit) -> AnyResponse:
    _check_offered(visit)
    return visit.page("forgot_password", done=visit.query.get("done"))


async def ask_for_link(visit: Visit) -> AnyResponse:
    """The address is looked up only after the answer, whose timing then tells nothing either."""
    _check_offered(visit)
    key = f"resets {address_of(visit.request.scope)}"
    charge = Charge(key, REQUESTS_AN_HOUR_PER_ADDRESS, HOUR, "reset requests per address")
    try:
        asked = _Asking.parse({"email": visit.form.get("email")})
        await visit.charge(charge)
    except Refusal as refusal:
        return visit.page("forgot_password", done=None, refusal=refusal)
    response = visit.redirect("/forgot-password", done="asked")
    response.background = BackgroundTask(_request, visit, asked.email)
    return response


async def reset_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    user = await resets.read_reset(visit.engine, Actor(WEB_APP), _secret(visit))
    return visit.page("reset_password", email=user.email, refusal=refusal)


async def reset(visit: Visit) -> AnyResponse:
    actor, secret = Actor(WEB_APP), _secret(visit)
    await resets.read_reset(visit.engine, actor, secret)  # Before any costly hashing.
    try:
        await resets.reset_password(visit.engine, actor, secret, await new_password(visit))
    except Refusal as refusal:
        return await reset_page(visit, refusal)
    return visit.redirect("/sign-in", done="reset")


async def _request(visit: Visit, email: str) -> None:
    oidc = visit.services.system.settings.oidc
    actor = Actor(WEB_APP, connector=visit.site.connector.name)
    try:
        await resets.request_reset(
            visit.engine, visit.services.limiter, actor, email, oidc.issuer if oidc else None
        )
    except Exception as error:
        report("A password reset request", error)


def _check_offered(visit: Visit) -> None:
    if not visit.engine.sends_email:
        raise not_found("page", "This server sends no email. Ask its operator for a new password.")


def _secret(visit: Visit) -> str:
    return visit.query.get("key") or ""
