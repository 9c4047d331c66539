"""Merging a duplicate. Undo separates the two again, as it reverses any other plan."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field, create_model

from countermand.domain.changes.actions.bulk import check_size, one_of
from countermand.domain.changes.footprints import editing, removing
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Action, Edit, Plan, Records, Remove
from countermand.domain.changes.records import Record, Values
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
        # Written even with no gap to fill, so that the kept record's own history shows the merge.
        absorbed = Edit(kept, _gains(kind, kept, duplicate) or {"name": kept.name}, insists=True)
        moves = [
            Edit(other, _repointed(records.kinds[other.kind], other, {duplicate.id: kept.id}))
            for other in referrers.values()
            if other.id not in (kept.id, duplicate.id)
        ]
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


def _gains(kind: Kind, kept: Record, duplicate: Record) -> Values:
    """A link between the two is dropped, or the kept record would refer to itself."""
    unlinked = {kept.id: "", duplicate.id: ""}
    own, other = ({**r.values, **_repointed(kind, r, unlinked)} for r in (kept, duplicate))
    merged = {name: own.get(name) or other.get(name) or None for name in own | other}
    return {name: value for name, value in merged.items() if value != kept.get(name)}


def _repointed(kind: Kind, record: Record, instead: Mapping[str, str]) -> dict[str, str]:
    """The references that change when each id in `instead` gives way to another, or to none."""
    return {
        field.name: " ".join(filter(None, dict.fromkeys(instead.get(t, t) for t in targets)))
        for field in kind.references
        if instead.keys() & (targets := field.targets(record.get(field.name)))
    }
