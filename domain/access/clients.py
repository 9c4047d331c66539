"""OAuth clients. All are public: one registers here, or hosts a document that describes it."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from countermand.domain.access import redirects
from countermand.domain.access.connections import App
from countermand.domain.access.oauth_errors import OAuthError, invalid_client
from countermand.domain.events import Event, Recorded

UNUSED_LIFETIME = timedelta(days=30)
MAX_REDIRECT_URIS = 10
MAX_NAME_LENGTH = 100
GRANT_TYPES = ("authorization_code", "refresh_token")

CLAUDE = App("claude", "Claude", verified=True)
CHATGPT = App("chatgpt", "ChatGPT", verified=True)
_BRAND_AT = {
    "claude.ai": CLAUDE,
    "claude.com": CLAUDE,
    "chatgpt.com": CHATGPT,
    "chat.openai.com": CHATGPT,
}


class ClientRegistered(Event, frozen=True):
    topic = "client.registered/1"
    name: str
    redirect_uris: tuple[str, ...]


class ClientFirstUsed(Event, frozen=True):
    topic = "client.first_used/1"


class ClientRemoved(Event, frozen=True):
    topic = "client.removed/1"


ClientEvent = ClientRegistered | ClientFirstUsed | ClientRemoved


class Client(Struct, frozen=True):
    id: str
    name: str
    redirect_uris: tuple[str, ...]
    lapses_at: datetime | None = None
    """Set while a registration has never been used to connect."""

    @property
    def brand(self) -> App | None:
        """The brand that every redirect URI belongs to, if there is one."""
        brands = {_brand_at(uri) for uri in self.redirect_uris}
        return brands.pop() if len(brands) == 1 else None

    def as_app(self, redirect_uri: str) -> App:
        """Judged by where the code goes. What a client calls itself earns nothing."""
        brand = self.brand or _brand_at(self.id)
        if brand and not redirects.is_loopback(redirect_uri):
            return brand
        goes_to = redirects.destination(redirect_uri)
        return App(goes_to, f"{self.name} ({goes_to})")


def client_stream(client_id: str) -> str:
    return f"client:{client_id}"


def evolve(client: Client | None, recorded: Recorded) -> Client | None:
    match recorded.event:
        case ClientRegistered(name, redirect_uris):
            client_id = recorded.stream.partition(":")[2]
            return Client(client_id, name, redirect_uris, recorded.at + UNUSED_LIFETIME)
        case ClientFirstUsed() if client:
            return replace(client, lapses_at=None)
        case ClientRemoved():
            return None
    return client


def evolve_unused(client: Client | None, recorded: Recorded) -> Client | None:
    """Only a registration that has yet to be used has a state."""
    return evolve(client, recorded) if isinstance(recorded.event, ClientRegistered) else None


def has_lapsed(client: Client, now: datetime) -> bool:
    return client.lapses_at is not None and now >= client.lapses_at


def registered(client: Client | None, now: datetime) -> Client:
    if client is None or has_lapsed(client, now):
        raise invalid_client("This client is not registered. Register again.")
    return client


class Metadata(Struct, frozen=True):
    """What a client says of itself (RFC 7591 §2). Whatever else it says is ignored."""

    redirect_uris: tuple[str, ...] = ()
    client_name: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None
    grant_types: tuple[str, ...] | None = None
    response_types: tuple[str, ...] | None = None
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] | None = None
    client_id: str | None = None
    client_secret: str | None = None
    client_secret_expires_at: int | None = None

    @property
    def name(self) -> str:
        """Without the invisible characters that could make it read as another."""
        visible = "".join(c for c in self.client_name or "" if c.isprintable() or c.isspace())
        return " ".join(visible.split()) or "Unnamed app"

    @property
    def grants(self) -> list[str]:
        return [grant for grant in GRANT_TYPES if grant in (self.grant_types or GRANT_TYPES)]


def read_metadata(body: bytes, app_schemes: Collection[str]) -> Metadata:
    try:
        metadata = msgspec.json.decode(body, type=Metadata)
    except msgspec.ValidationError as error:
        raise _bad_metadata(f"The metadata is not valid: {error}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _bad_metadata("The metadata is not valid JSON.") from None
    if not 1 <= len(metadata.redirect_uris) <= MAX_REDIRECT_URIS:
        description = f"Give from 1 to {MAX_REDIRECT_URIS} redirect_uris."
        raise OAuthError("invalid_redirect_uri", description)
    for number, uri in enumerate(metadata.redirect_uris, start=1):
        if problem := redirects.redirect_problem(uri, app_schemes):
            raise OAuthError(
                "invalid_redirect_uri", f"Redirect URI {number} is refused: {problem}."
            )
    if GRANT_TYPES[0] not in metadata.grants or "code" not in (metadata.response_types or ["code"]):
        raise _bad_metadata("Only the authorization code flow is supported.")
    return metadata


def is_document_url(client_id: str) -> bool:
    return client_id.startswith("https://")


def check_document_url(url: str) -> None:
    problem = redirects.redirect_problem(url, app_schemes=())
    if problem or urlsplit(url).path in ("", "/"):
        raise invalid_client(f"The client_id URL is refused: {problem or 'it has no path'}.")


def client_described_by(url: str, document: bytes, app_schemes: Collection[str]) -> Client:
    try:
        metadata = read_metadata(document, app_schemes)
    except OAuthError as error:
        raise invalid_client(f"The client's metadata document is refused. {error}") from None
    if metadata.client_id != url:
        raise invalid_client("The metadata document's client_id is not the URL it is served from.")
    if not metadata.client_name:
        raise invalid_client("The metadata document has no client_name.")
    if metadata.client_secret is not None or metadata.client_secret_expires_at is not None:
        raise invalid_client("The metadata document declares a secret.")
    methods = (
        metadata.token_endpoint_auth_method or "none",
        *(metadata.token_endpoint_auth_methods_supported or ()),
    )
    if "none" not in methods:
        raise invalid_client("The client must be able to work as a public client, with no secret.")
    return Client(url, metadata.name, metadata.redirect_uris)


def _brand_at(uri: str) -> App | None:
    parts = urlsplit(uri)
    return _BRAND_AT.get(parts.netloc) if parts.scheme == "https" else None


def _bad_metadata(description: str) -> OAuthError:
    return OAuthError("invalid_client_metadata", description)
