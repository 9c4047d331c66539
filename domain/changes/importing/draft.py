"""An import while it is planned: a list of values for each field, refined step by step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from countermand.domain.changes.importing.problems import Problems, quoted
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import Create, Edit, Records
from countermand.domain.changes.records import Record
from countermand.domain.refusals import Refusal

T = TypeVar("T")


@dataclass
class ImportDraft:
    kind: Kind
    records: Records
    lines: Sequence[int]
    headings: dict[str, str]
    values: dict[str, list[str | None]] = field(default_factory=dict)
    existing: list[Record | None] = field(default_factory=list)
    """The record that each row updates, if it does not create one."""
    others: list[Create | Edit] = field(default_factory=list)
    """Steps besides the rows' own, such as creating what they refer to."""
    exported: set[int] = field(default_factory=set)
    """The rows that carry an id from an export."""
    notes: list[str] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)

    def column(self, name: str) -> list[str | None]:
        return self.values.get(name) or [None] * len(self.lines)

    def cell(self, row: int, name: str) -> str | None:
        return self.values[name][row] if name in self.values else None

    def filled(self, name: str) -> Iterator[tuple[int, str]]:
        return ((row, value) for row, value in enumerate(self.values.get(name, ())) if value)

    def first_rows(self, name: str) -> dict[str, int]:
        """Each distinct value of the column, with the row where it first stands."""
        first: dict[str, int] = {}
        for row, value in self.filled(name):
            first.setdefault(value, row)
        return first

    def current(self, row: int, name: str) -> str | None:
        record = self.existing[row]
        return record.get(name) if record else None

    def read(self, name: str, parse: Callable[[str], T]) -> list[T | None]:
        """Parses each distinct value once. A ValueError is a problem of every row that has it."""
        parsed: dict[str | None, T] = {}
        failures: dict[str, str] = {}
        for value in self.first_rows(name):
            try:
                parsed[value] = parse(value)
            except ValueError as error:
                failures[value] = f"{quoted(value)} {error}"
        for row, value in self.filled(name) if failures else ():
            if value in failures:
                self.report(row, name, failures[value])
        return list(map(parsed.get, self.column(name)))

    def value(self, row: int, name: str) -> str | None:
        """What the field will hold."""
        return self.cell(row, name) or self.current(row, name)

    def report_refusal(self, row: int, refusal: Refusal) -> None:
        problems = "; ".join(refusal.fields.values()) or refusal.message
        self.report(row, "", " ".join(filter(None, (problems, refusal.detail))).rstrip("."))

    def report(self, row: int, name: str, problem: str) -> None:
        self.problems.add(self.lines[row], self.headings.get(name, ""), problem)
