"""The four tools behind every change, and the list of changes made."""

from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import Field

from countermand.application.changes import applying, undoing
from countermand.application.changes.applying import Preview
from countermand.application.changes.history import PastChange, recent_changes, unfinished_changes
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Paged, Pager
from countermand.application.changes.receipts import Receipt
from countermand.application.connector import Call, Tool, ToolKind
from countermand.application.offering import is_on_offer, obstacle_to
from countermand.application.schemas import input_schema
from countermand.application.standard.conventions import FENCE_NOTE, Format, InWorkspace
from countermand.application.standard.widgets import editors_of
from countermand.application.widgets import WithExtras
from countermand.domain.access.authority import refusal_for
from countermand.domain.access.needs import Need
from countermand.domain.changes.change import PREVIEW_LIFETIME
from countermand.domain.changes.plans import AnyAction
from countermand.domain.inputs import Line, Nested
from countermand.domain.refusals import invalid


class ListChangeActions(InWorkspace, Paged):
    actions: Nested[Annotated[list[Line], Field(max_length=5)]] | None = Field(
        None, description="Names of actions whose fields you want in full."
    )


class OfferedAction(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str
    required: list[str]
    optional: list[str]
    area: str | None = None
    fields: dict[str, Any] | None = None


class OfferedActions(Struct, frozen=True):
    actions: list[OfferedAction]
    next_cursor: str | None


async def list_change_actions(call: Call, inputs: ListChangeActions) -> OfferedActions:
    named = [_action_named(call, name, "actions") for name in dict.fromkeys(inputs.actions or ())]
    # Numbered before access is asked, so that a change of it between pages skips none.
    page = Pager(call.authority.workspace.id, inputs).page_of_all(
        ((f"{number:04}", ""), action)
        for number, action in enumerate(named or call.connector.actions)
        if is_on_offer(action, call.authority)
    )
    offers = [_offer(action, in_full=bool(named)) for action in page.items]
    return OfferedActions(offers, page.next_cursor)


def _action_named(call: Call, name: str, field: str) -> AnyAction:
    action = call.connector.action_named.get(name)
    if action is None or not action.listed:
        names = ", ".join(a.name for a in call.connector.actions if is_on_offer(a, call.authority))
        raise invalid(field, "there is no change action of that name", f"Use one of: {names}.")
    if obstacle := obstacle_to(action, call.authority):
        raise refusal_for(obstacle)
    return action


def _offer(action: AnyAction, *, in_full: bool) -> OfferedAction:
    fields = action.inputs.model_fields
    return OfferedAction(
        action.name,
        action.description,
        required=[name for name, field in fields.items() if field.is_required()],
        optional=[name for name, field in fields.items() if not field.is_required()],
        area=action.need.area,
        fields=input_schema(action.inputs) if in_full else None,
    )


class PreviewChange(InWorkspace):
    action: Line = Field(description="A name from list_change_actions.")
    fields: Nested[dict[str, Any]] = Field(description="The action's fields.")


async def preview_change(call: Call, inputs: PreviewChange) -> WithExtras:
    action = _action_named(call, inputs.action, "action")
    preview = await applying.preview(call, action, inputs.fields)
    extras = {
        "editors": editors_of(action.inputs, preview.editable),
        "change_id": applying.change_of(preview.token),
        "at": preview.expires_at - PREVIEW_LIFETIME,
    }
    return WithExtras(preview, extras)


class ApplyChange(InWorkspace):
    token: Line = Field(description="From preview_change.")
    edits: Nested[dict[str, Any]] | None = Field(
        None, description="Other values for fields that the preview listed as editable."
    )


async def apply_change(call: Call, inputs: ApplyChange) -> Receipt:
    return await applying.apply(call, inputs.token, inputs.edits)


class UndoChange(InWorkspace):
    change_id: Line = Field(description="From a receipt, or from list_changes.")


async def undo_change(call: Call, inputs: UndoChange) -> Receipt:
    return await undoing.undo(call, inputs.change_id)


class ListChanges(InWorkspace, Paged):
    by: Literal["me", "everyone"] = Field("me", description="Admins and auditors see everyone's.")
    response_format: Format = Field("concise", description="detailed adds each change's card.")


class PastChanges(Struct, frozen=True):
    changes: list[PastChange]
    next_cursor: str | None


async def list_changes(call: Call, inputs: ListChanges) -> PastChanges:
    pager = Pager(call.authority.workspace.id, inputs)
    everyone, detailed = inputs.by == "everyone", inputs.response_format == "detailed"

    def query(lens: Lens) -> PastChanges:
        page = recent_changes(call, lens.view, pager, everyone=everyone, detailed=detailed)
        running = [] if inputs.cursor else unfinished_changes(call, lens.view, everyone=everyone)
        return PastChanges([*running, *page.items], page.next_cursor)

    return await call.read(query, is_long=True)


CHANGE_TOOLS: list[Tool[Any]] = [
    Tool(
        "list_changes",
        title="List recent changes",
        description="Changes made in any chat or app, newest first, each with whether it can be"
        " undone now (null: too large to check here; fetch it). Use it to find the change that"
        f' "undo that" means. {FENCE_NOTE}',
        kind=ToolKind.READ,
        inputs=ListChanges,
        output=PastChanges,
        run=list_changes,
    ),
    Tool(
        "list_change_actions",
        title="List change actions",
        description="The changes that this connection may preview now, with their fields' names."
        " Pass limit 100 to see all. Name up to 5 in `actions` to get their fields as JSON Schema.",
        kind=ToolKind.READ,
        need=Need(writes=True),
        inputs=ListChangeActions,
        output=OfferedActions,
        run=list_change_actions,
    ),
    Tool(
        "preview_change",
        title="Preview a change",
        description="Step 1 of any change; changes nothing. Answers a card that says what would"
        " change, from what to what, and a single-use token good for 15 minutes. Show the person"
        f" the card. Records are given by id or by exact name. {FENCE_NOTE}",
        kind=ToolKind.PREVIEW,
        inputs=PreviewChange,
        output=Preview,
        run=preview_change,
    ),
    Tool(
        "apply_change",
        title="Apply a previewed change",
        description="Step 2: makes the previewed change, once the person agrees. Answers a receipt"
        " with the change_id. Safe to retry: a repeat gets the first receipt. If the record changed"
        " meanwhile, nothing is changed; preview again. A long change answers `queued`: fetch its"
        " change_id for the outcome.",
        kind=ToolKind.REPLACES,
        inputs=ApplyChange,
        output=Receipt,
        run=apply_change,
        subject=lambda inputs: applying.change_of(inputs.token),
    ),
    Tool(
        "undo_change",
        title="Undo a change",
        description="Takes back all of a change made in the last 7 days, and keeps later edits to"
        " other fields. If a later change is in the way, nothing is undone and the refusal names"
        " it. Safe to retry.",
        kind=ToolKind.REPLACES,
        inputs=UndoChange,
        output=Receipt,
        run=undo_change,
        subject=lambda inputs: inputs.change_id,
    ),
]
