"""An authorization request (RFC 6749 §4.1.1), checked in the order that decides where errors go."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from urllib.parse import urlsplit

from msgspec import Struct
from pydantic import AnyUrl, ValidationError

from countermand.domain.access import redirects
from countermand.domain.access.clients import Client
from countermand.domain.access.codes import CHALLENGE
from countermand.domain.access.connections import App
from countermand.domain.access.oauth_errors import OAuthError, invalid_request

CONSENT_LIFETIME = timedelta(minutes=10)
_STATE = re.compile(r"[\x20-\x7e]{1,2048}")


class Parameters:
    """A query or a form. An empty value counts as none (RFC 6749 §3.1)."""

    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        self._values = values

    def all(self, name: str) -> list[str]:
        return [value for value in self._values.get(name, ()) if value]

    def get(self, name: str) -> str | None:
        values = self.all(name)
        if len(values) > 1:
            raise invalid_request(f"{name} is given more than once.")
        return values[0] if values else None

    def require(self, name: str) -> str:
        if value := self.get(name):
            return value
        raise invalid_request(f"{name} is required.")


class Callback(Struct, frozen=True):
    """A client and a redirect URI that have both passed, so an answer may be sent there."""

    client: Client
    redirect_uri: str
    state: str | None

    @property
    def app(self) -> App:
        return self.client.as_app(self.redirect_uri)

    @property
    def takes_errors_unasked(self) -> bool:
        """Anyone else could register a site, and have visitors bounced to it (RFC 9700 §4.11.2)."""
        return self.app.verified or redirects.is_loopback(self.redirect_uri)

    def url(self, issuer: str, **answer: str) -> str:
        return redirects.with_query(self.redirect_uri, **answer, state=self.state, iss=issuer)


class AuthorizationRequest(Struct, frozen=True):
    callback: Callback
    code_challenge: str
    asks_to_write: bool
    offline: bool


def callback_of(client: Client, query: Parameters) -> Callback:
    only = client.redirect_uris[0] if len(client.redirect_uris) == 1 else None
    redirect_uri = query.get("redirect_uri") or only
    if redirect_uri is None:
        raise invalid_request("redirect_uri is required.")
    if not redirects.is_registered(redirect_uri, client.redirect_uris):
        raise invalid_request("redirect_uri is not one that this client registered.")
    state = next(filter(_STATE.fullmatch, query.all("state")), None)
    return Callback(client, redirect_uri, state)


def request_of(
    callback: Callback, query: Parameters, scopes: tuple[str, str, str], resource: str
) -> AuthorizationRequest:
    if query.require("response_type") != "code":
        raise OAuthError("unsupported_response_type", "response_type must be code.")
    if query.get("state") != callback.state:
        raise invalid_request("state must be at most 2,048 printable ASCII characters.")
    challenge = query.require("code_challenge")
    if query.get("code_challenge_method") != "S256":  # Left out, it means plain (RFC 7636 §4.3).
        raise invalid_request("code_challenge_method must be S256.")
    if not CHALLENGE.fullmatch(challenge):
        raise invalid_request("code_challenge must be 43 characters of base64url.")
    check_resource(query, resource)
    read, write, offline = scopes
    asked = set((query.get("scope") or "").split())
    # Clients send scopes meant for other servers, or none. Those are offered everything.
    if not asked & {read, write}:
        asked = set(scopes)
    return AuthorizationRequest(callback, challenge, write in asked, offline in asked)


def check_resource(parameters: Parameters, resource: str) -> None:
    """Left out, it is this connector (RFC 8707 §2)."""
    if any(_normalised(given) != resource for given in parameters.all("resource")):
        raise OAuthError("invalid_target", f"resource must be {resource}.")


def _normalised(resource: str) -> str | None:
    try:
        parts = urlsplit(str(AnyUrl(resource)))
    except (ValidationError, ValueError):
        return None
    return None if parts.fragment else f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
