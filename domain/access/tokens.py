"""Tokens' streams. Each is named after its token's hash, which is all that is stored."""

import hashlib
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.events import Event, Recorded

ACCESS_TOKEN_LIFETIME = timedelta(hours=1)
REFRESH_TOKEN_LIFETIME = timedelta(days=30)


class AccessTokenIssued(Event, frozen=True):
    topic = "access_token.issued/1"
    connection: str
    may_write: bool
    expires_at: datetime


class AccessTokenRevoked(Event, frozen=True):
    topic = "access_token.revoked/1"
    connection: str


class RefreshTokenIssued(Event, frozen=True):
    topic = "refresh_token.issued/1"
    connection: str
    client_id: str
    may_write: bool
    expires_at: datetime


class RefreshTokenRotated(Event, frozen=True):
    topic = "refresh_token.rotated/1"
    connection: str
    successor: str
    """The stream of the refresh token issued in its place."""


TokenEvent = AccessTokenIssued | AccessTokenRevoked | RefreshTokenIssued | RefreshTokenRotated


class RefreshToken(Struct, frozen=True):
    issued: RefreshTokenIssued
    first_rotated_at: datetime | None = None
    successors: tuple[str, ...] = ()


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def access_token_stream(token: str) -> str:
    return f"access_token:{hash_of(token)}"


def refresh_token_stream(token: str) -> str:
    return f"refresh_token:{hash_of(token)}"


def evolve_access(token: AccessTokenIssued | None, recorded: Recorded) -> AccessTokenIssued | None:
    return recorded.event if isinstance(recorded.event, AccessTokenIssued) else None


def evolve_refresh(token: RefreshToken | None, recorded: Recorded) -> RefreshToken | None:
    match recorded.event:
        case RefreshTokenIssued() as issued:
            return RefreshToken(issued)
        case RefreshTokenRotated(successor=successor) if token:
            first = token.first_rotated_at or recorded.at
            return replace(token, first_rotated_at=first, successors=(*token.successors, successor))
    return token


def is_replay(
    token: RefreshToken, client_id: str, is_successor_used: bool, now: datetime, grace: timedelta
) -> bool:
    """Whether presenting the token looks like theft, and not like a retry after a lost answer."""
    if token.first_rotated_at is None:
        return False
    is_late = now > token.first_rotated_at + grace
    return is_late or is_successor_used or client_id != token.issued.client_id
