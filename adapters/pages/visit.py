"""One request for a page: its session, its form, and the ways to answer it."""

import hashlib
import hmac
import re
from collections.abc import AsyncIterator, Sequence
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import Response
from litestar.response import Stream

from countermand.adapters.web.forms import AnyRequest, form_of, parameters
from countermand.adapters.web.replies import AnyResponse
from countermand.adapters.web.services import Services
from countermand.adapters.web.uploads import Upload, form_with_upload
from countermand.application.access.sessions import signed_in_user, start_session
from countermand.application.engine import new_secret
from countermand.application.limiter import Charge
from countermand.domain.access.authority import Authority
from countermand.domain.access.authorization import Parameters
from countermand.domain.access.members import Member
from countermand.domain.access.needs import Need
from countermand.domain.access.users import User
from countermand.domain.access.workspaces import Workspace
from countermand.domain.events import Actor
from countermand.domain.refusals import Reason, Refusal

WEB_APP = "the web pages"
HOME = "/settings/apps"
_SESSION_COOKIE = "countermand-session"
# A path on this site. Browsers read "//host" and "/\host" as another.
_OWN_PATH = re.compile(r"/(?![/\\])[\x21-\x7e]*")
_POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
_RELOADING = {"refresh": "2"}  # Seconds. With no script, it is how a page follows a job.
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


def own_path(wanted: str | None) -> str:
    return wanted if wanted and _OWN_PATH.fullmatch(wanted) else HOME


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
        self._memberships: Sequence[tuple[Workspace, Member]] = ()
        self._is_secure = self.site.origin.startswith("https:")
        # The prefix stops a sibling host from planting the cookie. It needs https.
        self._cookie_prefix = "__Host-" if self._is_secure else ""
        self._sent_secret = self.cookie(_SESSION_COOKIE)
        self.secret = self._sent_secret or new_secret("")
        """A browser has one before it signs in too, so that the sign-in form cannot be forged."""

    async def begin(self, *, takes_file: bool) -> None:
        self.query = parameters(self.request.scope["query_string"])
        self.visitor = await signed_in_user(self.engine, self.secret)
        if self.visitor:
            await self.load_memberships()
        if self.request.method == "POST":
            if not takes_file:
                self.form = await form_of(self.request)
            elif self.user:  # A stranger's upload is not read.
                self.form, self.upload = await form_with_upload(self.request)
            self._check_not_forged()

    async def load_memberships(self) -> None:
        user = self.user.id
        self._memberships = await self.engine.store.read(lambda view: view.access.memberships(user))

    @property
    def memberships(self) -> Sequence[tuple[Workspace, Member]]:
        if self.visitor is None:
            raise SignInNeeded
        return self._memberships

    @property
    def administered(self) -> list[Workspace]:
        return [workspace for workspace, member in self.memberships if member.role == "admin"]

    @property
    def overseen(self) -> list[Workspace]:
        return [workspace for workspace, member in self.memberships if member.oversees]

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

    async def charge(self, *charges: Charge) -> None:
        if exceeded := await self.services.limiter.take(charges):
            raise exceeded.as_refusal()

    async def sign_in(self, user: User) -> None:
        """Always under a new secret, so that one planted beforehand is worth nothing."""
        self.visitor = user
        self.secret = await start_session(self.engine, self.actor(), user)

    def cookie(self, name: str) -> str | None:
        return self.request.cookies.get(self._cookie_prefix + name)

    def set_cookie(
        self, response: AnyResponse, name: str, value: str, seconds: int | None = None
    ) -> None:
        response.set_cookie(
            self._cookie_prefix + name,
            value,
            max_age=seconds,
            secure=self._is_secure,
            httponly=True,
            samesite="lax",
        )

    def sign_in_form(
        self, after: str, email: str, refusal: Refusal | None = None, *, links: bool = False
    ) -> AnyResponse:
        """With `links`, the password is asked for in order to switch to single sign-on."""
        return self.page(
            "sign_in",
            refusal=refusal,
            leaves_site=self.services.provider is not None,
            next=after,
            email=email,
            links=links,
            is_reset=self.query.get("done") == "reset",
        )

    def page(
        self,
        template: str,
        *,
        refusal: Refusal | None = None,
        status: int = 200,
        leaves_site: bool = False,
        reloads: bool = False,
        **context: Any,
    ) -> AnyResponse:
        oidc = self.services.system.settings.oidc
        html = templates.get_template(f"{template}.html").render(
            site=self.site,
            user=self.visitor,
            is_admin=bool(self.visitor and self.administered),
            oversees=bool(self.visitor and self.overseen),
            may_change=any(Authority(*one).allows(Need(writes=True)) for one in self._memberships),
            provider=oidc.label if oidc else None,
            sends_email=self.engine.sends_email,
            csrf=self._csrf_token,
            here=self.address,
            refusal=refusal,
            **context,
        )
        # Chromium applies form-action to the redirects that follow a form, up to the app's scheme.
        policy = _POLICY if leaves_site else f"{_POLICY}; form-action 'self'"
        status = _STATUS.get(refusal.reason, 400) if refusal else status
        headers = {"content-security-policy": policy}
        return self._respond(html, status, headers | _RELOADING if reloads else headers)

    def redirect(self, url: str, **query: str) -> AnyResponse:
        """303, since a callback takes only GET, and a 307 would send the form on to it."""
        return self._respond("", 303, {"location": f"{url}?{urlencode(query)}" if query else url})

    def download(self, chunks: AsyncIterator[bytes], name: str, ending: str) -> AnyResponse:
        file = f"{name}-{self.engine.clock():%Y%m%d-%H%M%S}.{ending}"
        headers = _HEADERS | {"content-disposition": f'attachment; filename="{file}"'}
        media_type = "text/csv" if ending == "csv" else "application/jsonl"
        return Stream(chunks, media_type=media_type, headers=headers, status_code=200)

    def _respond(self, html: str, status: int, headers: dict[str, str]) -> AnyResponse:
        response = Response(
            html, status_code=status, media_type="text/html", headers=_HEADERS | headers
        )
        # A forged POST comes without the cookie, and must not replace the one the browser has.
        is_new_session = self.visitor is not None or self.request.method == "GET"
        if self.secret != self._sent_secret and is_new_session:
            self.set_cookie(response, _SESSION_COOKIE, self.secret)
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
