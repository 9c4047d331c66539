"""The widgets of the standard tools: the change card, and a record of any kind."""

from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from countermand.application.schemas import input_schema
from countermand.application.widgets import Widget
from countermand.domain.inputs import Inputs

_VIEWS = files(__package__) / "views"
_EDITOR_KEYS = ("type", "format", "enum", "maxLength")

CARD_FILES = (_VIEWS / "card.js", _VIEWS / "editing.js", _VIEWS / "change.js", _VIEWS / "card.css")
"""Gives a widget `previewChange`, for a button that previews a change."""


def editors_of(inputs: type[Inputs], names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """What the card has to know of these inputs, to offer the right control for each."""
    schemas = input_schema(inputs)["properties"]
    return {n: {key: schemas[n][key] for key in _EDITOR_KEYS if key in schemas[n]} for n in names}


STANDARD_WIDGETS = [
    Widget(
        "change",
        title="Change card",
        description="What a change does, from what to what, with buttons to edit, apply and undo.",
        tools=["preview_change", "apply_change", "undo_change"],
        reads=[
            "token",
            "expires_at",
            "editable",
            "change_id",
            "status",
            "at",
            "edits",
            "undo_until",
            "action",
            "card.summary",
            "card.changes",
            "card.undoable",
            "card.counts",
            "card.records_not_shown",
            "card.notes",
            "card.items",
        ],
        extras=["editors", "change_id", "at"],
        calls=["preview_change", "apply_change", "undo_change", "fetch"],
        files=[*CARD_FILES, _VIEWS / "change_widget.js"],
    ),
    Widget(
        "record",
        title="Record",
        description="A record of any kind with its fields, or a change with its status and card.",
        tools=["fetch"],
        reads=["*"],
        calls=["fetch", "undo_change"],
        files=[*CARD_FILES, _VIEWS / "record.js"],
    ),
]
