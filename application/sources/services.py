"""What the use cases need from outside services. None of it is ever called inside a decision."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple, Protocol

from countermand.domain.sources.accounts import Account
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Companies, Report, ReportRequest
from countermand.domain.sources.setups import Setup


class Login(NamedTuple):
    account: Account
    credential: str | None
    """Still encrypted. A store that was restored from a backup has none."""


class Services(Protocol):
    async def try_out(self, setup: Setup) -> None:
        """Refuses a setup that the service does not answer to."""

    async def encrypt(self, account: str, setup: Setup) -> str: ...

    async def figure(self, login: Login, question: Question) -> Reading: ...

    async def today(self, login: Login) -> date:
        """In a Google Analytics property's own time zone."""

    async def report(self, login: Login, request: ReportRequest) -> Report: ...

    async def companies(self, login: Login, terms: Mapping[str, str]) -> Companies: ...
