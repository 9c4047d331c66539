"""The tools that make one change at once, and undo."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from msgspec import Struct, structs
from pydantic import Field, create_model

from countermand.application.gps.conventions import InOrganization, given_item, text_note
from countermand.application.kit import Call, Made, Receipt, Tool, ToolKind, make, undo
from countermand.domain.gps import actions
from countermand.domain.gps.progress import ALREADY_COUNTED, RECORD_PROGRESS
from countermand.domain.kit import UNDO_WINDOW, AnyAction, Inputs, Line, as_number, fence

_RETRY_NOTE = "An identical call within 10 minutes is a replay."


class Done(Struct, frozen=True, omit_defaults=True, kw_only=True):
    organization_id: str
    id: str
    title: str
    change_id: str | None
    summary: str
    fields: list[Any]
    replayed: bool
    undo_until: datetime | None = None
    url: str | None = None


class Measured(Done, frozen=True, omit_defaults=True, kw_only=True):
    current_value: float | None = None
    already_counted: bool = False


def in_organization(action: AnyAction, name: str) -> type[Inputs]:
    return create_model(name, __base__=(InOrganization, action.inputs))


def own_inputs(inputs: Inputs) -> dict[str, Any]:
    return inputs.model_dump(exclude={"organization_id"}, exclude_unset=True)


def undo_until(made: Made) -> datetime | None:
    return made.at + UNDO_WINDOW if made.card.undoable else None


def makes(action: AnyAction, title: str, kind: ToolKind, note: str = "") -> Tool[Any]:
    async def run(call: Call, inputs: Inputs) -> Done:
        # A replayed setting would answer with a value that someone may have changed since.
        adds = kind is ToolKind.ADDS or getattr(inputs, "add", None) is not None
        made = await make(call, action, action.inputs.parse(own_inputs(inputs)), keyed=adds)
        done = _done(call, kind, made)
        return _measured(done, made) if kind is ToolKind.CHECK_IN else done

    note = _RETRY_NOTE if kind is ToolKind.ADDS else note
    return Tool(
        action.name,
        title=title,
        description=" ".join(
            filter(None, (action.description, note, text_note("title", "fields")))
        ),
        kind=kind,
        need=action.need,
        inputs=in_organization(action, action.name),
        output=Measured if kind is ToolKind.CHECK_IN else Done,
        run=run,
        subject=given_item,
        open_world=action.emails,
    )


def _done(call: Call, kind: ToolKind, made: Made) -> Done:
    main, card = next(iter(made.records.values())), made.card
    return Done(
        organization_id=call.authority.workspace.id,
        id=main.id,
        title=main.name,
        change_id=made.change,
        summary=card.summary,
        fields=card.changes[0].fields if card.changes else [],
        replayed=made.replayed,
        undo_until=undo_until(made),
        url=None if kind is ToolKind.REMOVES else call.url_of(main.id),
    )


def _measured(done: Done, made: Made) -> Measured:
    objective = made.records[done.id]
    answer = structs.asdict(done)
    if not objective.get("sync_source"):
        answer["current_value"] = as_number(Decimal(objective.values["current_value"]))
    if fence(ALREADY_COUNTED) in made.card.notes:
        answer |= {"summary": ALREADY_COUNTED, "already_counted": True}
    return Measured(**answer)


class UndoChange(InOrganization):
    change_id: Line = Field(description="From a write's answer, or from list_changes.")


async def undo_change(call: Call, inputs: UndoChange) -> Receipt:
    return await undo(call, inputs.change_id)


WRITE_TOOLS: list[Tool[Any]] = [
    makes(actions.CREATE_GOAL, "Create a goal", ToolKind.ADDS),
    makes(actions.UPDATE_GOAL, "Update a goal", ToolKind.REPLACES),
    makes(actions.CREATE_OBJECTIVE, "Create an objective", ToolKind.ADDS),
    makes(actions.UPDATE_OBJECTIVE, "Update an objective", ToolKind.REPLACES),
    makes(
        RECORD_PROGRESS,
        "Record an objective's progress",
        ToolKind.CHECK_IN,
        "An identical add within 10 minutes is a replay, so give each real one its own external_id"
        " or note.",
    ),
    makes(actions.CREATE_ACTION, "Create an action", ToolKind.ADDS),
    makes(actions.UPDATE_ACTION, "Update an action", ToolKind.REPLACES),
    makes(actions.CREATE_MEETING, "Create a meeting", ToolKind.ADDS),
    makes(actions.UPDATE_MEETING, "Update a meeting", ToolKind.REPLACES),
    makes(actions.UPDATE_POSITION, "Update a position", ToolKind.REPLACES),
    makes(actions.REMOVE_EMPTY_POSITION, "Remove an empty position", ToolKind.REMOVES),
    Tool(
        "undo_change",
        title="Undo a change",
        description="Takes back all of a change made in the last 7 days; of a batch, exactly the"
        " items applied. Later additions and edits to other fields stay. Safe to retry."
        f" {text_note('card')}",
        kind=ToolKind.REPLACES,
        inputs=UndoChange,
        output=Receipt,
        run=undo_change,
        subject=given_item,
    ),
]
