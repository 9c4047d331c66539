"""Whom a per-address limit is counted against."""

from collections.abc import Mapping
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any


def address_of(scope: Mapping[str, Any]) -> str:
    """The peer, or whom a trusted proxy forwards for. An IPv6 host has a whole /64 to pick from."""
    return _block(_peer(scope), 32, 64)


def network_of(scope: Mapping[str, Any]) -> str:
    return _block(_peer(scope), 24, 48)


def _peer(scope: Mapping[str, Any]) -> str:
    return str(scope["client"][0]) if scope["client"] else ""


@lru_cache(maxsize=4_096)
def _block(peer: str, ipv4_bits: int, ipv6_bits: int) -> str:
    try:
        address = ip_address(peer)
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or IPv6Address(address.packed)
    return str(
        ip_network((address, ipv4_bits if address.version == 4 else ipv6_bits), strict=False)
    )
