"""What is wrong with a file's rows, gathered so that one run names it all."""

from collections import defaultdict
from typing import NamedTuple

from countermand.domain.refusals import Reason, Refusal
from countermand.domain.text import counted, shorten

MAX_PROBLEMS_SHOWN = 50


class RowProblem(NamedTuple):
    line: int
    column: str
    """Its heading, or nothing if the problem is with the whole row."""
    text: str

    def __str__(self) -> str:
        column = f", column {quoted(self.column)}" if self.column else ""
        return f"Line {self.line}{column}: {self.text}."


class BadRows(Refusal):
    def __init__(self, first: list[RowProblem], count: int) -> None:
        shown = f" These are the first {len(first)}." if count > len(first) else ""
        super().__init__(
            Reason.INVALID_INPUT,
            f"The file has {counted(count, 'problem')}, so nothing was imported.{shown}",
            "Correct them and import again.",
            detail="\n".join(map(str, first)),
        )
        self.problems = first


class Problems:
    """At most one for each cell: the first is the cause, and any other follows from it."""

    def __init__(self) -> None:
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._first: list[RowProblem] = []

    def add(self, line: int, column: str, text: str) -> None:
        if line not in self._lines[column]:
            self._lines[column].add(line)
            self._first.append(RowProblem(line, column, text))
            if len(self._first) > 10 * MAX_PROBLEMS_SHOWN:
                self._keep_first()

    def has(self, line: int) -> bool:
        return any(line in lines for lines in self._lines.values())

    def check(self) -> None:
        if self._first:
            self._keep_first()
            raise BadRows(self._first, sum(map(len, self._lines.values())))

    def _keep_first(self) -> None:
        self._first = sorted(self._first)[:MAX_PROBLEMS_SHOWN]


def quoted(text: str) -> str:
    return f'"{shorten(text, 60)}"'


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(shorten(name, 80) for name in names[:most]) + more


def unreadable(why: str, hint: str, detail: str | None = None) -> Refusal:
    return Refusal(Reason.INVALID_INPUT, f"{why}, so nothing was imported.", hint, detail=detail)


def too_large(most: int, what: str) -> Refusal:
    return Refusal(
        Reason.TOO_LARGE,
        f"A file can have at most {most:,} {what}, so nothing was imported.",
        "Split the file, or leave some columns out.",
    )
