"""An access token's stream. It is named after the token's hash, which is all that is stored."""

import hashlib
from datetime import datetime

from countermand.domain.events import Event


class AccessTokenIssued(Event, frozen=True):
    topic = "access_token.issued/1"
    connection: str
    may_write: bool
    expires_at: datetime


TokenEvent = AccessTokenIssued


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def access_token_stream(token: str) -> str:
    return f"access_token:{hash_of(token)}"
