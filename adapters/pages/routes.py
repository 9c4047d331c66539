"""Every page, by method and path."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import NamedTuple

from litestar import Response, get, route
from litestar.handlers import HTTPRouteHandler
from litestar.types import Method

from countermand.adapters.pages import (
    account,
    activity,
    admin,
    apps,
    changes,
    consent,
    editing,
    erasing,
    evidence,
    importing,
    lists,
    records,
    resetting,
    rewinding,
    sign_on,
    sources,
)
from countermand.adapters.pages.visit import HOME, SignInNeeded, Visit
from countermand.adapters.web.forms import MAX_BODY_BYTES, AnyRequest
from countermand.adapters.web.replies import AnyResponse
from countermand.adapters.web.services import SIGN_ON_CALLBACK, Services
from countermand.domain.access.oauth_errors import OAuthError
from countermand.domain.refusals import Refusal

Page = Callable[[Visit], Awaitable[AnyResponse]]


class _Route(NamedTuple):
    path: str
    get: Page | None = None
    post: Page | None = None
    max_body_bytes: int = MAX_BODY_BYTES
    takes_file: bool = False


AUTHORIZE_PATH = "/oauth/authorize"
_SIGNING_IN = [
    _Route("/", account.home),
    _Route("/sign-in", account.sign_in_page, account.sign_in),
    _Route("/sign-out", post=account.sign_out),
    _Route("/sign-on", post=sign_on.begin),
    _Route(SIGN_ON_CALLBACK, sign_on.finish),
    _Route("/forgot-password", resetting.forgot_page, resetting.ask_for_link),
    _Route("/reset-password", resetting.reset_page, resetting.reset),
    _Route("/invitation", account.invitation_page, account.accept_invitation),
]
_CONSENT = [
    _Route(AUTHORIZE_PATH, consent.authorize),
    _Route("/oauth/error", consent.limited_page),
    _Route("/oauth/consent", consent.consent_page, consent.decide),
]
_RECORDS = [
    _Route("/records", lists.first_list),
    _Route("/lists/{kind:str}", lists.list_page),
    _Route("/records/{record:str}", records.record_page),
    _Route(editing.PATH, editing.edit_page, editing.save, editing.MAX_FORM_BYTES),
    _Route(editing.NEW_PATH, editing.new_page, editing.save_new, editing.MAX_FORM_BYTES),
    _Route(changes.ARCHIVE_PATH, post=changes.archive_or_restore),
    _Route(changes.PATH, changes.change_page, changes.undo),
    _Route(
        importing.PATH,
        importing.import_page,
        importing.read_upload,
        importing.MAX_FORM_BYTES,
        takes_file=True,
    ),
    _Route(importing.CHANGE_PATH, importing.change_page, importing.apply_or_undo),
]
_SETTINGS = [
    _Route("/settings/apps", apps.apps_page, apps.change_app),
    _Route(activity.PATH, activity.activity_page, activity.undo),
    _Route(activity.EXPORT_PATH, post=activity.export),
    _Route(rewinding.PATH, rewinding.rewind_page, rewinding.apply),
    _Route(rewinding.CHANGE_PATH, rewinding.change_page, rewinding.undo),
    _Route(evidence.PATH, evidence.evidence_page, evidence.download),
    _Route(sources.PATH, sources.sources_page, sources.change_source),
    _Route(admin.PATH, admin.admin_page, admin.administer),
    _Route(erasing.PATH, erasing.erase_page, erasing.preview_or_erase),
    _Route("/settings/password", account.password_page, account.change_password),
]
_STYLE = files(__package__).joinpath("templates/style.css").read_bytes()


def page_routes(services: Services) -> list[HTTPRouteHandler]:
    def handler(one: _Route, method: Method, page: Page) -> HTTPRouteHandler:
        @route(one.path, http_method=method, request_max_body_size=one.max_body_bytes)
        async def serve(request: AnyRequest) -> AnyResponse:
            return await _show(page, Visit(services, request), takes_file=one.takes_file)

        return serve

    @get("/style.css")
    async def style() -> AnyResponse:
        return Response(_STYLE, media_type="text/css", headers={"cache-control": "max-age=300"})

    routes = [*_SIGNING_IN, *_CONSENT, *_RECORDS, *_SETTINGS]
    return [
        style,
        *(handler(one, "GET", one.get) for one in routes if one.get),
        *(handler(one, "POST", one.post) for one in routes if one.post),
    ]


async def _show(page: Page, visit: Visit, *, takes_file: bool) -> AnyResponse:
    try:
        await visit.begin(takes_file=takes_file)
        return await page(visit)
    except SignInNeeded:
        is_page = visit.request.scope["path"] != "/sign-out"
        return visit.redirect("/sign-in", next=visit.address if is_page else HOME)
    except OAuthError as error:
        return visit.page("not_connected", status=400, error=error, back=None)
    except Refusal as refusal:
        return visit.page("refused", refusal=refusal)
