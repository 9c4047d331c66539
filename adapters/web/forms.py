"""Queries and small request bodies."""

from typing import Any
from urllib.parse import parse_qs

from litestar import Request
from litestar.exceptions import ClientException

from countermand.domain.access.authorization import Parameters
from countermand.domain.access.oauth_errors import invalid_request

MAX_BODY_BYTES = 64 * 1024
MAX_FIELDS = 500  # An edit form has one for each value held and each custom field defined.

AnyRequest = Request[Any, Any, Any]


def parameters(encoded: bytes) -> Parameters:
    try:
        return Parameters(parse_qs(encoded.decode(errors="replace"), max_num_fields=MAX_FIELDS))
    except ValueError:
        raise invalid_request(f"The request has more than {MAX_FIELDS} fields.") from None


async def body_of(request: AnyRequest) -> bytes:
    try:
        return await request.body()
    except ClientException:
        limit = request.route_handler.resolve_request_max_body_size()
        raise invalid_request(f"The body is larger than {limit:,} bytes.") from None


async def form_of(request: AnyRequest) -> Parameters:
    if request.content_type[0].lower() != "application/x-www-form-urlencoded":
        raise invalid_request("Send the body as application/x-www-form-urlencoded.")
    return parameters(await body_of(request))
