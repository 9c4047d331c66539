"""Outside services by their encrypted credentials, which are in the clear only from here down."""

import asyncio
from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from countermand.adapters.keys import Keys
from countermand.application.ports import Clock
from countermand.application.sources.services import Login
from countermand.domain.sources.accounts import reconnect_needed
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Companies, Report, ReportRequest
from countermand.domain.sources.setups import SETUPS, Setup

if TYPE_CHECKING:
    from countermand.adapters.sources.clients import Clients


class OutsideServices:
    def __init__(self, keys: Keys, clock: Clock) -> None:
        self._keys = keys
        self._clock = clock

    @cached_property
    def _clients(self) -> "Clients":
        # Imported here, so that a command that calls nothing does not load an HTTP client.
        from countermand.adapters.internet import INTERNET
        from countermand.adapters.sources.clients import Clients

        return Clients(INTERNET, self._clock)

    async def try_out(self, setup: Setup) -> None:
        await self._clients.try_out(setup)

    async def encrypt(self, account: str, setup: Setup) -> str:
        # A store's first key is written to the disk now.
        return await asyncio.to_thread(self._keys.encrypt, setup.model_dump_json(), account)

    async def figure(self, login: Login, question: Question) -> Reading:
        return await self._clients.figure(login.account.id, await self._setup(login), question)

    async def today(self, login: Login) -> date:
        return await self._clients.today(login.account.id, await self._setup(login))

    async def report(self, login: Login, request: ReportRequest) -> Report:
        return await self._clients.report(login.account.id, await self._setup(login), request)

    async def companies(self, login: Login, terms: Mapping[str, str]) -> Companies:
        return await self._clients.companies(await self._setup(login), terms)

    async def _setup(self, login: Login) -> Setup:
        account = login.account
        if login.credential is None:
            why = "The source's credential is not in this store, since backups leave them out."
            raise reconnect_needed(account.service, why)
        await asyncio.to_thread(self._keys.reload)  # Another process may have made or rotated one.
        text = self._keys.decrypt(login.credential, account.id)
        return SETUPS[account.service].model_validate_json(text)
