"""Where an authorization code may be sent, and what that says about who gets it."""

import re
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlencode, urlsplit

from pydantic import AnyUrl, ValidationError

MAX_URI_LENGTH = 2_048
LOOPBACK = "loopback"

_LOOPBACK_HOSTS = frozenset({"127.0.0.1", "::1", "localhost"})
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".")
_REVERSE_DNS = re.compile(r"[a-z][a-z0-9-]*(\.[a-z0-9-]+)+")
_URI_CHARACTERS = re.compile(r"[A-Za-z0-9\-._~:/?\[\]@!$&'()*+,;=%]+")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def redirect_problem(uri: str, app_schemes: Collection[str]) -> str | None:
    """Why the URI may not be registered, if it may not."""
    if problem := form_problem(uri):
        return problem
    parts = urlsplit(uri)
    if parts.scheme == "https":
        return None if is_public_host(parts.hostname or "") else "https needs a public host"
    if parts.scheme == "http":
        return None if is_loopback(uri) else "http is only for localhost, 127.0.0.1 and [::1]"
    if parts.scheme in app_schemes or _REVERSE_DNS.fullmatch(parts.scheme):  # RFC 8252 §7.1
        return None
    return "an app scheme should be in reverse-DNS form, such as com.example.app"


def form_problem(uri: str) -> str | None:
    """Only a canonical URI is read the same way by a browser as it is here."""
    if len(uri) > MAX_URI_LENGTH:
        return f"it is longer than {MAX_URI_LENGTH:,} characters"
    if "#" in uri:
        return "it has a fragment"
    try:
        canonical, parts = str(AnyUrl(uri)), urlsplit(uri)
    except (ValidationError, ValueError):
        return "it is not an absolute URI"
    if "@" in parts.netloc:
        return "it has a user name or a password"
    # The slash after a bare origin may be left out, as VS Code does.
    if not _URI_CHARACTERS.fullmatch(uri) or canonical not in (uri, f"{uri}/"):
        return "it is not written in canonical form"
    return None


def is_loopback(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme == "http" and parts.hostname in _LOOPBACK_HOSTS


def is_public_host(host: str) -> bool:
    try:
        return is_public_address(ip_address(host))
    except ValueError:
        return "." in host and not host.endswith(_LOCAL_NAMES)


def is_public_address(address: IPv4Address | IPv6Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address):
        embedded = IPv4Address(int(address) & 0xFFFF_FFFF) if address in _NAT64 else None
        if inner := embedded or address.ipv4_mapped or address.sixtofour:
            return is_public_address(inner)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address.packed[:3] != b"\xc0\0\0"


def is_registered(uri: str, registered: Collection[str]) -> bool:
    """An exact match, but for a loopback port, which is known only at sign-in (RFC 8252 §7.3)."""
    if uri in registered:
        return True
    if form_problem(uri) or not is_loopback(uri):
        return False
    return any(is_loopback(other) and _portless(other) == _portless(uri) for other in registered)


def destination(uri: str) -> str:
    """Who gets a code sent there: a host, an app scheme, or any program on a computer."""
    parts = urlsplit(uri)
    if is_loopback(uri):
        return LOOPBACK
    return parts.netloc if parts.scheme == "https" else f"{parts.scheme}:"


def with_query(uri: str, **parameters: str | None) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"{uri}{'&' if '?' in uri else '?'}{query}"


def _portless(uri: str) -> tuple[str | None, str, str]:
    parts = urlsplit(uri)
    return parts.hostname, parts.path or "/", parts.query
