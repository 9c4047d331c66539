"""Finding one's way: the workspaces, a search, and one record."""

from collections.abc import Sequence
from typing import Any, TypedDict

from msgspec import Struct
from pydantic import Field, create_model

from countermand.application.changes.filters import kinds_filter
from countermand.application.changes.finding import open_item, searchable, show
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.connector import AnyTool, Call, ConnectionTool, Reach, Tool, ToolKind
from countermand.application.standard.conventions import (
    FENCE_NOTE,
    AnyFormat,
    Format,
    InWorkspace,
    ShownRecord,
    code_for,
)
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Need
from countermand.domain.changes.kinds import Kind
from countermand.domain.inputs import Line
from countermand.domain.text import Untrusted, fence


class Fetched(TypedDict):
    id: str


class ListedWorkspace(Struct, frozen=True, omit_defaults=True):
    id: str
    name: Untrusted
    currency: str
    role: str
    me: str
    is_default: bool
    usable: bool
    can_change: bool
    why_not: str | None = None


class Workspaces(Struct, frozen=True):
    workspaces: list[ListedWorkspace]
    next_cursor: str | None


class ListWorkspaces(AnyFormat, Paged):
    pass


async def list_workspaces(reach: Reach, inputs: ListWorkspaces) -> Workspaces:
    def listed(authority: Authority) -> ListedWorkspace:
        workspace, member = authority.workspace, authority.member
        assert member is not None
        obstacle = authority.obstacle(Need(writes=True))
        return ListedWorkspace(
            workspace.id,
            fence(workspace.name),
            workspace.currency,
            member.role,
            me=member.person,
            is_default=workspace.id == reach.caller.connection.workspace,
            usable=authority.allows(Need()),
            can_change=obstacle is None,
            why_not=code_for(obstacle) if obstacle else None,
        )

    page = Pager("", inputs).page_of_all(
        (call.place, listed(call.authority)) for call in reach.calls
    )
    return Workspaces(page.items, page.next_cursor)


class Search(InWorkspace, Paged):
    query: Line = Field(description="Words, or their beginnings. A record must have them all.")
    kinds: list[str] | None = None
    response_format: Format = "concise"


class Found(Struct, frozen=True):
    results: list[ShownRecord]
    next_cursor: str | None


async def search(call: Call, inputs: Search) -> dict[str, Any]:
    pager = Pager(call.authority.workspace.id, inputs)

    def query(lens: Lens) -> dict[str, Any]:
        within = searchable(call, lens, inputs.query, inputs.kinds)
        page = pager.page(lens.view.search.page(within, inputs.query, pager.after, pager.limit + 1))
        results = show(call, lens, page.items, detailed=inputs.response_format == "detailed")
        return {"results": results, "next_cursor": page.next_cursor}

    return await call.read(query)


class Fetch(InWorkspace):
    id: Line = Field(description="A record's or a change's id, such as deal:…")
    response_format: Format = Field("concise", description="detailed adds long and custom fields.")


async def fetch(call: Call, inputs: Fetch) -> dict[str, Any]:
    detailed = inputs.response_format == "detailed"
    return await call.read(lambda lens: open_item(call, lens, inputs.id, detailed=detailed))


def read_tools(kinds: Sequence[Kind]) -> list[AnyTool]:
    return [
        ConnectionTool(
            "list_workspaces",
            title="List workspaces",
            description="The person's workspaces, and whether this connection can use and change"
            " each. why_not is the refusal that a change would get."
            " me is the person's own id there.",
            kind=ToolKind.READ,
            inputs=ListWorkspaces,
            output=Workspaces,
            run=list_workspaces,
        ),
        Tool(
            "search",
            title="Search records",
            description="Finds records of any kind by the words in their own fields, custom ones"
            f" included, ignoring case and accents. Closest names come first. {FENCE_NOTE}",
            kind=ToolKind.READ,
            inputs=create_model("search", __base__=Search, kinds=kinds_filter(kinds)),
            output=Found,
            run=search,
        ),
        Tool(
            "fetch",
            title="Open a record or a change",
            description=f"One record by its id, or a change with its status and card. {FENCE_NOTE}",
            kind=ToolKind.READ,
            inputs=Fetch,
            output=Fetched,
            run=fetch,
        ),
    ]
