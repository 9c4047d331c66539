"""Settings, read once from COUNTERMAND_* in the environment."""

import re
from email.utils import parseaddr
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    BeforeValidator,
    Field,
    FilePath,
    IPvAnyNetwork,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

T = TypeVar("T")
LOOPBACK_HOSTS = frozenset({"127.0.0.1", "localhost", "[::1]", "::1"})
SECRET_KEY = re.compile(r"[0-9a-fA-F]{64}")


def _split(given: object) -> object:
    return given.replace(",", " ").split() if isinstance(given, str) else given


def _origin(text: str) -> str:
    url = AnyHttpUrl(text)
    if url.path not in ("/", "/mcp") or url.query or url.fragment or url.username:
        raise ValueError("should be a scheme and a host, such as https://crm.example.com")
    return _protected(str(url).removesuffix(url.path))


def _redis_url(url: SecretStr) -> SecretStr:
    from redis.asyncio.connection import parse_url  # Slow to import, and few commands need it.

    try:
        parse_url(url.get_secret_value())
    except ValueError:
        # The library's own message may quote the password.
        raise ValueError("should be like redis://:PASSWORD@HOST:6379/0") from None
    return url


def _secret_key(key: SecretStr) -> SecretStr:
    if not SECRET_KEY.fullmatch(key.get_secret_value()):
        raise ValueError("should be 64 hexadecimal digits, as from `openssl rand -hex 32`")
    return key


def _sender(text: str) -> str:
    name, _, domain = (address := parseaddr(text)[1]).partition("@")
    if not (name and domain and address.isascii() and text.isprintable()):
        raise ValueError("should be like no-reply@example.com, or Acme <no-reply@example.com>")
    return text


def _protected(text: str) -> str:
    url = AnyHttpUrl(text)
    if url.scheme != "https" and url.host not in LOOPBACK_HOSTS:
        raise ValueError("should use https, since tokens and passwords are sent to it")
    return text


ProtectedUrl = Annotated[str, AfterValidator(_protected)]
Origin = Annotated[str, AfterValidator(_origin)]
Listed = Annotated[tuple[T, ...], NoDecode, BeforeValidator(_split)]


class OAuthLimits(BaseModel, frozen=True, extra="forbid"):
    """Each is set as COUNTERMAND_OAUTH_<NAME>."""

    token_per_client: PositiveInt = 60
    token_per_address: PositiveInt = 300
    authorize_per_address: PositiveInt = 60
    revoke_per_address: PositiveInt = 300
    register_per_address: PositiveInt = 10
    register_in_total: PositiveInt = 200
    register_per_brand: PositiveInt = 600


class Smtp(BaseModel, frozen=True, extra="forbid"):
    """Each is set as COUNTERMAND_SMTP_<NAME>."""

    host: str = Field(pattern=r"^[\w.:-]+$")
    sender: Annotated[str, AfterValidator(_sender)]
    security: Literal["starttls", "tls", "none"] = "starttls"
    port: int | None = Field(None, ge=1, le=65_535)
    username: str | None = None
    password: SecretStr | None = None
    ca_file: FilePath | None = None
    timeout_seconds: float = Field(30, gt=0, le=120)

    @property
    def port_in_use(self) -> int:
        return self.port or {"starttls": 587, "tls": 465, "none": 25}[self.security]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("needs both _USERNAME and _PASSWORD, or neither")
        if self.password and self.security == "none" and self.host not in LOOPBACK_HOSTS:
            raise ValueError("would send its password unencrypted; set _SECURITY")
        return self


class Oidc(BaseModel, frozen=True, extra="forbid"):
    """Each is set as COUNTERMAND_OIDC_<NAME>."""

    issuer: ProtectedUrl
    client_id: str
    client_secret: SecretStr | None = None
    label: str = "single sign-on"
    """As in "Continue with …"."""
    verified_claim: str = "email_verified"
    ca_file: FilePath | None = None
    timeout_seconds: float = Field(10, gt=0, le=60)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="COUNTERMAND_",
        env_nested_delimiter="_",
        env_nested_max_split=1,
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    data: Path = Path("countermand-data")
    host: str = "127.0.0.1"
    port: int = Field(8400, ge=0, le=65_000)
    workers: int = Field(1, ge=1, le=256)
    max_requests: PositiveInt = 1_000
    """In flight in one worker."""
    drain_seconds: int = Field(0, ge=0, le=600)
    """How long a stopping node goes on serving while it says that it is not ready."""
    monitor_host: str = "127.0.0.1"
    monitor_port: int | None = Field(None, ge=0, le=65_535)
    url: dict[str, Origin] = {}
    """Each connector's public address, as COUNTERMAND_URL_SIGNAL."""
    brand: str = "Countermand"
    allowed_origins: Listed[Origin] | None = None
    trusted_proxies: Listed[IPvAnyNetwork] = ()
    """Whose X-Forwarded-For is believed."""
    app_schemes: Listed[str] = ("cursor", "vscode", "vscode-insiders")
    """Redirect schemes that are accepted although they are not reverse-DNS."""
    refresh_grace_seconds: int = Field(30, ge=0, le=86_400)
    limit_scale: float = Field(1, gt=0, allow_inf_nan=False)
    """Multiplies every rate limit and pause threshold."""
    read_retention_days: int = Field(90, ge=1, le=36_500)
    """How long the audit trail keeps reads and refusals."""
    oauth: OAuthLimits = OAuthLimits()
    secret_keys: Listed[Annotated[SecretStr, AfterValidator(_secret_key)]] = ()
    """The one in use comes first. Without any, they are kept in the data folder."""
    smtp: Smtp | None = None
    oidc: Oidc | None = None
    checkpoint_seconds: float = Field(10, ge=0.01, le=86_400)
    """How often a server signs the log, if it has grown."""
    database_url: SecretStr | None = None
    redis_url: Annotated[SecretStr, AfterValidator(_redis_url)] | None = None
    redis_timeout_seconds: float = Field(0.25, gt=0, le=60)
