"""What a connector declares so that a kind can be imported, and the plan that follows from it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import msgspec
from msgspec.structs import replace

from countermand.domain.changes.importing import references
from countermand.domain.changes.importing.cells import read_figures, read_text
from countermand.domain.changes.importing.columns import (
    NAME_PARTS,
    SKIP,
    Vocabulary,
    chosen_targets,
    describe,
    map_columns,
)
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.matching import match_rows
from countermand.domain.changes.importing.problems import listed, unreadable
from countermand.domain.changes.importing.table import Column, Import
from countermand.domain.changes.kinds import CUSTOM_PREFIX, Kind
from countermand.domain.changes.plans import Action, Create, Edit, Plan, Records
from countermand.domain.changes.rules import MAX_FIELDS_PER_RECORD, MAX_RECORD_BYTES
from countermand.domain.inputs import MAX_LINE_LENGTH
from countermand.domain.text import shorten


@dataclass(frozen=True, eq=False)
class Importer:
    kind: Kind
    """It has an `external_id` and custom fields."""
    vocabulary: Vocabulary
    _: KW_ONLY
    natural_key: str | None = None
    """The field on which a row matches when its id does not."""
    stand_in_name: Callable[[ImportDraft, int], str | None] | None = None
    """Names a new record whose row does not. It sees references as the file wrote them."""
    resolvers: Mapping[str, Callable[[ImportDraft], None]] = field(default_factory=dict)
    """For references that take more than a name. Each gives every new record its value."""

    @cached_property
    def action(self) -> Action[Import]:
        # It may create owners, and whatever else its rows refer to.
        need = replace(self.kind.need, admin=True)
        name, description = f"import_{self.kind.plural}", f"Import a table of {self.kind.plural}."
        return Action(name, description, Import, self.plan, need=need, listed=False)

    def without_skipped(self, inputs: Import) -> Import:
        """Inputs are logged, so a skipped column's cells are emptied before they get that far."""
        table = inputs.table
        chosen = chosen_targets(table.columns, inputs.mapping, self.vocabulary)
        columns = [
            Column(heading=column.heading, cells=[""] * len(table.lines))
            if chosen.get(index) == SKIP
            else column
            for index, column in enumerate(table.columns)
        ]
        return inputs.model_copy(update={"table": table.model_copy(update={"columns": columns})})

    def plan(self, inputs: Import, records: Records) -> Plan:
        draft = self._read(inputs, records)
        match_rows(draft, self.natural_key)
        read_figures(draft, inputs)
        self._name_rows(draft)
        for reference in self.kind.references:
            if reference.name in self.resolvers:
                self.resolvers[reference.name](draft)
            elif reference.name in draft.values:
                references.resolve(draft, reference)
        steps = list(self._steps(draft))
        draft.problems.check()
        return Plan([*steps, *draft.created], draft.notes)

    def _read(self, inputs: Import, records: Records) -> ImportDraft:
        table = inputs.table
        if not table.lines:
            raise unreadable("The file has headings but no rows", "Check what was exported.")
        columns = map_columns(table.columns, inputs.mapping, self.vocabulary)
        headings = {name: column.heading or name for name, column in columns.items()}
        draft = ImportDraft(
            self.kind, records, table.lines, headings, notes=list(describe(columns))
        )
        if table.left_out:
            lines = listed(list(map(str, table.left_out)))
            draft.notes.append(f"Lines left out as a title, a note, headings or a total: {lines}.")
        read_text(draft, columns)
        return draft

    def _name_rows(self, draft: ImportDraft) -> None:
        """Only a whole name from the file replaces the one that a record has."""
        names = draft.column("name")
        for row, parts in enumerate(zip(*map(draft.column, NAME_PARTS), strict=True)):
            if names[row] or (draft.existing[row] and not all(parts)):
                continue
            name = " ".join(filter(None, parts))
            if not name and self.stand_in_name:
                name = self.stand_in_name(draft, row) or ""
            names[row] = shorten(name, MAX_LINE_LENGTH)
            if not name:
                advice = (
                    "" if "name" in draft.headings else "; name its column with --map COLUMN=name"
                )
                draft.report(row, "name", f"a new {self.kind.name} needs a name{advice}")
        draft.values["name"] = names

    def _steps(self, draft: ImportDraft) -> Iterator[Create | Edit]:
        kind, records = self.kind, draft.records
        custom = [name for name in draft.values if name.startswith(CUSTOM_PREFIX)]
        names = [name for name in kind.declared if name in draft.values] + custom
        defaults = {
            field.name: default
            for field in kind.fields
            if field.name not in self.resolvers and (default := field.default(records))
        }
        for row, cells in enumerate(zip(*map(draft.column, names), strict=True)):
            values = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
            record = draft.existing[row]
            whole = (record.values if record else defaults) | values
            if len(whole) > MAX_FIELDS_PER_RECORD:
                draft.report(row, "", f"a record holds at most {MAX_FIELDS_PER_RECORD} fields")
            elif len(msgspec.json.encode(whole)) > MAX_RECORD_BYTES:
                draft.report(row, "", f"a record holds at most {MAX_RECORD_BYTES:,} bytes")
            yield Edit(record, values) if record else Create(records.new_id(kind), whole)
