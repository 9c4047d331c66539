"""Merging a duplicate. Undo separates the two again, as it reverses any other plan."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, create_model

from countermand.domain.changes.actions.bulk import check_size, one_of
from countermand.domain.changes.footprints import editing, removing
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Action, Edit, Plan, Records, Remove
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Inputs, Line
from countermand.domain.refusals import Reason, Refusal, invalid

MERGE_RECORDS = "merge_records"


def merges(kinds: Sequence[Kind]) -> Action[Any]:
    def plan(inputs: Any, records: Records) -> Plan:
        kind = records.kinds[inputs.kind]
        kept, duplicate = records.get(kind, inputs.keep), records.get(kind, inputs.duplicate)
        if kept.id == duplicate.id:
            raise invalid("duplicate", "is the record to keep")
        referrers = {referrer.id: referrer for referrer in records.referrers([duplicate.id])}
        check_size(len(referrers), "Move some of them with bulk_update first.")
        if not all(map(records.can_see, referrers.values())):
            raise Refusal(
                Reason.PERMISSION_DENIED,
                "Records that this connection cannot see refer to the duplicate.",
                "Ask someone who sees everything to merge them.",
            )
        gaps = {name: value for name, value in duplicate.values.items() if name not in kept.values}
        moves = [Edit(r, _repointed(r, duplicate.id, kept.id, records)) for r in referrers.values()]
        # Written even with no gap to fill, so that the kept record's own history shows the merge.
        absorbed = Edit(kept, gaps or {"name": kept.name}, insists=True)
        note = "Where both have a value, the kept record's stays and the duplicate's goes."
        return Plan([absorbed, Remove(duplicate), *moves], notes=[note])

    inputs = create_model(
        MERGE_RECORDS,
        __base__=Inputs,
        kind=(one_of(kinds), ...),
        keep=(Line, Field(description="Its id or name.")),
        duplicate=(Line, Field(description="Its id or name. It is removed.")),
    )
    description = (
        "Merge a duplicate into a record: it fills the gaps, and what referred to it moves over."
    )
    return Action(
        MERGE_RECORDS, description, inputs, plan, works_on=kinds, touches=editing() | removing()
    )


def _repointed(referrer: Record, old: str, new: str, records: Records) -> dict[str, str | None]:
    return {
        field.name: " ".join(dict.fromkeys(new if target == old else target for target in targets))
        for field in records.kinds[referrer.kind].references
        if old in (targets := field.targets(referrer.get(field.name)))
    }
