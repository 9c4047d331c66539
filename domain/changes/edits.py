"""Edits at apply: new values for fields that the card showed, and for nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

from countermand.domain.changes.cards import Card
from countermand.domain.changes.kinds import TAG_PREFIX
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.records import Write, transitions
from countermand.domain.inputs import printable_name
from countermand.domain.refusals import Refusal, invalid


def editable_fields(action: AnyAction, card: Card) -> list[str]:
    """The action's inputs for which the card's main record shows a new value."""
    # A file is not read again, nor a look-up repeated, so neither would follow an edit.
    if card.rewind or action.planned_inputs is not action.inputs:
        return []
    shown = [row.field for main in card.changes[:1] for row in main.fields if row.after is not None]
    return [name for name in dict.fromkeys(shown) if name in action.inputs.model_fields]


def with_edits(
    action: AnyAction, card: Card, inputs: Mapping[str, Any], edits: Mapping[str, Any]
) -> dict[str, Any]:
    editable = editable_fields(action, card)
    if unshown := [name for name in edits if name not in editable]:
        raise _not_shown(printable_name(unshown[0]), editable)
    given = action.inputs.parse({**inputs, **edits}).model_dump(mode="json", exclude_unset=True)
    # Editing one custom field must not drop the others.
    return {
        name: {**inputs.get(name, {}), **value} if isinstance(value, dict) else value
        for name, value in given.items()
    }


def check_within_card(
    action: AnyAction, card: Card, previewed: Sequence[Write], edited: Sequence[Write]
) -> None:
    """Refuses edits that, once planned, would touch something the preview did not."""
    if not _footprint(edited) <= _footprint(previewed):
        raise _not_shown("edits", editable_fields(action, card))


def _footprint(writes: Sequence[Write]) -> set[tuple[str, str, str]]:
    """Tags are stored apart, but shown as one field."""
    return {
        (write.topic, write.record.id, TAG_PREFIX if field.startswith(TAG_PREFIX) else field)
        for write in writes
        for field in transitions(write)
    }


def _not_shown(name: str, editable: Sequence[str]) -> Refusal:
    return invalid(
        name,
        f"only fields that the card showed can be edited ({', '.join(editable) or 'here, none'})",
        "The token is still good. To change something else, preview again.",
    )
