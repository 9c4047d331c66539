"""Rewinding, as one more pair of a preview tool and the tool that applies it."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from countermand.application.gps.conventions import given_item, text_note
from countermand.application.gps.previewed_tools import Apply
from countermand.application.gps.write_tools import in_organization, own_inputs, undo_until
from countermand.application.kit import Call, Tool, ToolKind, make_previewed, preview
from countermand.domain.kit import REWIND, Card, Inputs


class PreviewedRewind(Struct, frozen=True):
    organization_id: str
    preview_token: str
    expires_at: datetime
    card: Card


class AppliedRewind(Struct, frozen=True, omit_defaults=True):
    organization_id: str
    change_id: str | None
    card: Card
    replayed: bool
    undo_until: datetime | None = None


async def _preview(call: Call, inputs: Inputs) -> PreviewedRewind:
    made = await preview(call, REWIND, own_inputs(inputs))
    return PreviewedRewind(call.authority.workspace.id, made.token, made.expires_at, made.card)


async def _rewind(call: Call, inputs: Apply) -> AppliedRewind:
    made = await make_previewed(call, REWIND, inputs.preview_token, ())
    organization = call.authority.workspace.id
    return AppliedRewind(organization, made.change, made.card, made.replayed, undo_until(made))


REWIND_TOOLS: list[Tool[Any]] = [
    Tool(
        "preview_rewind",
        title="Preview a rewind",
        description="Changes nothing. Shows what taking back all that this connection, the person"
        " or one of their apps changed in a time window would do, and in `card.rewind.leftovers`"
        " what would stay and why. Its preview_token is for rewind_changes, good once for 15"
        f" minutes. {text_note('card')}",
        kind=ToolKind.PREVIEW,
        inputs=in_organization(REWIND, "preview_rewind"),
        output=PreviewedRewind,
        run=_preview,
    ),
    Tool(
        REWIND.name,
        title="Apply a rewind",
        description="Takes back the previewed changes as one change, which undo_change can undo."
        " Later edits by others stay. Takes the token from preview_rewind, once the person agrees."
        f" {text_note('card')}",
        kind=ToolKind.REPLACES,
        inputs=Apply,
        output=AppliedRewind,
        run=_rewind,
        subject=given_item,
    ),
]
