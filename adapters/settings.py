"""Settings, read once from COUNTERMAND_* in the environment."""

import re
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    PositiveInt,
    SecretStr,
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
    if url.scheme != "https" and url.host not in LOOPBACK_HOSTS:
        raise ValueError("should use https, since tokens and passwords are sent to it")
    return str(url).removesuffix(url.path)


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
    oauth: OAuthLimits = OAuthLimits()
    secret_keys: Listed[Annotated[SecretStr, AfterValidator(_secret_key)]] = ()
    """The one in use comes first. Without any, they are kept in the data folder."""
    database_url: SecretStr | None = None
    redis_url: Annotated[SecretStr, AfterValidator(_redis_url)] | None = None
    redis_timeout_seconds: float = Field(0.25, gt=0, le=60)
