"""An objective's value over time."""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.objectives import today
from countermand.application.gps.paging import ShownItem
from countermand.application.kit import (
    Call,
    Condition,
    Lens,
    Order,
    Tool,
    ToolKind,
    WithExtras,
    show,
)
from countermand.domain.gps.kinds import CHECK_IN, OBJECTIVE
from countermand.domain.gps.trend import values_by_day
from countermand.domain.kit import Line, Need, as_number

MAX_CHECK_INS = 400
LATEST_SHOWN = 5


class GetTrend(InOrganization):
    objective: Line = Field(description="Its title or id.")


class Point(TypedDict):
    date: date
    value: float


class Trend(TypedDict):
    contract: Literal["gps.trend/1"]
    organization_id: str
    as_of: date
    objective: ShownItem
    points: list[Point]
    latest_check_ins: list[ShownItem]
    hint: NotRequired[str]


def get_objective_trend(call: Call, lens: Lens, inputs: GetTrend) -> WithExtras:
    objective = lens.get(OBJECTIVE, inputs.objective)
    is_synced = bool(objective.get("sync_source"))
    selection = lens.select(CHECK_IN, Condition("objective", "any_of", [objective.id]))
    page = lens.view.records.page(selection, Order("date", True), None, MAX_CHECK_INS + 1)
    latest = [] if is_synced else [check_in for _, check_in in page[:MAX_CHECK_INS]]
    is_cut, sees_all = len(page) > MAX_CHECK_INS, lens.sees_all(CHECK_IN)
    values = values_by_day(objective, latest, from_first=not is_cut, has_gaps=not sees_all)
    trend: dict[str, Any] = {
        "contract": "gps.trend/1",
        "organization_id": lens.workspace,
        "as_of": today(call),
        "objective": show(call, lens, [objective], detailed=False)[0],
        "points": [{"date": day, "value": as_number(value)} for day, value in values.items()],
        "latest_check_ins": show(call, lens, latest[:LATEST_SHOWN], detailed=False),
    }
    if is_synced:
        trend["hint"] = "Its value comes from its sync, so only the current one is known."
    elif is_cut:
        trend["hint"] = f"The points come from its latest {MAX_CHECK_INS} check-ins."
    elif not sees_all:
        trend["hint"] = "Other people's check-ins are hidden, so some points may be missing."
    may_change = not is_synced and call.authority.allows(Need(writes=True))
    return WithExtras(trend, {"may_change": may_change})


TREND = Tool(
    "get_objective_trend",
    title="Get an objective's trend",
    description="One objective against pace, with its value at the end of each day that had a"
    f" check-in. {text_note('title', 'unit', 'name', 'note')}",
    kind=ToolKind.READ,
    inputs=GetTrend,
    output=Trend,
    run=in_one_read(get_objective_trend),
    subject=given_item,
)
