"""Every page, by method and path."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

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

AUTHORIZE_PATH = "/oauth/authorize"
_PAGES: list[tuple[Method, str, Page]] = [
    ("GET", "/", account.home),
    ("GET", "/sign-in", account.sign_in_page),
    ("POST", "/sign-in", account.sign_in),
    ("POST", "/sign-out", account.sign_out),
    ("POST", "/sign-on", sign_on.begin),
    ("GET", SIGN_ON_CALLBACK, sign_on.finish),
    ("GET", "/forgot-password", resetting.forgot_page),
    ("POST", "/forgot-password", resetting.ask_for_link),
    ("GET", "/reset-password", resetting.reset_page),
    ("POST", "/reset-password", resetting.reset),
    ("GET", "/invitation", account.invitation_page),
    ("POST", "/invitation", account.accept_invitation),
    ("GET", AUTHORIZE_PATH, consent.authorize),
    ("GET", "/oauth/error", consent.limited_page),
    ("GET", "/oauth/consent", consent.consent_page),
    ("POST", "/oauth/consent", consent.decide),
    ("GET", "/records", lists.first_list),
    ("GET", "/lists/{kind:str}", lists.list_page),
    ("GET", "/records/{record:str}", records.record_page),
    ("GET", editing.PATH, editing.edit_page),
    ("POST", editing.PATH, editing.save),
    ("GET", editing.NEW_PATH, editing.new_page),
    ("POST", editing.NEW_PATH, editing.save_new),
    ("POST", changes.ARCHIVE_PATH, changes.archive_or_restore),
    ("GET", changes.PATH, changes.change_page),
    ("POST", changes.PATH, changes.undo),
    ("GET", importing.PATH, importing.import_page),
    ("POST", importing.PATH, importing.read_upload),
    ("GET", importing.CHANGE_PATH, importing.change_page),
    ("POST", importing.CHANGE_PATH, importing.apply_or_undo),
    ("GET", "/settings/apps", apps.apps_page),
    ("POST", "/settings/apps", apps.change_app),
    ("GET", activity.PATH, activity.activity_page),
    ("POST", activity.PATH, activity.undo),
    ("POST", activity.EXPORT_PATH, activity.export),
    ("GET", rewinding.PATH, rewinding.rewind_page),
    ("POST", rewinding.PATH, rewinding.apply),
    ("GET", rewinding.CHANGE_PATH, rewinding.change_page),
    ("POST", rewinding.CHANGE_PATH, rewinding.undo),
    ("GET", evidence.PATH, evidence.evidence_page),
    ("POST", evidence.PATH, evidence.download),
    ("GET", "/settings/password", account.password_page),
    ("POST", "/settings/password", account.change_password),
    ("GET", sources.PATH, sources.sources_page),
    ("POST", sources.PATH, sources.change_source),
    ("GET", "/settings/admin", admin.admin_page),
    ("POST", "/settings/admin", admin.administer),
    ("GET", erasing.PATH, erasing.erase_page),
    ("POST", erasing.PATH, erasing.preview_or_erase),
]
_BODY_LIMITS = {
    importing.PATH: importing.MAX_FORM_BYTES,
    editing.PATH: editing.MAX_FORM_BYTES,
    editing.NEW_PATH: editing.MAX_FORM_BYTES,
}
_STYLE = files(__package__).joinpath("templates/style.css").read_bytes()


def page_routes(services: Services) -> list[HTTPRouteHandler]:
    def serving(page: Page) -> Callable[[AnyRequest], Awaitable[AnyResponse]]:
        async def serve(request: AnyRequest) -> AnyResponse:
            return await _show(page, Visit(services, request))

        return serve

    @get("/style.css")
    async def style() -> AnyResponse:
        return Response(_STYLE, media_type="text/css", headers={"cache-control": "max-age=300"})

    return [
        style,
        *(
            route(
                path,
                http_method=method,
                request_max_body_size=_BODY_LIMITS.get(path, MAX_BODY_BYTES),
            )(serving(page))
            for method, path, page in _PAGES
        ),
    ]


async def _show(page: Page, visit: Visit) -> AnyResponse:
    try:
        await visit.begin(takes_file=page is importing.read_upload)
        return await page(visit)
    except SignInNeeded:
        is_page = visit.request.scope["path"] != "/sign-out"
        return visit.redirect("/sign-in", next=visit.address if is_page else HOME)
    except OAuthError as error:
        return visit.page("not_connected", status=400, error=error, back=None)
    except Refusal as refusal:
        return visit.page("refused", refusal=refusal)
