"""Sales reports. One is worked out in the background, and then kept as it was."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import msgspec
import pydantic
from msgspec.structs import replace

from countermand.domain.kit import (
    Action,
    Create,
    Day,
    Field,
    Filter,
    Inputs,
    IsoDay,
    Kind,
    Line,
    Linked,
    Owner,
    Plan,
    Records,
    Text,
    conditions_of,
    creating,
    invalid,
)
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import DEALS
from countermand.domain.signal.totals import totals_by

MAX_PERIODS = 120
MAX_LEADERS = 15


@dataclass(frozen=True)
class Results(Field):
    """JSON, in which people's text is already fenced."""

    _: KW_ONLY
    settable: bool = False

    shown_as = dict[str, Any]

    def show(self, stored: str, linked: Linked) -> Any:
        return msgspec.json.decode(stored)

    def key(self, stored: str) -> str:
        return ""


REPORT = Kind(
    "report",
    [Text("name", required=True), Day("close_from"), Day("close_to"), Owner(), Results("results")],
    plural="reports",
    need=DEALS,
    # Its figures are of what its author could see.
    is_private=True,
    told_apart_by=("close_from", "close_to", "owner"),
)


class SalesReport(Inputs):
    close_from: IsoDay | None = pydantic.Field(None, description="Earliest close date, inclusive.")
    close_to: IsoDay | None = pydantic.Field(None, description="Latest close date, inclusive.")
    period: Literal["month", "quarter", "year"] = "quarter"
    name: Line = "Sales report"


def plan_report(inputs: SalesReport, records: Records) -> Plan:
    if inputs.close_from and inputs.close_to and inputs.close_from > inputs.close_to:
        raise invalid("close_from", "is past close_to, so nothing could match")
    values = inputs.model_dump(mode="json", exclude={"period"}) | {"owner": records.me}
    note = (
        f"It will hold won and lost deals by {inputs.period}, and the leading owners and products."
    )
    return Plan([Create(records.new_id(REPORT), values)], notes=[note])


def work_out_report(inputs: SalesReport, records: Records, plan: Plan) -> Plan:
    ends = {"at_least": inputs.close_from, "at_most": inputs.close_to}
    in_period = [
        Filter.parse({"field": "close_date", "op": op, "value": str(day)})
        for op, day in ends.items()
        if day
    ]
    won, lost = (
        conditions_of(DEAL, [Filter(field="status", value=status), *in_period], records)
        for status in ("won", "lost")
    )
    results = {
        f"won_by_{inputs.period}": totals_by(inputs.period, won, records, MAX_PERIODS),
        f"lost_by_{inputs.period}": totals_by(inputs.period, lost, records, MAX_PERIODS),
        "won_by_owner": totals_by("owner", won, records, MAX_LEADERS),
        "won_by_product": totals_by("product", won, records, MAX_LEADERS),
    }
    (report,) = plan.steps
    assert isinstance(report, Create)
    return Plan(
        [Create(report.id, {**report.values, "results": msgspec.json.encode(results).decode()})]
    )


CREATE_SALES_REPORT = Action(
    "create_sales_report",
    "Work out a sales report in the background. Fetch the change for its results.",
    SalesReport,
    plan_report,
    touches=creating(REPORT),
    need=replace(DEALS, plan="drive"),
    background="always",
    finish=work_out_report,
)
