"""Changing every record that passes some filters, as one change."""

from collections.abc import Sequence
from typing import Any, Literal

import pydantic
from pydantic import Field, create_model

from countermand.domain.changes.actions.editing import edit_of, setting_inputs
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.footprints import editing
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.plans import Action, Edit, Plan, Records
from countermand.domain.changes.records import Record
from countermand.domain.changes.where import Where, conditions_of
from countermand.domain.inputs import Inputs, Nested
from countermand.domain.refusals import invalid, refused
from countermand.domain.text import counted

MAX_BULK_RECORDS = 20_000


def one_of(kinds: Sequence[Kind]) -> Any:
    return Literal[tuple(kind.name for kind in kinds)]


def all_matching(
    kind: Kind, conditions: Sequence[Condition], records: Records, *, archived: bool = False
) -> list[Record]:
    count = sum(
        tally.count for tally in records.tally(kind, conditions, archived=archived).values()
    )
    check_size(count, "Narrow it, and make the change in several steps.")
    return records.matching(kind, conditions, archived=archived)


def bulk_updates(kinds: Sequence[Kind]) -> Action[Any]:
    settings = {kind.name: (kind, setting_inputs(kind)) for kind in kinds}

    def plan(inputs: Any, records: Records) -> Plan:
        kind, model = settings[inputs.kind]
        given = model.parse(inputs.set or {})
        if not inputs.where:
            raise invalid("where", "needs at least one filter")
        if not (given.model_fields_set or inputs.archived is not None):
            raise invalid("set", "give fields to set, or archived")
        conditions = conditions_of(kind, inputs.where, records)
        found = all_matching(kind, conditions, records, archived=inputs.archived is False)
        archiving = (
            {} if inputs.archived is None else {ARCHIVED.name: "true" if inputs.archived else None}
        )
        edits = [
            Edit(record, edit_of(kind, given, record, records) | archiving) for record in found
        ]
        notes = [f"The filters match {counted(len(found), kind.name, kind.plural)}."]
        notes += [
            f"Only amounts in {' or '.join(condition.values)} can match."
            for condition in conditions
            if condition.test == "in_currency"
        ]
        return Plan(edits, notes=notes)

    inputs = create_model(
        "bulk_update",
        __base__=Inputs,
        kind=(one_of(kinds), ...),
        where=(
            Where,
            Field(description="A record must pass them all. A deal also has status and pipeline."),
        ),
        set=(
            Nested[dict[str, Any]] | None,
            Field(None, description="The fields of the kind's update action."),
        ),
        archived=(
            pydantic.StrictBool | None,
            Field(None, description="Archives them, or restores them."),
        ),
    )
    description = (
        f"Change all the records that pass some filters, up to {MAX_BULK_RECORDS:,}, as one change."
    )
    return Action(
        "bulk_update",
        description,
        inputs,
        plan,
        works_on=kinds,
        is_separable=True,
        touches=editing(),
    )


def check_size(count: int, hint: str) -> None:
    if count > MAX_BULK_RECORDS:
        raise refused(
            f"That is {count:,} records, and one change can edit {MAX_BULK_RECORDS:,}.", hint
        )
