"""Holds imported stages and custom field definitions to the rules of their own actions."""

from collections import defaultdict

from countermand.domain.kit import Edit, ImportDraft, Refusal, custom_field, match_key
from countermand.domain.signal.actions import DEFINE_CUSTOM_FIELD
from countermand.domain.signal.stages import MAX_STAGES_PER_PIPELINE, STATUSES, stages_of


def check_stages(draft: ImportDraft) -> None:
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row in range(len(draft.lines)):
        if pipeline := draft.value(row, "pipeline"):
            rows_of[pipeline].append(row)
        for fixed in ("pipeline", "status"):
            if draft.current(row, fixed) not in (None, draft.value(row, fixed)):
                draft.report(row, fixed, f"a stage's {fixed} cannot change")
    for pipeline, rows in rows_of.items():
        _check_pipeline(draft, pipeline, rows)


def _check_pipeline(draft: ImportDraft, pipeline: str, rows: list[int]) -> None:
    in_file = {record.id for row in rows if (record := draft.existing[row])}
    others = [stage for stage in stages_of(pipeline, draft.records) if stage.id not in in_file]
    names = {match_key(stage.name) for stage in others}
    statuses = {stage.values["status"] for stage in others}
    for row in rows:
        if (name := match_key(draft.value(row, "name") or "")) in names:
            draft.report(row, "name", "the pipeline already has a stage of that name")
        names.add(name)
        statuses.add(draft.value(row, "status") or STATUSES[0])
    if len(names) > MAX_STAGES_PER_PIPELINE:
        draft.report(rows[-1], "", f"a pipeline has at most {MAX_STAGES_PER_PIPELINE} stages")
    if not statuses.issuperset(STATUSES):
        draft.report(rows[0], "pipeline", "a pipeline needs an open, a won and a lost stage")


def check_definitions(draft: ImportDraft) -> None:
    """Values that records already have must fit, and are rewritten in their type's form."""
    converted: dict[str, Edit] = {}
    defined: set[tuple[str | None, ...]] = set()
    for row, known in enumerate(draft.existing):
        given = {name: draft.value(row, name) for name in ("name", "applies_to", "type")}
        options = (draft.value(row, "options") or "").splitlines() or None
        try:
            inputs = DEFINE_CUSTOM_FIELD.inputs.parse(given | {"options": options})
            definition, *holders = DEFINE_CUSTOM_FIELD.plan_one(inputs, draft.records).steps
        except Refusal as refusal:
            draft.report_refusal(row, refusal)
            continue
        same = definition.record if isinstance(definition, Edit) else None
        name = custom_field(inputs.name)
        if (known and known != same) or (inputs.applies_to, name) in defined:
            draft.report(row, "name", "a custom field is defined once, and cannot be renamed")
        defined.add((inputs.applies_to, name))
        draft.existing[row] = same
        for edit in holders:
            assert isinstance(edit, Edit)
            earlier = converted.get(edit.id, edit)
            converted[edit.id] = Edit(edit.record, {**earlier.values, **edit.values})
    draft.others += converted.values()
