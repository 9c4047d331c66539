"""Fetches a client's metadata document."""

import re
from dataclasses import dataclass

from countermand.adapters.internet import INTERNET, Internet, NoAnswer
from countermand.application.access.clients import Document
from countermand.domain.access.oauth_errors import OAuthError, invalid_client

TIMEOUT_SECONDS = 3
MAX_BYTES = 5 * 1024


@dataclass(frozen=True)
class PublicDocuments:
    internet: Internet = INTERNET

    async def fetch(self, url: str) -> Document:
        try:
            reply = await self.internet.ask(url, seconds=TIMEOUT_SECONDS, max_bytes=MAX_BYTES)
        except NoAnswer as why:
            raise _unavailable(str(why)) from None
        if reply.status != 200:
            raise _unavailable(f"its server answered {reply.status}, and no redirect is followed")
        cache_control = ",".join(reply.headers.getall("Cache-Control", ()))
        return Document(reply.body, _max_age(cache_control.lower()))


def _max_age(cache_control: str) -> int | None:
    if "no-store" in cache_control or "no-cache" in cache_control:
        return 0
    found = re.search(r'\bmax-age="?([0-9]{1,18})', cache_control)
    return int(found[1]) if found else None


def _unavailable(why: str) -> OAuthError:
    return invalid_client(f"The client's metadata document could not be read: {why}.")
