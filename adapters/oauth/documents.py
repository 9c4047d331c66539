"""Fetches a client's metadata document. A stranger's URL may reach only the internet."""

import re
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

import aiohttp
from aiohttp.abc import AbstractResolver

from countermand.application.access.clients import Document
from countermand.domain.access.oauth_errors import OAuthError, invalid_client
from countermand.domain.access.redirects import is_public_address

TIMEOUT_SECONDS = 3
MAX_BYTES = 5 * 1024


@dataclass(frozen=True)
class PublicDocuments:
    resolver: Callable[[], AbstractResolver] = aiohttp.ThreadedResolver
    may_reach: Callable[[IPv4Address | IPv6Address], bool] = is_public_address
    trust: ssl.SSLContext | bool = True

    async def fetch(self, url: str) -> Document:
        connector = aiohttp.TCPConnector(
            resolver=self.resolver(), socket_factory=self._guarded_socket, ssl=self.trust
        )
        try:
            async with (
                aiohttp.ClientSession(
                    connector=connector,
                    timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
                    headers={"Accept": "application/json", "Accept-Encoding": "identity"},
                    auto_decompress=False,
                ) as session,
                session.get(url, allow_redirects=False) as response,
            ):
                return await _read(response)
        except TimeoutError:
            raise _unavailable(f"it did not arrive within {TIMEOUT_SECONDS} seconds") from None
        except (aiohttp.ClientError, OSError, ValueError):
            # One message for every cause, so that it tells nothing about names inside our network.
            raise _unavailable("no public address answered for it over https") from None

    def _guarded_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        """Judges the very address about to be connected to, whatever a name resolved to before."""
        family, type_, protocol, _, (host, *_) = address
        if not self.may_reach(ip_address(host)):
            raise OSError("The address is not public.")
        return socket.socket(family, type_, protocol)


async def _read(response: aiohttp.ClientResponse) -> Document:
    if response.status != 200:
        raise _unavailable(f"its server answered {response.status}, and no redirect is followed")
    body = b""
    while chunk := await response.content.read(MAX_BYTES + 1):
        body += chunk
        if len(body) > MAX_BYTES:
            raise _unavailable("it is larger than 5 KiB")
    return Document(body, _max_age(",".join(response.headers.getall("Cache-Control", ())).lower()))


def _max_age(cache_control: str) -> int | None:
    if "no-store" in cache_control or "no-cache" in cache_control:
        return 0
    found = re.search(r'\bmax-age="?([0-9]{1,18})', cache_control)
    return int(found[1]) if found else None


def _unavailable(why: str) -> OAuthError:
    return invalid_client(f"The client's metadata document could not be read: {why}.")
