"""One request for a page: its session, its form, and the ways to answer it."""

import hashlib
import hmac
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import Response

from countermand.adapters.web.forms import AnyRequest, form_of, parameters
from countermand.adapters.web.replies import AnyResponse
from countermand.adapters.web.services import Services
from countermand.adapters.web.uploads import Upload, form_with_upload
from countermand.application.access.sessions import signed_in_user, start_session
from countermand.application.engine import new_secret
from countermand.domain.access.authorization import Parameters
from countermand.domain.access.users import User
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal

WEB_APP = "the web pages"
_POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
_STATUS = {
    Reason.PERMISSION_DENIED: 403,
    Reason.NO_SEAT: 403,
    Reason.PLAN_FEATURE: 403,
    Reason.MODULE_DISABLED: 403,
    Reason.WORKSPACE_LOCKED: 403,
    Reason.SUBSCRIPTION_INACTIVE: 403,
    Reason.NOT_FOUND: 404,
    Reason.WORKSPACE_NOT_FOUND: 404,
    Reason.RATE_LIMITED: 429,
    Reason.UNAVAILABLE: 503,
}

templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class SignInNeeded(Exception):
    pass


class Visit:
    def __init__(self, services: Services, request: AnyRequest) -> None:
        self.services = services
        self.engine = services.engine
        self.site = services.site
        self.request = request
        self.query = self.form = Parameters({})
        self.upload: Upload | None = None
        self.visitor: User | None = None
        self._is_secure = self.site.origin.startswith("https:")
        # The prefix stops a sibling host from planting the cookie. It needs https.
        self._cookie_name = f"{'__Host-' if self._is_secure else ''}countermand-session"
        self._sent_secret = request.cookies.get(self._cookie_name)
        self.secret = self._sent_secret or new_secret("")
        """A browser has one before it signs in too, so that the sign-in form cannot be forged."""

    async def begin(self, *, takes_file: bool) -> None:
        self.query = parameters(self.request.scope["query_string"])
        self.visitor = await signed_in_user(self.engine, self.secret)
        if self.request.method == "POST":
            if not takes_file:
                self.form = await form_of(self.request)
            elif self.user:  # A stranger's upload is not read.
                self.form, self.upload = await form_with_upload(self.request)
            self._check_not_forged()

    @property
    def user(self) -> User:
        if self.visitor is None:
            raise SignInNeeded
        return self.visitor

    @property
    def address(self) -> str:
        """This page's path and query."""
        query = self.request.scope["query_string"].decode("latin-1")
        return f"{self.request.scope['path']}{'?' if query else ''}{query}"

    def actor(self, workspace: str | None = None) -> Actor:
        return Actor(WEB_APP, self.user.id, workspace=workspace)

    async def sign_in(self, user: User) -> None:
        """Always under a new secret, so that one planted beforehand is worth nothing."""
        self.visitor = user
        self.secret = await start_session(self.engine, self.actor(), user)

    def page(
        self,
        template: str,
        *,
        refusal: Refusal | None = None,
        status: int = 200,
        leaves_site: bool = False,
        **context: Any,
    ) -> AnyResponse:
        html = templates.get_template(f"{template}.html").render(
            site=self.site,
            user=self.visitor,
            csrf=self._csrf_token,
            here=self.address,
            refusal=refusal,
            **context,
        )
        # Chromium applies form-action to the redirects that follow a form, up to the app's scheme.
        policy = _POLICY if leaves_site else f"{_POLICY}; form-action 'self'"
        status = _STATUS.get(refusal.reason, 400) if refusal else status
        return self._respond(html, status, {"content-security-policy": policy})

    def redirect(self, url: str, **query: str) -> AnyResponse:
        """303, since a callback takes only GET, and a 307 would send the form on to it."""
        return self._respond("", 303, {"location": f"{url}?{urlencode(query)}" if query else url})

    def _respond(self, html: str, status: int, headers: dict[str, str]) -> AnyResponse:
        response = Response(
            html, status_code=status, media_type="text/html", headers=_HEADERS | headers
        )
        # A forged POST comes without the cookie, and must not replace the one the browser has.
        is_new_session = self.visitor is not None or self.request.method == "GET"
        if self.secret != self._sent_secret and is_new_session:
            response.set_cookie(
                self._cookie_name,
                self.secret,
                secure=self._is_secure,
                httponly=True,
                samesite="lax",
            )
        return response

    @property
    def _csrf_token(self) -> str:
        return hmac.new(self.secret.encode(errors="replace"), b"form", hashlib.sha256).hexdigest()

    def _check_not_forged(self) -> None:
        headers = self.request.headers
        own = (None, self.site.origin, f"http://{headers.get('host')}")
        given = (self.form.get("csrf") or "").encode()
        if headers.get("origin") not in own or not hmac.compare_digest(
            given, self._csrf_token.encode()
        ):
            raise Refusal(
                Reason.PERMISSION_DENIED,
                "This form is out of date, or did not come from this site.",
                "Go back, reload the page and try again.",
            )
