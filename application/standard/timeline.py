"""The timeline tool."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from countermand.application.changes.finding import record_of, show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.timeline import Entry, timeline
from countermand.application.connector import Call, Tool, ToolKind
from countermand.application.standard.conventions import FENCE_NOTE, Format, InWorkspace
from countermand.domain.inputs import Line


class GetTimeline(InWorkspace, Paged):
    id: Line = Field(description="A record's id.")
    response_format: Format = "concise"


class Timeline(Struct, frozen=True):
    id: str
    entries: list[Entry]
    next_cursor: str | None


async def get_timeline(call: Call, inputs: GetTimeline) -> Timeline:
    def query(lens: Lens) -> Timeline:
        page = timeline(call, lens, record_of(call, lens, inputs.id), Pager(lens.workspace, inputs))
        detailed = inputs.response_format == "detailed"
        entries = _in_detail(call, lens, page.items) if detailed else page.items
        return Timeline(inputs.id, entries, page.next_cursor)

    return await call.read(query)


def _in_detail(call: Call, lens: Lens, entries: list[Entry]) -> list[Entry]:
    linked = lens.visible([entry.record["id"] for entry in entries if entry.record])
    shown = {one["id"]: one for one in show(call, lens, list(linked.values()), detailed=True)}
    return [replace(e, record=shown[e.record["id"]]) if e.record else e for e in entries]


TIMELINE: Tool[Any] = Tool(
    "get_timeline",
    title="Get a record's timeline",
    description="What happened to a record, newest first: each change with who made it, and what"
    f" was noted or logged about it. {FENCE_NOTE}",
    kind=ToolKind.READ,
    inputs=GetTimeline,
    output=Timeline,
    run=get_timeline,
)
