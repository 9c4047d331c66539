"""Turns each row of a finished draft into a step, and reports those that break a kind's rules."""

import re
from collections.abc import Collection, Iterator

from countermand.domain.changes.fields import LongText
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.tags import TAGS, tags_in
from countermand.domain.changes.kinds import ARCHIVED, CUSTOM_PREFIX, Kind
from countermand.domain.changes.plans import Create, Edit
from countermand.domain.changes.records import Record, Values
from countermand.domain.changes.rules import why_too_large
from countermand.domain.refusals import Refusal


def steps_of(draft: ImportDraft, resolved: Collection[str]) -> Iterator[Create | Edit]:
    """`resolved` names the fields that already have their value in every new record."""
    kind, records = draft.kind, draft.records
    custom = [name for name in draft.values if name.startswith(CUSTOM_PREFIX)]
    names = [name for name in kind.declared if name in draft.values] + custom
    tags = draft.read(TAGS, tags_in)
    defaults = {
        field.name: default
        for field in kind.fields
        if field.name not in resolved and (default := field.default(records))
    }
    initials = {field.name: field.initial for field in kind.fields if field.initial}
    for row, cells in enumerate(zip(*map(draft.column, names), strict=True)):
        values: dict[str, str | None] = {n: c for n, c in zip(names, cells, strict=True) if c}
        if values.get(ARCHIVED.name) == "false":
            values[ARCHIVED.name] = None
        if record := draft.existing[row]:
            values = {n: v for n, v in values.items() if not _is_same(kind, n, record.get(n), v)}
            values |= {n: tag for n, tag in (tags[row] or {}).items() if n not in record.values}
            _check(draft, row, {**record.values, **values}, values)
            yield Edit(record, values)
            continue
        values |= tags[row] or {}
        # An export leaves a cell blank only where the record had no value.
        if row not in draft.exported:
            values |= {n: default for n, default in defaults.items() if n not in values}
            values |= {
                n: first(values, records) for n, first in initials.items() if n not in values
            }
        _check(draft, row, values, ())
        yield Create(records.new_id(kind), values)


def _is_same(kind: Kind, name: str, held: str | None, given: str | None) -> bool:
    """Reading a file evens out line endings and odd spaces, which is no reason to rewrite them."""
    if held == given or held is None or held.isprintable():
        return held == given
    if isinstance(kind.field(name), LongText):
        return re.sub("\r\n?", "\n", held) == given
    return " ".join(held.split()) == given


def _check(draft: ImportDraft, row: int, values: Values, edited: Collection[str]) -> None:
    kind, now = draft.kind, draft.records.now
    for name in kind.required_fields:
        if not values.get(name):
            advice = "" if name in draft.headings else f"; name its column with --map COLUMN={name}"
            draft.report(row, name, f"a new {kind.name} needs a {name}{advice}")
    if problem := why_too_large(values):
        draft.report(row, "", problem)
    try:
        if kind.guard and edited and (record := draft.existing[row]):
            kind.guard(record, edited)
        if kind.check and not draft.problems.has(draft.lines[row]):
            held = {name: value for name, value in values.items() if value}
            kind.check(Record(f"{kind.name}:", "", 0, held, "", now, now))
    except Refusal as refusal:
        draft.report_refusal(row, refusal)
