"""The authorization endpoint and the consent screen.

Nothing is stored until the person approves. The request travels in the address from page to page,
and is checked afresh at each, so a stranger cannot write to the log by starting one.
"""

import hmac
from collections.abc import Mapping
from urllib.parse import urlsplit

from countermand.adapters.oauth.limits import Limited, OAuthLimits
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.replies import AnyResponse
from countermand.domain.access import redirects
from countermand.domain.access.authorization import (
    CONSENT_LIFETIME,
    AuthorizationRequest,
    Callback,
    Parameters,
    callback_of,
    request_of,
)
from countermand.domain.access.connections import Consent
from countermand.domain.access.oauth_errors import OAuthError
from countermand.domain.refusals import Reason, Refusal, invalid


async def authorize(visit: Visit) -> AnyResponse:
    try:
        await OAuthLimits(visit.services, visit.request).authorize()
    except Limited as limited:
        return visit.redirect("/oauth/error", wait=str(limited.exceeded.wait_seconds))
    callback = await _callback(visit)
    try:
        _request(visit, callback)
    except OAuthError as error:
        return _send_error(visit, callback, error)
    started = await _signed(visit, str(int(visit.engine.clock().timestamp())))
    return visit.redirect(f"/oauth/consent?started={started}&{visit.address.partition('?')[2]}")


async def limited_page(visit: Visit) -> AnyResponse:
    wait = visit.query.get("wait") or ""
    seconds = wait if wait.isascii() and wait.isdigit() and len(wait) < 6 else "60"
    hint = f"Wait {seconds} seconds, then connect again from the app."
    raise Refusal(Reason.RATE_LIMITED, "Too many sign-ins were started from this address.", hint)


async def consent_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    memberships = visit.memberships
    request = await _open_request(visit)
    callback = request.callback
    return visit.page(
        "consent",
        leaves_site=True,
        refusal=refusal,
        app=callback.app,
        client=callback.client,
        destination=urlsplit(callback.redirect_uri),
        is_loopback=redirects.is_loopback(callback.redirect_uri),
        asks_to_write=request.asks_to_write,
        chosen=visit.form,
        memberships=[
            (w, member) for w, member in memberships if visit.site.connector.reaches(member)
        ],
    )


async def decide(visit: Visit) -> AnyResponse:
    user = visit.user
    request = await _open_request(visit)
    if visit.form.get("decision") != "approve":
        declined = OAuthError("access_denied", "The person did not approve the connection.")
        return _send_error(visit, request.callback, declined)
    try:
        consent = consent_in(visit.form, visit.site.connector.areas)
        code = await visit.services.grants.approve(
            user, request, visit.form.require("workspace"), consent
        )
    except Refusal as refusal:
        return await consent_page(visit, refusal)
    return visit.redirect(request.callback.url(visit.site.origin, code=code))


def consent_in(form: Parameters, areas: Mapping[str, str]) -> Consent:
    ticked = tuple(area for area in areas if area in form.all("area"))
    if areas and not ticked:
        raise invalid("areas", "choose at least one")
    return Consent(form.get("access") == "write", ticked or None)


async def _callback(visit: Visit) -> Callback:
    """Until this passes, an error is a page here, and is sent nowhere (RFC 6749 §4.1.2.1)."""
    client = await visit.services.clients.find(visit.query.require("client_id"))
    return callback_of(client, visit.query)


def _request(visit: Visit, callback: Callback) -> AuthorizationRequest:
    return request_of(callback, visit.query, visit.site.connector.scopes, visit.site.mcp_url)


async def _open_request(visit: Visit) -> AuthorizationRequest:
    signed = next(iter(visit.query.all("started")), "")
    started, hint = signed.partition(".")[0], "Go back to the app and connect again."
    if not hmac.compare_digest(signed.encode(), (await _signed(visit, started)).encode()):
        raise Refusal(
            Reason.INVALID_INPUT, "This request's address is incomplete or altered.", hint
        )
    if visit.engine.clock().timestamp() >= int(started) + CONSENT_LIFETIME.total_seconds():
        raise Refusal(Reason.INVALID_INPUT, "This request is more than 10 minutes old.", hint)
    return _request(visit, await _callback(visit))


async def _signed(visit: Visit, started: str) -> str:
    """The start time with a signature that ties it to this request.

    The key is the log's first link, which is salted and which every node has. So people can still
    connect through a node that lacks the secret keys.
    """
    key = await visit.services.system.store.read_log(lambda log: log.link_at(1))
    request = [started, *map(visit.query.get, ("client_id", "code_challenge"))]
    return f"{started}.{hmac.digest(key.encode(), repr(request).encode(), 'sha256').hex()}"


def _send_error(visit: Visit, callback: Callback, error: OAuthError) -> AnyResponse:
    url = callback.url(visit.site.origin, error=error.code, error_description=error.description)
    if callback.takes_errors_unasked:
        return visit.redirect(url)
    return visit.page("not_connected", status=400, error=error, back=url, app=callback.app)
