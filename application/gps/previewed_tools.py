"""The six changes that are previewed first: a preview tool, and the one tool that applies it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from msgspec import Struct, structs
from pydantic import Field

from countermand.application.gps.conventions import (
    Error,
    InOrganization,
    error_of,
    given_item,
    text_note,
)
from countermand.application.gps.objectives import followed_by, standing
from countermand.application.gps.write_tools import in_organization, own_inputs, undo_until
from countermand.application.kit import (
    UNLISTED,
    Call,
    Followed,
    Lens,
    Made,
    Tool,
    ToolKind,
    make_previewed,
    preview,
    read_now,
)
from countermand.domain.gps import actions
from countermand.domain.gps.kinds import OBJECTIVE
from countermand.domain.gps.progress import RECORD_PROGRESS_BATCH
from countermand.domain.gps.sync import SET_OBJECTIVE_SYNC, ObjectiveSync, sync_values
from countermand.domain.gps.templates import APPLY_TEMPLATE
from countermand.domain.kit import (
    AnyAction,
    Card,
    Inputs,
    Item,
    ItemStatus,
    Line,
    Nested,
    ServiceDown,
    Untrusted,
    Whole,
    as_number,
    refused,
)

_TEXT_NOTE = text_note("title", "fields")


class Outcome(Struct, frozen=True, omit_defaults=True):
    index: int
    status: ItemStatus
    id: str | None = None
    title: Untrusted | None = None
    fields: list[Any] = []
    url: str | None = None
    error: Error | None = None


class Previewed(Struct, frozen=True, omit_defaults=True):
    organization_id: str
    preview_token: str
    expires_at: datetime
    summary: str
    items: list[Annotated[Outcome, UNLISTED]]
    notes: list[Untrusted] = []


class PreviewedSync(Previewed, frozen=True, omit_defaults=True):
    source: dict[str, Any] | None = None


class Applied(Struct, frozen=True, omit_defaults=True):
    organization_id: str
    change_id: str | None
    summary: str
    items: list[Annotated[Outcome, UNLISTED]]
    replayed: bool
    undo_until: datetime | None = None


class AppliedSync(Applied, frozen=True, omit_defaults=True):
    objective: dict[str, Any] | None = None


class Apply(InOrganization):
    preview_token: Line


class ApplySkipping(Apply):
    skip: Nested[Annotated[list[Whole], Field(max_length=25)]] | None = Field(
        None, description="Indexes of previewed items to leave out, from 0."
    )


def pair(
    action: AnyAction, preview_name: str, subject: str, takes: type[Apply] = Apply
) -> tuple[Tool[Any], Tool[Any]]:
    async def run_preview(call: Call, inputs: Inputs) -> Previewed:
        return await _preview(call, action, inputs)

    async def run_apply(call: Call, inputs: Apply) -> Applied:
        skip = inputs.skip or () if isinstance(inputs, ApplySkipping) else ()
        return _applied(call, await make_previewed(call, action, inputs.preview_token, skip))

    return (
        Tool(
            preview_name,
            title=f"Preview {subject}",
            description=f"Changes nothing. Shows what {action.name} would do, item by item, with"
            f" the preview_token that it takes, good once for 15 minutes. {_TEXT_NOTE}",
            kind=ToolKind.PREVIEW,
            need=action.need,
            inputs=in_organization(action, preview_name),
            output=Previewed,
            run=run_preview,
            subject=given_item,
        ),
        Tool(
            action.name,
            title=f"Apply {subject}",
            description=f"{action.description} Takes the token from {preview_name}, once the person"
            f" agrees. Read each item's status: the first to fail stops the rest. {_TEXT_NOTE}",
            kind=ToolKind.ADDS,
            need=action.need,
            inputs=takes,
            output=Applied,
            run=run_apply,
            subject=given_item,
            open_world=action.emails,
        ),
    )


async def _preview(call: Call, action: AnyAction, inputs: Inputs) -> Previewed:
    made = await preview(call, action, own_inputs(inputs))
    card, organization = made.card, call.authority.workspace.id
    items = [_outcome(call, item) for item in _items(card, "ready")]
    return Previewed(organization, made.token, made.expires_at, _summary(card), items, card.notes)


def _applied(call: Call, made: Made) -> Applied:
    items = [_outcome(call, item) for item in _items(made.card, "applied")]
    organization, summary = call.authority.workspace.id, _summary(made.card)
    change = made.change if made.card.changes else None
    return Applied(organization, change, summary, items, made.replayed, undo_until(made))


def _summary(card: Card) -> str:
    counts = Counter(item.status for item in card.items)
    if counts.keys() <= {"ready", "applied"}:
        return card.summary
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    return f"{card.summary if card.changes else 'Changes nothing.'} Items: {tally}."


def _items(card: Card, status: ItemStatus) -> Sequence[Item]:
    """A change that is no batch is its own one item."""
    return card.items or [Item(0, status, card.changes)]


def _outcome(call: Call, item: Item) -> Outcome:
    if not item.changes:
        return Outcome(item.index, item.status, error=error_of(item.error) if item.error else None)
    main = item.changes[0]
    url = call.url_of(main.id) if item.status == "applied" else None
    return Outcome(item.index, item.status, main.id, main.name, list(main.fields), url)


async def _preview_sync(call: Call, inputs: ObjectiveSync) -> PreviewedSync:
    def to_follow(lens: Lens) -> Followed | None:
        objective = lens.get(OBJECTIVE, inputs.objective)
        values = sync_values(inputs, objective, lens.me, lens.authority.workspace.currency)
        return followed_by({**objective.values, **values}) if values["sync_source"] else None

    source = None
    if followed := await call.read(to_follow):
        try:
            reading = await read_now(call, followed)
        except ServiceDown as down:  # GPS's `internal` is for its own failures.
            raise refused(down.message, down.hint) from None
        source = {
            "value": as_number(reading.value),
            "records": reading.record_count,
            "leaves_out": reading.left_out,
        }
    shown = await _preview(call, SET_OBJECTIVE_SYNC, inputs)
    return PreviewedSync(**structs.asdict(shown), source=source)


async def _set_sync(call: Call, inputs: Apply) -> AppliedSync:
    made = await make_previewed(call, SET_OBJECTIVE_SYNC, inputs.preview_token, ())
    now = await call.read(lambda lens: [standing(call, lens, r) for r in made.records.values()])
    return AppliedSync(**structs.asdict(_applied(call, made)), objective=next(iter(now), None))


_PREVIEW_SYNC, _SET_SYNC = pair(SET_OBJECTIVE_SYNC, "preview_objective_sync", "an objective's sync")
_PREVIEW_PROGRESS, _RECORD_PROGRESS = pair(
    RECORD_PROGRESS_BATCH, "preview_progress_batch", "a batch of check-ins", ApplySkipping
)

PREVIEWED_TOOLS: list[Tool[Any]] = [
    _PREVIEW_PROGRESS,
    replace(_RECORD_PROGRESS, kind=ToolKind.CHECK_IN),
    *pair(actions.CREATE_ACTIONS, "preview_actions_batch", "a batch of actions", ApplySkipping),
    *pair(actions.CREATE_POSITIONS, "preview_org_chart_positions", "org chart positions"),
    *pair(actions.FILL_TIMESHEET, "preview_timesheet_entries", "timesheet entries"),
    *pair(APPLY_TEMPLATE, "preview_strategy_template", "a strategy template"),
    replace(
        _PREVIEW_SYNC,
        description="Changes nothing. Reads the source live, as the person, and shows the value"
        " that the objective would have, with the preview_token for set_objective_sync."
        " signal_won_deals totals or counts the won deals that closed between the dates."
        " Google Analytics and JSON sources, which an admin connects, are then read every hour."
        f" {_TEXT_NOTE}",
        output=PreviewedSync,
        run=_preview_sync,
        open_world=True,
    ),
    replace(
        _SET_SYNC,
        description=f"{SET_OBJECTIVE_SYNC.description} Takes preview_objective_sync's token."
        f" {_TEXT_NOTE}",
        output=AppliedSync,
        run=_set_sync,
        kind=ToolKind.REPLACES,
    ),
]
