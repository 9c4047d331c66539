"""Passwords, hashed with Argon2id off the event loop."""

import asyncio
import secrets
from functools import cached_property

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from countermand.adapters.pool import BoundedPool
from countermand.domain.refusals import invalid

MIN_LENGTH = 10
MAX_LENGTH = 200
MAX_WAITING = 64
# Each hash takes 64 MiB, so this also bounds what a flood of sign-ins can take.
_WORKERS = BoundedPool(2, "countermand-password", MAX_WAITING)


def random_password() -> str:
    return secrets.token_urlsafe(15)


class Passwords:
    def __init__(self, hasher: PasswordHasher | None = None) -> None:
        self._hasher = hasher or PasswordHasher()

    async def hash(self, password: str) -> str:
        if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
            raise invalid("password", f"should have from {MIN_LENGTH} to {MAX_LENGTH} characters")
        return await asyncio.wrap_future(_WORKERS.submit(self._hasher.hash, _as_bytes(password)))

    async def matches(self, password_hash: str | None, password: str) -> bool:
        return await asyncio.wrap_future(_WORKERS.submit(self._matches, password_hash, password))

    def _matches(self, password_hash: str | None, password: str) -> bool:
        try:
            return self._hasher.verify(password_hash or self._decoy, _as_bytes(password))
        except VerificationError:
            return False

    @cached_property
    def _decoy(self) -> str:
        """Checked when there is no password, so that the time taken does not tell who has one."""
        return self._hasher.hash(random_password())


def _as_bytes(password: str) -> bytes:
    return password.encode(errors="surrogatepass")
