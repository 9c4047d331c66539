"""An authorization code's stream: a person's consent, redeemed at most once."""

import base64
import hashlib
import hmac
import re
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.access.connections import Approval
from countermand.domain.access.oauth_errors import invalid_grant
from countermand.domain.access.tokens import hash_of
from countermand.domain.events import Event, Recorded

CODE_LIFETIME = timedelta(seconds=60)
CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_VERIFIER = re.compile(r"[A-Za-z0-9._~-]{43,128}")  # RFC 7636 §4.1


class ConsentGiven(Event, frozen=True):
    topic = "consent.given/1"
    approval: Approval
    client_id: str
    redirect_uri: str
    code_challenge: str
    offline: bool
    password_number: int
    """A code does not outlive the password that its person signed in with."""


class CodeRedeemed(Event, frozen=True):
    topic = "consent.redeemed/1"
    connection: str


CodeEvent = ConsentGiven | CodeRedeemed


class Code(Struct, frozen=True):
    given: ConsentGiven
    connector: str | None
    expires_at: datetime
    connection: str | None = None
    """What redeeming it opened."""


def code_stream(code: str) -> str:
    return f"code:{hash_of(code)}"


def evolve(code: Code | None, recorded: Recorded) -> Code | None:
    match recorded.event:
        case ConsentGiven() as given:
            return Code(given, recorded.actor.connector, recorded.at + CODE_LIFETIME)
        case CodeRedeemed(connection) if code:
            return replace(code, connection=connection)
    return code


def check_redemption(
    code: Code, client_id: str, redirect_uri: str | None, verifier: str, now: datetime
) -> None:
    given = code.given
    if now >= code.expires_at:
        raise invalid_grant("The code has expired.")
    if client_id != given.client_id:  # RFC 6749 §4.1.3
        raise invalid_grant("The code was issued to another client.")
    # OAuth 2.1 lets a client leave the URI out here, since PKCE already binds the code.
    if redirect_uri not in (None, given.redirect_uri):
        raise invalid_grant("redirect_uri is not the one that the code was sent to.")
    if not _VERIFIER.fullmatch(verifier) or not hmac.compare_digest(
        _s256(verifier), given.code_challenge
    ):
        raise invalid_grant("code_verifier does not match the code_challenge.")  # RFC 7636 §4.6


def _s256(verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
