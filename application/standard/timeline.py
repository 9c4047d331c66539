"""The timeline tool."""

from typing import Any

from msgspec import Struct
from pydantic import Field

from countermand.application.changes.finding import record_of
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
        record, pager = record_of(call, lens, inputs.id), Pager(lens.workspace, inputs)
        page = timeline(call, lens, record, pager, detailed=inputs.response_format == "detailed")
        return Timeline(inputs.id, page.items, page.next_cursor)

    return await call.read(query)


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
