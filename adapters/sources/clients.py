"""The client for each kind of setup, each held to one deadline over all its requests."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import TypeVar

from countermand.adapters.internet import Internet
from countermand.adapters.sources.ga4 import Analytics
from countermand.adapters.sources.json_pages import Page, Pages
from countermand.adapters.sources.json_values import OtherCurrency, companies_in, figure_in
from countermand.application.engine import new_id
from countermand.application.ports import Clock
from countermand.domain.sources.accounts import ServiceDown
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Companies, Report, ReportRequest
from countermand.domain.sources.setups import CompaniesSetup, FiguresSetup, Ga4Setup, Setup

T = TypeVar("T")
DEADLINE_SECONDS = 45
"""MCP clients commonly give up on a call after a minute."""
MAX_PAGES = 50


class Clients:
    def __init__(self, internet: Internet, clock: Clock) -> None:
        self._internet = internet
        self._clock = clock
        self._analytics = Analytics(internet, clock)

    async def try_out(self, setup: Setup) -> None:
        today = self._clock().date()
        month = Question(str(today - timedelta(days=30)), str(today), "USD")
        match setup:
            case Ga4Setup():
                await self.figure(new_id("trial"), setup, month)
            case FiguresSetup():
                pages = Pages(self._internet, setup, _dates(month))
                with suppress(OtherCurrency):  # Each sync chooses its own.
                    await _in_time(figure_in(_first_alone(pages), setup, month))
            case CompaniesSetup():
                pages = Pages(self._internet, setup, {"keywords": "company"})
                await _in_time(companies_in(_first_alone(pages), setup))

    async def figure(self, account: str, setup: Setup, question: Question) -> Reading:
        if isinstance(setup, Ga4Setup):
            return await _in_time(self._analytics.figure(account, setup, question))
        assert isinstance(setup, FiguresSetup)
        pages = Pages(self._internet, setup, _dates(question)).up_to(MAX_PAGES)
        return await _in_time(figure_in(pages, setup, question))

    async def today(self, account: str, setup: Setup) -> date:
        assert isinstance(setup, Ga4Setup)
        return await _in_time(self._analytics.today(account, setup))

    async def report(self, account: str, setup: Setup, request: ReportRequest) -> Report:
        assert isinstance(setup, Ga4Setup)
        return await _in_time(self._analytics.report(account, setup, request))

    async def companies(self, setup: Setup, terms: Mapping[str, str]) -> Companies:
        assert isinstance(setup, CompaniesSetup)
        pages = Pages(self._internet, setup, terms).up_to(MAX_PAGES)
        return await _in_time(companies_in(pages, setup))


def _dates(question: Question) -> dict[str, str]:
    return {"from": question.first_day, "to": question.last_day}


async def _first_alone(pages: Pages) -> AsyncIterator[Page]:
    async for page in pages.up_to(1):
        yield page._replace(is_last=True)


async def _in_time(work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, DEADLINE_SECONDS)
    except TimeoutError:
        raise ServiceDown(f"The source took more than {DEADLINE_SECONDS} seconds.") from None
