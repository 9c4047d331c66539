"""The pages of a JSON source. Nothing that the source says is ever quoted: it may echo a secret."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from jsonpointer import resolve_pointer
from yarl import URL

from countermand.adapters.internet import Internet, NoAnswer, Reply
from countermand.domain.decoding import decode
from countermand.domain.refusals import Refusal
from countermand.domain.sources.accounts import ServiceDown, reconnect_needed
from countermand.domain.sources.setups import PLACEHOLDER, JsonSetup

TIMEOUT_SECONDS = 10
MAX_BYTES = 2 * 1024 * 1024
MAX_REDIRECTS = 3
_REDIRECTS = (301, 302, 303, 307, 308)


class Page(NamedTuple):
    document: Any
    is_last: bool


class Pages:
    """One walk through a source. Once it leaves the source's origin, the secret stays behind."""

    def __init__(self, internet: Internet, setup: JsonSetup, terms: Mapping[str, str]) -> None:
        self._internet = internet
        self._setup = setup
        filled = PLACEHOLDER.sub(lambda name: quote(terms.get(name[1], ""), safe=""), setup.url)
        self._first = URL(filled, encoded=True)
        self._headers = {setup.header: setup.secret} if setup.secret else {}

    async def up_to(self, count: int) -> AsyncIterator[Page]:
        url, seen = self._first, set()
        for _ in range(count):
            seen.add(url)
            url, reply = await self._get(url)
            document = await asyncio.to_thread(self._decoded, reply.body)
            link = at(document, self._setup.next) if self._setup.next else reply.next_link
            yield Page(document, is_last=not link)
            if not link:
                return
            url = self._linked(url, link)
            if url in seen:
                raise unfit(self._setup, "its pages lead round in a circle")

    async def _get(self, url: URL) -> tuple[URL, Reply]:
        for _ in range(MAX_REDIRECTS + 1):
            if _origin(url) != _origin(self._first):
                self._headers = {}
            try:
                reply = await self._internet.ask(
                    url, seconds=TIMEOUT_SECONDS, max_bytes=MAX_BYTES, headers=self._headers
                )
            except NoAnswer as why:
                raise ServiceDown(f"The source's answer could not be read: {why}.") from None
            if reply.status == 200:
                return url, reply
            if reply.status not in _REDIRECTS:
                raise self._refusal(reply.status)
            url = self._linked(url, reply.headers.get("Location"))
        raise unfit(self._setup, f"it redirects more than {MAX_REDIRECTS} times")

    def _linked(self, base: URL, link: Any) -> URL:
        with suppress(TypeError, ValueError):
            url = base.join(URL(link))
            if url.scheme == "https" and url.host and "@" not in url.raw_authority:
                return url
        raise unfit(self._setup, "it leads on to something that is not a plain https address")

    def _decoded(self, body: bytes) -> Any:
        try:
            return decode(body.removeprefix(b"\xef\xbb\xbf"))
        except (msgspec.MsgspecError, ValueError, ArithmeticError, RecursionError):
            raise unfit(self._setup, "its answer is not JSON") from None

    def _refusal(self, status: int) -> Refusal:
        if status in (408, 429) or status >= 500:
            return ServiceDown(f"The source answered with the status {status}.")
        what = "does not accept the secret" if status in (401, 403) else "did not give a document"
        return unfit(self._setup, f"it {what} (status {status})")


def at(document: Any, pointer: str | None) -> Any:
    return resolve_pointer(document, pointer or "", None)


def unfit(setup: JsonSetup, why: str) -> Refusal:
    return reconnect_needed(setup.service, f"The source cannot be used: {why}.")


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port
