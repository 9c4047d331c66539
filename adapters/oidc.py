"""The operator's OpenID Connect provider, through Authlib.

Nothing is kept between sign-ins, so a changed key or endpoint holds at once, on every node.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError
from pydantic import BaseModel, TypeAdapter, ValidationError

from countermand.adapters.settings import Oidc, ProtectedUrl
from countermand.application.access.sign_on import Profile
from countermand.application.faults import report
from countermand.domain.access.users import Identity
from countermand.domain.inputs import EmailAddress, Line
from countermand.domain.refusals import Reason, Refusal

_SIGNATURES = ("RS", "PS", "ES", "Ed")
"""Not `none`, nor HMAC, whose key is no secret of the provider's alone."""
_BASIC = "client_secret_basic"
_EMAIL, _NAME = TypeAdapter[str](EmailAddress), TypeAdapter[str](Line)


class Flow(Protocol):
    """One attempt to sign in."""

    @property
    def state(self) -> str: ...

    @property
    def nonce(self) -> str: ...

    @property
    def verifier(self) -> str: ...


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: ProtectedUrl
    token_endpoint: ProtectedUrl
    jwks_uri: ProtectedUrl
    userinfo_endpoint: ProtectedUrl | None = None
    id_token_signing_alg_values_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = [_BASIC]

    @property
    def auth_method(self) -> str:
        offered = self.token_endpoint_auth_methods_supported
        return _BASIC if _BASIC in offered else "client_secret_post"


class _Client(AsyncOAuth2Mixin, AsyncOpenIDMixin, BaseApp):  # type: ignore[misc]
    client_cls = AsyncOAuth2Client


class Provider:
    def __init__(self, settings: Oidc, redirect_uri: str) -> None:
        self._settings = settings
        self._redirect_uri = redirect_uri
        self._trust = ssl.create_default_context(cafile=settings.ca_file)

    async def authorization_url(self, flow: Flow) -> str:
        async with self._client() as client:
            made = await client.create_authorization_url(
                self._redirect_uri, state=flow.state, nonce=flow.nonce, code_verifier=flow.verifier
            )
        return str(made["url"])

    async def profile(self, flow: Flow, code: str, issuer: str | None) -> Profile:
        """`issuer` is the callback's `iss`, if it had one."""
        settings = self._settings
        async with self._client() as client:
            if issuer not in (None, settings.issuer):  # RFC 9207 §2.4
                raise ValueError("The callback names another issuer.")
            token = await client.fetch_access_token(
                self._redirect_uri, code=code, code_verifier=flow.verifier
            )
            expected = {"iss": settings.issuer, "aud": settings.client_id, "nonce": flow.nonce}
            checks = {name: {"essential": True, "value": value} for name, value in expected.items()}
            claims = await client.parse_id_token(token, flow.nonce, claims_options=checks)
            subject = claims and claims["sub"]
            if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
                raise ValueError("There is no ID token with a subject.")
            is_whole = "email" in claims and settings.verified_claim in claims
            if not is_whole and client.server_metadata["userinfo_endpoint"]:
                claims = await client.userinfo(token=token)
                if claims.get("sub") != subject:  # OpenID Connect Core §5.3.2
                    raise ValueError("The user info is someone else's.")
        is_verified = claims.get(settings.verified_claim) in (True, "true")
        return Profile(
            Identity(settings.issuer, subject),
            _valid(_EMAIL, claims.get("email")) if is_verified else None,
            _valid(_NAME, claims.get("name")),
        )

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[_Client]:
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                yield self._client_for(await self._discover())
        except (TimeoutError, httpx2.HTTPError) as error:
            message = f"The sign-in provider could not be reached ({report('Sign-on', error)})."
            raise Refusal(Reason.UNAVAILABLE, message, "Try again later.") from None
        except (AuthlibBaseError, JoseError, ValueError, LookupError, TypeError) as error:
            message = f"The sign-in provider's answer was refused ({report('Sign-on', error)})."
            hint = "Try again. If it goes on, tell the operator of this server."
            raise Refusal(Reason.PERMISSION_DENIED, message, hint) from None

    async def _discover(self) -> _Metadata:
        issuer = self._settings.issuer
        async with httpx2.AsyncClient(verify=self._trust, timeout=None) as http:
            answer = await http.get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        metadata = _Metadata.model_validate_json(answer.raise_for_status().content)
        if metadata.issuer != issuer:  # OpenID Connect Discovery §4.3
            raise ValueError(f"COUNTERMAND_OIDC_ISSUER should be exactly {metadata.issuer!r}.")
        return metadata

    def _client_for(self, metadata: _Metadata) -> _Client:
        secret = self._settings.client_secret
        offered = metadata.id_token_signing_alg_values_supported
        return _Client(
            None,
            client_id=self._settings.client_id,
            client_secret=secret.get_secret_value() if secret else None,
            authorize_url=metadata.authorization_endpoint,
            access_token_url=metadata.token_endpoint,
            jwks_uri=metadata.jwks_uri,
            userinfo_endpoint=metadata.userinfo_endpoint,
            id_token_signing_alg_values_supported=[a for a in offered if a.startswith(_SIGNATURES)],
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "token_endpoint_auth_method": metadata.auth_method if secret else "none",
                "verify": self._trust,
                "timeout": None,
            },
        )


def _valid(shape: TypeAdapter[str], claim: object) -> str | None:
    try:
        return shape.validate_python(claim)
    except ValidationError:
        return None
