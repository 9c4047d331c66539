"""Live reads of a workspace's outside accounts."""

from collections.abc import Mapping
from datetime import date

from countermand.application.changes.lens import Lens
from countermand.application.connector import Call
from countermand.application.ports import View
from countermand.application.sources.services import Login
from countermand.domain.events import fold
from countermand.domain.sources import accounts
from countermand.domain.sources.accounts import COMPANIES, GA4, Accounts, sources_stream
from countermand.domain.sources.reports import Companies, Report, ReportRequest


def accounts_of(view: View, workspace: str) -> Accounts:
    return fold(accounts.evolve, view.log.history(sources_stream(workspace))) or {}


async def ga4_today(call: Call) -> date:
    """In the property's time zone, in which a report's days are cut."""
    return await call.engine.services.today(await _ga4_login(call))


async def ga4_report(call: Call, request: ReportRequest) -> Report:
    return await call.engine.services.report(await _ga4_login(call), request)


async def listed_companies(call: Call, terms: Mapping[str, str]) -> Companies | None:
    """None if the workspace has connected no list. The list is free to ignore the terms."""
    login = await call.read(lambda lens: _login_to(lens, COMPANIES))
    return await call.engine.services.companies(login, terms) if login else None


async def _ga4_login(call: Call) -> Login:
    if login := await call.read(lambda lens: _login_to(lens, GA4)):
        return login
    raise accounts.not_connected(GA4)


def _login_to(lens: Lens, name: str) -> Login | None:
    account = accounts_of(lens.view, lens.workspace).get(name)
    return Login(account, lens.view.log.credential(account.id)) if account else None
