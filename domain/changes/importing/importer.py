"""What a connector declares so that a kind can be imported, and the plan that follows from it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from msgspec.structs import replace

from countermand.domain.changes.customs import definitions
from countermand.domain.changes.importing import references
from countermand.domain.changes.importing.cells import fields_of, read_figures, read_text
from countermand.domain.changes.importing.columns import (
    NAME_PARTS,
    SKIP,
    Vocabulary,
    chosen_targets,
    describe,
    map_columns,
)
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.matching import match_on, match_own_ids, match_rows
from countermand.domain.changes.importing.problems import listed, quoted, unreadable
from countermand.domain.changes.importing.steps import steps_of
from countermand.domain.changes.importing.table import Column, Import, Table
from countermand.domain.changes.kinds import CUSTOM_PREFIX, Kind
from countermand.domain.changes.plans import Action, Plan, Records
from countermand.domain.inputs import MAX_LINE_LENGTH
from countermand.domain.text import shorten


@dataclass(frozen=True, eq=False)
class Importer:
    kind: Kind
    """It has an `external_id`, or else `unique_by` is given."""
    vocabulary: Vocabulary
    _: KW_ONLY
    natural_key: str | None = None
    """The field on which a row matches when its id does not."""
    unique_by: Sequence[tuple[str, ...]] = ()
    """For a kind with no `external_id`, the fields that together say which record a row is."""
    creates: Collection[str] = ()
    """The kinds of which a row may create one just by naming it."""
    parents: Mapping[str, str] = field(default_factory=dict)
    """For a reference whose name counts only within another record, the column that names that."""
    check: Callable[[ImportDraft], None] | None = None
    """Reports rows that break rules of the connector's own, once they are read and matched."""
    stand_in_name: Callable[[ImportDraft, int], str | None] | None = None
    """Names a new record whose row does not. It sees references as the file wrote them."""
    resolvers: Mapping[str, Callable[[ImportDraft], None]] = field(default_factory=dict)
    """For references that take more than a name. Each gives every new record its value."""

    @cached_property
    def action(self) -> Action[Import]:
        # It may create owners, and whatever else its rows refer to.
        need = replace(self.kind.need, admin=True)
        plural = self.kind.plural
        name, description = re.sub(r"\W", "_", f"import {plural}"), f"Import a table of {plural}."
        return Action(
            name,
            description,
            Import,
            self.plan,
            need=need,
            background="if_large",
            listed=False,
            is_separable=True,
        )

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
        columns = self.columns_of(inputs)
        draft = self._draft(inputs.table, columns, records)
        fields = fields_of(self.kind, columns, definitions(self.kind, records))
        read_text(draft, columns, fields, self.vocabulary)
        match_own_ids(draft)
        if self.unique_by:
            self._resolve(draft)
            match_on(draft, self.unique_by)
        else:
            match_rows(draft, self.natural_key)
        read_figures(draft, columns, fields, inputs)
        self._name_rows(draft)
        if not self.unique_by:
            self._resolve(draft)
        if self.check:
            self.check(draft)
        steps = list(steps_of(draft, self.resolvers))
        draft.problems.check()
        return Plan([*steps, *draft.others], draft.notes)

    def columns_of(self, inputs: Import) -> dict[str, Column]:
        """The column of each field."""
        if not inputs.table.lines:
            raise unreadable("The file has headings but no rows", "Check what was exported.")
        columns = map_columns(inputs.table.columns, inputs.mapping, self.vocabulary)
        unknown = [quoted(c.heading) for n, c in columns.items() if n.startswith(CUSTOM_PREFIX)]
        if unknown and not self.kind.has_custom_fields:
            raise unreadable(
                f"Some columns are not known, and {self.kind.plural} have no custom fields",
                "Say what each is with --map COLUMN=FIELD, or leave it out with --map COLUMN=skip.",
                f"They are {listed(unknown)}.",
            )
        return columns

    def _draft(self, table: Table, columns: Mapping[str, Column], records: Records) -> ImportDraft:
        headings = {name: column.heading or name for name, column in columns.items()}
        draft = ImportDraft(
            self.kind, records, table.lines, headings, notes=list(describe(columns))
        )
        if table.left_out:
            lines = listed(list(map(str, table.left_out)))
            draft.notes.append(f"Lines left out as a title, a note, headings or a total: {lines}.")
        return draft

    def _resolve(self, draft: ImportDraft) -> None:
        for reference in self.kind.references:
            if reference.name in self.resolvers:
                self.resolvers[reference.name](draft)
            elif reference.name in draft.values:
                references.resolve(draft, reference, may_create=reference.to in self.creates)

    def _name_rows(self, draft: ImportDraft) -> None:
        """Only a whole name from the file replaces the one that a record has."""
        whole = draft.values[self.vocabulary.whole_name] = draft.column(self.vocabulary.whole_name)
        names = draft.values["name"] = draft.column("name")
        for row, parts in enumerate(zip(*map(draft.column, NAME_PARTS), strict=True)):
            if not whole[row] and (all if draft.existing[row] else any)(parts):
                whole[row] = shorten(" ".join(filter(None, parts)), MAX_LINE_LENGTH)
            if self.stand_in_name and not (names[row] or draft.existing[row]):
                names[row] = shorten(self.stand_in_name(draft, row) or "", MAX_LINE_LENGTH)
