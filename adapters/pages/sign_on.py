"""Signing in through the operator's OpenID Connect provider.

An attempt lives in a cookie of the browser that began it, so any node can finish it, and a stranger
cannot write to the log by beginning one. Where it leads afterwards is never sent to the provider.
"""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from countermand.adapters.keys import KeyProblem
from countermand.adapters.pages.visit import HOME, WEB_APP, Visit, own_path
from countermand.adapters.web.addresses import address_of
from countermand.adapters.web.forms import parameters
from countermand.adapters.web.replies import AnyResponse
from countermand.application.access.sign_on import PasswordNeeded, sign_on
from countermand.application.engine import new_secret
from countermand.application.limiter import Charge
from countermand.domain.access.rates import MINUTE
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal, invalid, not_found

if TYPE_CHECKING:
    from countermand.adapters.oidc import Provider

LIFETIME_SECONDS = 10 * MINUTE
STEPS_A_MINUTE_PER_ADDRESS = 120
MAX_COOKIE_BYTES = 4_000  # Browsers drop one that is past 4,096 with its name.
_COOKIE = "countermand-sign-on"


class Flow(Struct, frozen=True, array_like=True):
    secret: str
    started: int
    next: str
    links: str | None
    """The user who gave their password in order to switch to the provider.

    It is encrypted for this attempt, or whoever sat at their browser could write it themselves.
    """

    @classmethod
    def unpacked(cls, cookie: str) -> Self | None:
        try:
            return msgspec.json.decode(urlsafe_b64decode(cookie + "=="), type=cls)
        except (ValueError, msgspec.MsgspecError):
            return None

    def packed(self) -> str:
        return urlsafe_b64encode(msgspec.json.encode(self)).decode().rstrip("=")

    @property
    def purpose(self) -> str:
        return f"sign-on {self.started} {self.secret}"

    @property
    def state(self) -> str:
        return self._derived(b"state")

    @property
    def nonce(self) -> str:
        return self._derived(b"nonce")

    @property
    def verifier(self) -> str:
        return self._derived(b"verifier")

    def _derived(self, purpose: bytes) -> str:
        return hmac.new(self.secret.encode(), purpose, "sha256").hexdigest()


async def begin(visit: Visit, links: str | None = None) -> AnyResponse:
    provider = await _provider(visit)
    started = int(visit.engine.clock().timestamp())
    flow = Flow(new_secret(""), started, own_path(visit.query.get("next")), None)
    if links:
        flow = replace(flow, links=visit.services.system.keys.encrypt(links, flow.purpose))
    if len(cookie := flow.packed()) > MAX_COOKIE_BYTES:
        raise invalid("address", "is too long to carry through single sign-on; sign in first")
    response = visit.redirect(await provider.authorization_url(flow))
    visit.set_cookie(response, _COOKIE, cookie, LIFETIME_SECONDS)
    return response


async def finish(visit: Visit) -> AnyResponse:
    provider = await _provider(visit)
    flow, code = Flow.unpacked(visit.cookie(_COOKIE) or ""), visit.query.get("code")
    after = own_path(flow.next if flow else None)
    if code is None:
        return visit.sign_in_form(after, "", _denied("The provider did not sign you in."))
    if flow is None or not _is_answered(flow, visit):
        stray = _denied("That sign-in is out of date, or was begun in another browser.")
        return visit.sign_in_form(after, "", stray)
    try:
        profile = await provider.profile(flow, code, visit.query.get("iss"))
        actor = Actor(WEB_APP, _proven_user(flow, visit))
        user, has_joined = await sign_on(visit.engine, actor, profile, _invitation_in(after))
        await visit.sign_in(user)
        response = visit.redirect(HOME, done="joined") if has_joined else visit.redirect(after)
    except PasswordNeeded as needed:
        response = visit.sign_in_form(after, needed.email, needed, links=True)
    except Refusal as refusal:
        response = visit.sign_in_form(after, "", refusal)
    visit.set_cookie(response, _COOKIE, "", 0)
    return response


async def _provider(visit: Visit) -> "Provider":
    """Each step calls the provider, which a stranger must not be able to flood through us."""
    if (provider := visit.services.provider) is None:
        raise not_found("page", "Single sign-on is not set up here.")
    key = f"sign-on {address_of(visit.request.scope)}"
    charge = Charge(key, STEPS_A_MINUTE_PER_ADDRESS, MINUTE, "sign-on steps per address")
    await visit.charge(charge)
    return provider


def _is_answered(flow: Flow, visit: Visit) -> bool:
    is_in_time = visit.engine.clock().timestamp() < flow.started + LIFETIME_SECONDS
    state = (visit.query.get("state") or "").encode()
    return is_in_time and hmac.compare_digest(state, flow.state.encode())


def _proven_user(flow: Flow, visit: Visit) -> str | None:
    if flow.links and visit.visitor:
        with suppress(KeyProblem):
            if visit.services.system.keys.decrypt(flow.links, flow.purpose) == visit.visitor.id:
                return visit.visitor.id
    return None


def _denied(message: str) -> Refusal:
    return Refusal(Reason.PERMISSION_DENIED, message, "Try again.")


def _invitation_in(path: str) -> str | None:
    parts = urlsplit(path)
    return parameters(parts.query.encode()).get("key") if parts.path == "/invitation" else None
