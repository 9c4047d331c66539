"""Requests to addresses that someone else chose, which may reach only the internet."""

import socket
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver
from multidict import CIMultiDictProxy
from yarl import URL

from countermand.domain.access.redirects import is_public_address

_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity"}
# One message for every cause, so that it tells nothing about names inside our network.
_NOT_PUBLIC = "no public address answered for it over https"


class NoAnswer(Exception):
    """Its message is a clause that says why, and never holds the address."""


class Reply(NamedTuple):
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    next_link: URL | None
    """From the Link header (RFC 8288)."""


@dataclass(frozen=True)
class Internet:
    resolver: Callable[[], AbstractResolver] = aiohttp.ThreadedResolver
    may_reach: Callable[[IPv4Address | IPv6Address], bool] = is_public_address
    trust: ssl.SSLContext | bool = True

    async def ask(
        self,
        url: str | URL,
        *,
        seconds: float,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Reply:
        """One GET, or with a body one POST. It follows no redirect and keeps no cookie."""
        try:
            if URL(url).scheme != "https":
                raise NoAnswer(_NOT_PUBLIC)
            connector = aiohttp.TCPConnector(
                resolver=self.resolver(), socket_factory=self._guarded_socket, ssl=self.trust
            )
            async with (
                aiohttp.ClientSession(
                    connector=connector,
                    timeout=aiohttp.ClientTimeout(total=seconds),
                    headers=_HEADERS,
                    auto_decompress=False,
                ) as session,
                session.request(
                    "GET" if body is None else "POST",
                    url,
                    headers=headers,
                    data=body,
                    allow_redirects=False,
                ) as response,
            ):
                return await _read(response, max_bytes)
        except TimeoutError:
            raise NoAnswer(f"it did not arrive within {seconds:g} seconds") from None
        except (aiohttp.ClientError, OSError, ValueError):
            raise NoAnswer(_NOT_PUBLIC) from None

    def _guarded_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        """Judges the very address about to be connected to, whatever a name resolved to before."""
        family, type_, protocol, _, (host, *_) = address
        if not self.may_reach(ip_address(host)):
            raise OSError("The address is not public.")
        return socket.socket(family, type_, protocol)


INTERNET = Internet()


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> Reply:
    """An error's body is cut short at the limit, since its status says more than its size."""
    body = bytearray()
    while len(body) <= max_bytes and (chunk := await response.content.read(max_bytes + 1)):
        body += chunk
    if len(body) > max_bytes and response.status == 200:
        raise NoAnswer(f"it is larger than {max_bytes // 1024:,} KiB")
    link = response.links.get("next")
    return Reply(response.status, response.headers, bytes(body), URL(link["url"]) if link else None)
