"""The Litestar application of one connector."""

from http import HTTPStatus

from litestar import Litestar
from litestar.datastructures import CacheControlHeader
from litestar.exceptions import HTTPException

from countermand.adapters.mcp.endpoint import Endpoint
from countermand.adapters.oauth.endpoints import oauth_routes
from countermand.adapters.pages.routes import page_routes
from countermand.adapters.web.edge import Edge
from countermand.adapters.web.forms import MAX_BODY_BYTES, AnyRequest
from countermand.adapters.web.replies import AnyResponse, problem
from countermand.adapters.web.services import Services
from countermand.application.faults import report


def create_app(services: Services) -> Edge:
    app = Litestar(
        [*oauth_routes(services), *page_routes(services)],
        exception_handlers={Exception: _as_json},
        request_max_body_size=MAX_BODY_BYTES,
        cache_control=CacheControlHeader(no_store=True),  # Unless an answer says otherwise.
        openapi_config=None,
        logging_config=None,
    )
    return Edge(app, Endpoint(services.gateway, services.site, services.metrics), services)


def _as_json(request: AnyRequest, error: Exception) -> AnyResponse:
    """Clients probe paths such as /.well-known/openid-configuration, and expect JSON."""
    if not isinstance(error, HTTPException):
        description = f"Something went wrong in the server ({report('A request', error)})."
        return problem(500, "internal_server_error", description).as_response()
    status = HTTPStatus(error.status_code)
    headers = [(name.encode(), value.encode()) for name, value in (error.headers or {}).items()]
    return problem(status, status.name.lower(), f"{status.phrase}.", *headers).as_response()
