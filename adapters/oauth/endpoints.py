"""The OAuth endpoints that programs call: discovery, registration, tokens and revocation."""

from collections.abc import Awaitable, Callable

from litestar import route
from litestar.handlers import HTTPRouteHandler
from litestar.types import Method

from countermand.adapters.oauth.limits import Limited, OAuthLimits
from countermand.adapters.web.forms import AnyRequest, body_of, form_of
from countermand.adapters.web.replies import AnyResponse, Reply, problem, too_many, try_later
from countermand.adapters.web.services import Services
from countermand.domain.access.authorization import check_resource
from countermand.domain.access.clients import GRANT_TYPES, Client, read_metadata
from countermand.domain.access.oauth_errors import OAuthError, invalid_client
from countermand.domain.refusals import Refusal

Handler = Callable[[Services, AnyRequest], Awaitable[Reply]]
_FIVE_MINUTES = b"public, max-age=300"


async def protected_resource(services: Services, request: AnyRequest) -> Reply:
    """RFC 9728."""
    site = services.site
    document = {
        "resource": site.mcp_url,
        "authorization_servers": [site.origin],
        "scopes_supported": site.connector.scopes,
        "bearer_methods_supported": ["header"],
        "resource_name": site.title,
    }
    return Reply(200, document, [(b"vary", b"Origin")], _FIVE_MINUTES)


async def authorization_server(services: Services, request: AnyRequest) -> Reply:
    """RFC 8414."""
    issuer = services.site.origin
    document = {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/oauth/authorize",
        "token_endpoint": f"{issuer}/oauth/token",
        "registration_endpoint": f"{issuer}/oauth/register",
        "revocation_endpoint": f"{issuer}/oauth/revoke",
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "code_challenge_methods_supported": ["S256"],
        "scopes_supported": services.site.connector.scopes,
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }
    return Reply(200, document, [(b"vary", b"Origin")], _FIVE_MINUTES)


async def register(services: Services, request: AnyRequest) -> Reply:
    """RFC 7591. A client that asked for a secret is told that it is public, and follows that."""
    metadata = read_metadata(await body_of(request), services.system.settings.app_schemes)
    await OAuthLimits(services, request).register(Client("", "", metadata.redirect_uris).brand)
    registration = {
        "client_id": await services.clients.register(metadata),
        "client_id_issued_at": int(services.engine.clock().timestamp()),
        "client_name": metadata.name,
        "redirect_uris": metadata.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": metadata.grants,
        "response_types": ["code"],
    }
    return Reply(201, registration)


async def token(services: Services, request: AnyRequest) -> Reply:
    """RFC 6749 §4.1.3 and §6."""
    form = await form_of(request)
    client_id = form.get("client_id")
    await OAuthLimits(services, request).token(client_id or "")
    grant_type = form.require("grant_type")
    if grant_type not in GRANT_TYPES:
        raise OAuthError("unsupported_grant_type", f"Use {' or '.join(GRANT_TYPES)}.")
    if client_id is None:
        raise invalid_client("Send client_id in the body. Clients here are public.")
    check_resource(form, services.site.mcp_url)
    if grant_type == "refresh_token":
        tokens = await services.grants.refresh(client_id, form.require("refresh_token"))
    else:
        code, redirect_uri = form.require("code"), form.get("redirect_uri")
        tokens = await services.grants.redeem(
            client_id, code, redirect_uri, form.require("code_verifier")
        )
    return Reply(200, tokens, [(b"pragma", b"no-cache")])


async def revoke(services: Services, request: AnyRequest) -> Reply:
    """RFC 7009."""
    await OAuthLimits(services, request).revoke()
    await services.grants.revoke((await form_of(request)).require("token"))
    return Reply(200, {})


_RESOURCE = "/.well-known/oauth-protected-resource"
_SERVER = "/.well-known/oauth-authorization-server"
ROUTES: list[tuple[Method, list[str], Handler]] = [
    ("GET", [_RESOURCE, f"{_RESOURCE}/mcp"], protected_resource),
    ("GET", [_SERVER, f"{_SERVER}/mcp"], authorization_server),
    ("POST", ["/oauth/register"], register),
    ("POST", ["/oauth/token"], token),
    ("POST", ["/oauth/revoke"], revoke),
]


def oauth_routes(services: Services) -> list[HTTPRouteHandler]:
    def serving(handler: Handler) -> Callable[[AnyRequest], Awaitable[AnyResponse]]:
        async def serve(request: AnyRequest) -> AnyResponse:
            return (await _reply(handler, services, request)).as_response()

        return serve

    return [route(paths, http_method=method)(serving(handler)) for method, paths, handler in ROUTES]


async def _reply(handler: Handler, services: Services, request: AnyRequest) -> Reply:
    try:
        return await handler(services, request)
    except OAuthError as error:
        return problem(
            401 if error.code == "invalid_client" else 400, error.code, error.description
        )
    except Limited as limited:
        return too_many(limited.exceeded)
    except Refusal as refusal:
        return try_later(refusal)
