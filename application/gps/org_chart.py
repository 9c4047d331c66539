"""The org chart, from the top down."""

from collections import defaultdict
from typing import Any, Literal, NotRequired, TypedDict

from pydantic import Field

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.paging import ShownItem
from countermand.application.kit import Call, Lens, Tool, ToolKind, show
from countermand.domain.gps.kinds import ORG_CHART, POSITION
from countermand.domain.kit import Line, Record

MAX_POSITIONS = 150


class GetOrgChart(InOrganization):
    top: Line | None = Field(None, description="Only this position and those under it.")


class OrgChart(TypedDict):
    contract: Literal["gps.org_chart/1"]
    organization_id: str
    positions: list[ShownItem]
    total_matching: int
    empty_positions: int
    url: str
    hint: NotRequired[str]


def get_org_chart(call: Call, lens: Lens, inputs: GetOrgChart) -> dict[str, Any]:
    under: dict[str | None, list[Record]] = defaultdict(list)
    for position in sorted(lens.every(lens.select(POSITION)), key=lambda found: found.id):
        under[position.get("reports_to")].append(position)
    positions = [lens.get(POSITION, inputs.top)] if inputs.top else under.pop(None, [])
    for position in positions:  # It grows as it is walked, a level at a time.
        positions.extend(under.pop(position.id, ()))
    chart: dict[str, Any] = {
        "contract": "gps.org_chart/1",
        "organization_id": lens.workspace,
        "positions": show(call, lens, positions[:MAX_POSITIONS], detailed=False),
        "total_matching": len(positions),
        "empty_positions": sum(not position.get("holder") for position in positions),
        "url": call.url_of_list(POSITION),
    }
    if len(positions) > MAX_POSITIONS:
        chart["hint"] = f"These are the highest {MAX_POSITIONS}. Give top to see one branch."
    return chart


CHART = Tool(
    "get_org_chart",
    title="Get the org chart",
    description="Positions from the top down, each with its holder and the position that it"
    f" reports to. {text_note(POSITION)}",
    kind=ToolKind.READ,
    need=ORG_CHART,
    inputs=GetOrgChart,
    output=OrgChart,
    run=in_one_read(get_org_chart),
    subject=given_item,
)
