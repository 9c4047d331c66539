"""Giving a custom field a type."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, create_model

from countermand.domain.access.needs import Need
from countermand.domain.changes.actions.bulk import all_matching, one_of
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.customs import CUSTOM_FIELD, CustomType, conformed, definitions
from countermand.domain.changes.footprints import creating, editing
from countermand.domain.changes.kinds import CUSTOM_PREFIX, CustomName, Kind, custom_field
from countermand.domain.changes.plans import Action, Create, Edit, Plan, Records
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Inputs, Line, Nested
from countermand.domain.refusals import invalid, refused
from countermand.domain.text import match_key


def defines_custom_fields(kinds: Sequence[Kind]) -> Action[Any]:
    def plan(inputs: Any, records: Records) -> Plan:
        kind, stored = records.kinds[inputs.applies_to], custom_field(inputs.name)
        records.check_access(kind)
        if (inputs.type == "choice") != bool(inputs.options):
            raise invalid("options", "are needed for a choice, and only for one")
        if stored.removeprefix(CUSTOM_PREFIX) in kind.declared:
            raise invalid("name", f"every {kind.name} already has that field")
        options = {match_key(option): option for option in inputs.options or ()}.values()
        values = {
            "name": inputs.name,
            "applies_to": kind.name,
            "type": inputs.type,
            "options": "\n".join(options) or None,
        }
        known = definitions(kind, records).get(stored)
        step = Edit(known, values) if known else Create(records.new_id(CUSTOM_FIELD), values)
        typed = Record(
            step.id, "", 0, {n: v for n, v in values.items() if v}, "", records.now, records.now
        )
        holders = (
            []
            if inputs.type == "text"
            else all_matching(kind, [Condition(stored, "not_empty")], records, archived=True)
        )
        return Plan(
            [step, *(Edit(holder, _converted(holder, stored, typed)) for holder in holders)]
        )

    inputs = create_model(
        "define_custom_field",
        __base__=Inputs,
        applies_to=(one_of(kinds), ...),
        name=(CustomName, ...),
        type=(CustomType, ...),
        options=(
            Nested[Annotated[list[Line], Field(max_length=40)]] | None,
            Field(None, description="A choice's."),
        ),
    )
    description = (
        "Give a custom field a type, or change it. Values that records already have must fit."
    )
    return Action(
        "define_custom_field",
        description,
        inputs,
        plan,
        need=Need(admin=True),
        works_on=kinds,
        touches=creating(CUSTOM_FIELD)
        | editing(CUSTOM_FIELD)
        | editing(fields=[f"{CUSTOM_PREFIX}*"]),
    )


def _converted(holder: Record, field: str, definition: Record) -> Mapping[str, str]:
    try:
        return {field: conformed(holder.values[field], definition)}
    except ValueError as error:
        raise refused(
            f"The value that {holder.id} has does not fit that type.",
            "Correct such values first, with bulk_update.",
            f'"{holder.values[field][:100]}" {error}.',
        ) from None
