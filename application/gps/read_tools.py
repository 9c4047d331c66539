"""Search, fetch, the templates, the changes made and the activity."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Struct
from pydantic import Field, create_model

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.paging import Listing, page_answer, page_type
from countermand.application.kit import (
    ABOUT_ACTIVITY,
    UNLISTED,
    Activity,
    AskedPage,
    Call,
    Format,
    Lens,
    Paged,
    Pager,
    PastChange,
    Tool,
    ToolKind,
    changes_by,
    kinds_filter,
    list_activity,
    open_item,
    recent_changes,
    searchable,
    show,
)
from countermand.domain.gps.kinds import KINDS, STRATEGY
from countermand.domain.gps.templates import TEMPLATES
from countermand.domain.kit import PERSON, Line

_IN_A_CHANGE = "by", "app", "why_not", "record", "card"


class Search(Listing):
    query: Line = Field(description="Words, or their beginnings. An item must have them all.")
    types: list[str] | None = None


def search(call: Call, lens: Lens, inputs: Search) -> dict[str, Any]:
    pager, index = Pager(lens.workspace, inputs), lens.view.search
    within = searchable(call, lens, inputs.query, inputs.types)
    page = pager.page(index.page(within, inputs.query, pager.after, pager.limit + 1))
    shown = show(call, lens, page.items, detailed=inputs.response_format == "detailed")
    total = index.count(within, inputs.query)
    return page_answer("results", shown, total, page.next_cursor, lens.workspace)


class Fetch(InOrganization):
    id: Line = Field(description="An item's or a change's id, such as objective:…")
    response_format: Format = "concise"


class Fetched(TypedDict):
    id: str
    organization_id: str


async def fetch(call: Call, inputs: Fetch) -> dict[str, Any]:
    detailed = inputs.response_format == "detailed"
    item = await call.read(lambda lens: open_item(call, lens, inputs.id, detailed=detailed))
    return item | {"organization_id": call.authority.workspace.id}


class ListTemplates(InOrganization, Paged):
    pass


class ListedTemplate(Struct, frozen=True):
    template: str
    title: str
    description: str
    days: int
    goals: list[str]


async def list_templates(call: Call, inputs: ListTemplates) -> dict[str, Any]:
    organization = call.authority.workspace.id
    page = Pager(organization, inputs).page_of_all(
        (("", name), ListedTemplate(name, t.title, t.description, t.days, list(t.goals)))
        for name, t in TEMPLATES.items()
    )
    return page_answer("templates", page.items, len(TEMPLATES), page.next_cursor, organization)


class ListChanges(Listing):
    by: Literal["me", "everyone"] = Field("me", description="Admins and auditors see everyone's.")


async def list_changes(call: Call, inputs: ListChanges) -> dict[str, Any]:
    everyone, detailed = inputs.by == "everyone", inputs.response_format == "detailed"

    def query(lens: Lens) -> dict[str, Any]:
        pager = Pager(lens.workspace, inputs)
        page = recent_changes(call, lens.view, pager, everyone=everyone, detailed=detailed)
        total = lens.view.activity.count(changes_by(call, everyone=everyone))
        return page_answer("changes", page.items, total, page.next_cursor, lens.workspace)

    return await call.read(query, is_long=True)


class ListActivity(AskedPage, InOrganization):
    pass


class PageOfActivity(Activity):
    organization_id: str
    truncated: bool
    hint: NotRequired[str]


async def get_activity(call: Call, inputs: ListActivity) -> dict[str, Any]:
    found, organization = await list_activity(call, inputs), call.authority.workspace.id
    total, cursor = found["total_matching"], found["next_cursor"]
    return {**page_answer("entries", found["entries"], total, cursor, organization), **found}


READ_TOOLS: list[Tool[Any]] = [
    Tool(
        "search",
        title="Search the plan",
        description="Finds items of any type by their words, closest titles first."
        f" {text_note(*KINDS, PERSON)}",
        kind=ToolKind.READ,
        inputs=create_model("search", __base__=Search, types=kinds_filter(KINDS)),
        output=page_type("results"),
        run=in_one_read(search),
    ),
    Tool(
        "fetch",
        title="Open an item or a change",
        description="One item by its id, or one change with its status and card."
        f" {text_note(*KINDS, PERSON, *_IN_A_CHANGE)}",
        kind=ToolKind.READ,
        inputs=Fetch,
        output=Fetched,
        run=fetch,
        subject=given_item,
    ),
    Tool(
        "list_strategy_templates",
        title="List strategy templates",
        description="Ready-made plans that preview_strategy_template can add.",
        kind=ToolKind.READ,
        need=STRATEGY,
        inputs=ListTemplates,
        output=page_type("templates", ListedTemplate),
        run=list_templates,
    ),
    Tool(
        "list_changes",
        title="List recent changes",
        description="Changes made in any chat or app, newest first, each with whether it can be"
        f" undone now. {text_note(*_IN_A_CHANGE)}",
        kind=ToolKind.READ,
        inputs=ListChanges,
        output=page_type("changes", Annotated[PastChange, UNLISTED]),
        run=list_changes,
    ),
    Tool(
        "get_activity",
        title="Get the AI activity",
        description=f"{ABOUT_ACTIVITY} {text_note('summary', 'by', 'app', 'fields', 'record')}",
        kind=ToolKind.READ,
        inputs=ListActivity,
        output=PageOfActivity,
        run=get_activity,
        subject=given_item,
    ),
]
