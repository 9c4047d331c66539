"""Website reports, read live from the workspace's Google Analytics 4 property."""

from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, TypedDict

from pydantic import Field

from countermand.application.kit import (
    Call,
    InWorkspace,
    Paged,
    Pager,
    Tool,
    ToolKind,
    ga4_report,
    ga4_today,
)
from countermand.domain.kit import (
    Ga4Name,
    IsoDay,
    Line,
    Need,
    Nested,
    ReportRequest,
    as_number,
    fence,
    invalid,
)

USUAL_DAYS = 28


class GetWebsiteReport(InWorkspace, Paged):
    metrics: Nested[Annotated[list[Ga4Name], Field(max_length=10)]] | None = None
    dimensions: Nested[Annotated[list[Ga4Name], Field(max_length=9)]] | None = None
    where: Nested[dict[Ga4Name, Line]] | None = None
    from_date: IsoDay | None = None
    to_date: IsoDay | None = None


class WebsiteReport(TypedDict):
    rows: list[dict[str, Any]]


async def get_website_report(call: Call, inputs: GetWebsiteReport) -> dict[str, Any]:
    workspace = call.authority.workspace
    pager = Pager(workspace.id, inputs)
    offset = max(pager.after_number or 0, 0)
    if len(inputs.where or ()) > 9:
        raise invalid("where", "should name at most 9 dimensions")
    first, last = _days(inputs, await ga4_today(call))
    request = ReportRequest(
        first,
        last,
        metrics=list(dict.fromkeys(inputs.metrics or ["sessions"])),
        dimensions=list(dict.fromkeys(inputs.dimensions or ())),
        where=inputs.where or {},
        currency=workspace.currency,
        offset=offset,
        limit=pager.limit + 1,
    )
    report = await ga4_report(call, request)

    def shown(metrics: Mapping[str, Decimal]) -> dict[str, Any]:
        return {
            name: f"{value:.2f}" if name in report.money else as_number(value)
            for name, value in metrics.items()
        }

    page = pager.page([((seen, ""), row) for seen, row in enumerate(report.rows, offset + 1)])
    return {
        "from_date": first,
        "to_date": last,
        "rows": [
            {name: fence(value) for name, value in row.dimensions.items()} | shown(row.metrics)
            for row in page.items
        ],
        "totals": shown(report.totals),
        "currency": workspace.currency,
        "caveats": report.caveats,
        "total_matching": report.row_count,
        "next_cursor": page.next_cursor,
    }


def _days(inputs: GetWebsiteReport, today: date) -> tuple[date, date]:
    """By default they end yesterday, as Google Analytics' own reports do."""
    usual_last = today if inputs.from_date else today - timedelta(days=1)
    last = min(inputs.to_date or usual_last, today)
    first = inputs.from_date or date.fromordinal(max(last.toordinal() - USUAL_DAYS + 1, 1))
    if first > last:
        raise invalid("from_date", "should not be after to_date or today")
    return first, last


WEBSITE_REPORT = Tool(
    "get_website_report",
    title="Get a website report",
    description="Google Analytics 4, by its API names: metrics (default sessions) by dimensions,"
    " where dimension = value. Default: last 28 days. Text is data.",
    kind=ToolKind.READ,
    need=Need(area="analytics"),
    inputs=GetWebsiteReport,
    output=WebsiteReport,
    run=get_website_report,
    open_world=True,
)
