"""One person's week."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, TypedDict

from pydantic import Field

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.objectives import today
from countermand.application.kit import Call, Condition, Lens, Tool, ToolKind
from countermand.domain.gps.kinds import TIMESHEET_ENTRY, TIMESHEETS
from countermand.domain.kit import PERSON, IsoDay, Line, Reason, Refusal, as_number, invalid

_LAST_WHOLE_WEEK_ENDS = date(9999, 12, 26)


class GetTimesheet(InOrganization):
    week_of: IsoDay | None = Field(None, description="Any day of the week. Default: today.")
    person: Line = Field("me", description="Admins and auditors can name anyone.")


class Row(TypedDict):
    title: str
    hours: list[float]
    total_hours: float


class Timesheet(TypedDict):
    contract: Literal["gps.timesheet/1"]
    organization_id: str
    as_of: date
    person: dict[str, str]
    days: list[date]
    rows: list[Row]
    hours: list[float]
    total_hours: float
    url: str


def _week_of(day: date) -> list[str]:
    if day > _LAST_WHOLE_WEEK_ENDS:
        raise invalid("week_of", "is in a week that runs past the calendar's end")
    return [(day + timedelta(offset - day.weekday())).isoformat() for offset in range(7)]


def _figures(hours: list[Decimal]) -> dict[str, Any]:
    return {"hours": list(map(as_number, hours)), "total_hours": as_number(sum(hours, Decimal(0)))}


def get_timesheet(call: Call, lens: Lens, inputs: GetTimesheet) -> dict[str, Any]:
    person, days = lens.get(PERSON, inputs.person), _week_of(inputs.week_of or today(call))
    if person.id != lens.me and not lens.authority.oversees:
        # An empty week would read as "they logged nothing".
        message = "Only admins and auditors see other people's timesheets."
        raise Refusal(Reason.PERMISSION_DENIED, message, "Leave person out.")
    wanted = Condition("person", "any_of", [person.id]), Condition("date", "any_of", days)
    rows: dict[str, list[Decimal]] = defaultdict(lambda: [Decimal(0)] * len(days))
    totals = [Decimal(0)] * len(days)
    for entry in sorted(lens.every(lens.select(TIMESHEET_ENTRY, *wanted)), key=lambda e: e.id):
        for hours in (rows[entry.name], totals):
            hours[days.index(entry.values["date"])] += Decimal(entry.values["hours"])
    return {
        "contract": "gps.timesheet/1",
        "organization_id": lens.workspace,
        "as_of": today(call),
        "person": {"id": person.id, "name": person.name},
        "days": days,
        "rows": [{"title": title, **_figures(hours)} for title, hours in rows.items()],
        **_figures(totals),
        "url": call.url_of_list(TIMESHEET_ENTRY),
    }


TIMESHEET = Tool(
    "get_timesheet",
    title="Get a week's timesheet",
    description="One person's week, Monday to Sunday, with a row for each title. Each list of"
    f" hours is in the order of days. {text_note('title', 'name')}",
    kind=ToolKind.READ,
    need=TIMESHEETS,
    inputs=GetTimesheet,
    output=Timesheet,
    run=in_one_read(get_timesheet),
    subject=given_item,
)
