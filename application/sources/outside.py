"""Live reads of a workspace's outside accounts."""

from collections.abc import Mapping

from countermand.application.connector import Call
from countermand.application.ports import View
from countermand.application.sources.services import Login
from countermand.domain.events import fold
from countermand.domain.sources import accounts
from countermand.domain.sources.accounts import COMPANIES, GA4, Accounts, sources_stream
from countermand.domain.sources.reports import Companies, Report, ReportRequest


def accounts_of(view: View, workspace: str) -> Accounts:
    return fold(accounts.evolve, view.log.history(sources_stream(workspace))) or {}


def login_to(view: View, workspace: str, name: str) -> Login | None:
    account = accounts_of(view, workspace).get(name)
    return Login(account, view.log.credential(account.id)) if account else None


async def ga4_report(call: Call, request: ReportRequest) -> Report:
    login = await call.read(lambda lens: login_to(lens.view, lens.workspace, GA4))
    if login is None:
        raise accounts.not_connected(GA4)
    return await call.engine.services.report(login, request)


async def listed_companies(call: Call, terms: Mapping[str, str]) -> Companies | None:
    """None if the workspace has connected no list. The list is free to ignore the terms."""
    login = await call.read(lambda lens: login_to(lens.view, lens.workspace, COMPANIES))
    return await call.engine.services.companies(login, terms) if login else None
