"""Finding one's way: the workspaces, a search, and one record."""

from typing import Annotated, Any, Literal, TypedDict

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from countermand.application.access.callers import Caller
from countermand.application.changes.history import past_change
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.queries import Condition
from countermand.application.connector import AnyTool, Call, ConnectionTool, Tool, ToolKind
from countermand.application.signal.conventions import FENCE_NOTE, Format, InWorkspace, code_for
from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Need
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.inputs import Inputs, Line, Nested
from countermand.domain.refusals import invalid, not_found
from countermand.domain.signal.stages import PIPELINE, STAGE, in_order
from countermand.domain.text import Untrusted, fence, words

KindName = Literal["account", "contact", "deal", "pipeline", "stage", "person"]
MAX_SEARCH_WORDS = 12
MAX_CONCISE_CARD_BYTES = 40_000


class ShownRecord(TypedDict):
    """What every kind has. The rest of a record's fields follow from its kind."""

    id: str
    name: Untrusted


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


def list_workspaces(caller: Caller, inputs: Inputs) -> Workspaces:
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
            is_default=workspace.id == caller.connection.workspace,
            usable=authority.allows(Need()),
            can_change=obstacle is None,
            why_not=code_for(obstacle) if obstacle else None,
        )

    return Workspaces([listed(authority) for authority in caller.authorities.values()])


class Search(InWorkspace, Paged):
    query: Line = Field(description="Words, or their beginnings. A record must have them all.")
    kinds: Nested[Annotated[list[KindName], Field(max_length=10)]] | None = Field(
        None, description="Default: every kind."
    )
    response_format: Format = "concise"


class Found(Struct, frozen=True):
    results: list[ShownRecord]
    next_cursor: str | None


async def search(call: Call, inputs: Search) -> dict[str, Any]:
    if not 1 <= len(words(inputs.query)) <= MAX_SEARCH_WORDS:
        raise invalid("query", f"should have from 1 to {MAX_SEARCH_WORDS} words")
    known = call.connector.kind_named
    kinds = [known[name] for name in dict.fromkeys(inputs.kinds or ())] or [
        kind for kind in known.values() if call.authority.allows(kind.need)
    ]
    pager = Pager("search", call.authority.workspace.id, inputs)

    def query(lens: Lens) -> dict[str, Any]:
        within = [lens.select(kind) for kind in kinds]
        page = pager.page(lens.view.search.page(within, inputs.query, pager.after, pager.limit + 1))
        results = show(lens, page.items, detailed=inputs.response_format == "detailed")
        return {"results": results, "next_cursor": page.next_cursor}

    return await call.read(query)


class Fetch(InWorkspace):
    id: Line = Field(description="A record's or a change's id, such as deal:…")
    response_format: Format = Field("concise", description="detailed adds long and custom fields.")


async def fetch(call: Call, inputs: Fetch) -> dict[str, Any]:
    prefix = kind_of(inputs.id)
    detailed = inputs.response_format == "detailed"
    if prefix == "change":
        return await call.read(lambda lens: _change(call, lens, inputs.id, detailed=detailed))
    kind = call.connector.kind_named.get(prefix)
    if kind is None or not is_id(inputs.id):
        raise not_found("record", "fetch takes an id, <kind>:<id>. Look a name up with search.")
    return await call.read(
        lambda lens: show(lens, [lens.get(kind, inputs.id)], detailed=detailed)[0]
    )


def _change(call: Call, lens: Lens, change_id: str, *, detailed: bool) -> dict[str, Any]:
    change = past_change(call, lens.view, change_id, detailed=True)
    # A card holds values before and after, so it can outgrow an answer. The status must not.
    if not detailed and len(msgspec.json.encode(change.card)) > MAX_CONCISE_CARD_BYTES:
        change = replace(change, card=None)
    return {"id": change.change_id, **msgspec.to_builtins(change)}


def show(lens: Lens, records: list[Record], *, detailed: bool) -> list[dict[str, Any]]:
    """As the engine shows records, and each pipeline with its stages."""
    shown = lens.show(records, detailed=detailed)
    for record, answer in zip(records, shown, strict=True):
        if record.kind == PIPELINE.name:
            stages = lens.every(lens.select(STAGE, Condition("pipeline", "any_of", [record.id])))
            answer["stages"] = [
                {"id": stage.id, "name": fence(stage.name), "status": stage.values["status"]}
                for stage in in_order(stages)
            ]
    return shown


READ_TOOLS: list[AnyTool] = [
    ConnectionTool(
        "list_workspaces",
        title="List workspaces",
        description="The person's workspaces, and whether this connection can use and change each."
        " why_not is the refusal that a change would get; me is the person's own id there.",
        kind=ToolKind.READ,
        inputs=Inputs,
        output=Workspaces,
        run=list_workspaces,
    ),
    Tool(
        "search",
        title="Search records",
        description="Finds records of any kind by the words in their own fields, custom ones"
        f" included, ignoring case and accents. Closest names come first. {FENCE_NOTE}",
        kind=ToolKind.READ,
        inputs=Search,
        output=Found,
        run=search,
    ),
    Tool(
        "fetch",
        title="Open a record or a change",
        description=f"One record by its id, or one change with its status and card. {FENCE_NOTE}",
        kind=ToolKind.READ,
        inputs=Fetch,
        output=Fetched,
        run=fetch,
    ),
]
