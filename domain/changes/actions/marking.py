"""Archiving and tagging a record of any of several kinds."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from countermand.domain.changes.actions.editing import Tags, tagged
from countermand.domain.changes.footprints import editing
from countermand.domain.changes.kinds import ARCHIVED, TAG_PREFIX, Kind, tag_field
from countermand.domain.changes.plans import Action, Edit, Plan, Records
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.inputs import Inputs, Line
from countermand.domain.refusals import invalid, not_found

_ARCHIVING = editing(fields=[ARCHIVED.name])
_TAGGING = editing(fields=[f"{TAG_PREFIX}*"])


class _OnRecord(Inputs):
    record: Line = Field(description="Its id.")


class _Tagging(_OnRecord):
    tags: Tags


def record_by_id(
    record_id: str, kinds: Sequence[Kind], records: Records, *, archived: bool = False
) -> Record:
    kind = next((kind for kind in kinds if kind.name == kind_of(record_id)), None)
    if kind is None or not is_id(record_id):
        names = ", ".join(kind.name for kind in kinds)
        raise invalid(
            "record",
            f"should be the id of one of: {names}",
            "Look it up with search, then pass its id.",
        )
    if not archived:
        return records.get(kind, record_id)
    record = records.load([record_id]).get(record_id)
    if record is None or not records.can_see(record):
        raise not_found(kind.name)
    return record


def archives_and_restores(kinds: Sequence[Kind]) -> list[Action[Any]]:
    def setting(value: str | None) -> Any:
        def plan(inputs: _OnRecord, records: Records) -> Plan:
            record = record_by_id(inputs.record, kinds, records, archived=True)
            return Plan([Edit(record, {ARCHIVED.name: value})])

        return plan

    return [
        Action(
            "archive_record",
            "Hide a record from lists, totals and search. Its links stay.",
            _OnRecord,
            setting("true"),
            touches=_ARCHIVING,
            works_on=kinds,
        ),
        Action(
            "restore_record",
            "Bring an archived record back.",
            _OnRecord,
            setting(None),
            touches=_ARCHIVING,
            works_on=kinds,
        ),
    ]


def tags_and_untags(kinds: Sequence[Kind]) -> list[Action[Any]]:
    def add(inputs: _Tagging, records: Records) -> Plan:
        record = record_by_id(inputs.record, kinds, records)
        return Plan([Edit(record, tagged(record.values, inputs.tags))])

    def remove(inputs: _Tagging, records: Records) -> Plan:
        record = record_by_id(inputs.record, kinds, records)
        return Plan([Edit(record, dict.fromkeys(map(tag_field, inputs.tags)))])

    return [
        Action(
            "add_tags",
            "Add tags to a record. Its others stay.",
            _Tagging,
            add,
            touches=_TAGGING,
            works_on=kinds,
        ),
        Action(
            "remove_tags",
            "Take tags off a record. Its others stay.",
            _Tagging,
            remove,
            touches=_TAGGING,
            works_on=kinds,
        ),
    ]
