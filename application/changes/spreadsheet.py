"""Records as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from countermand.application.changes.lens import Lens
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.records import Record
from countermand.domain.text import as_cell


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow("" if cell is None else as_cell(str(cell)) for cell in cells)
    return line.getvalue()


def as_csv(lens: Lens, kind: Kind, records: Sequence[Record]) -> str:
    """The concise fields, with references by name."""
    linked = lens.linked(records)
    fields = [field for field in kind.fields if field.concise and field is not ARCHIVED]
    lines = [csv_line(["id", *(column for field in fields for column in field.columns)])]
    for record in records:
        cells: list[str | None] = [record.id]
        for field in fields:
            stored = record.get(field.name)
            cells += field.cells(stored, linked) if stored else [None] * len(field.columns)
        lines.append(csv_line(cells))
    return "".join(lines)
