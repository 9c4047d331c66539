"""Settles a column whose cells can be spelled in two ways, such as day first or month first."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.problems import quoted

T = TypeVar("T")


def read_either_way(
    draft: ImportDraft,
    name: str,
    readings: Callable[[str], Mapping[str, T]],
    option: str,
    chosen: str | None,
) -> list[T | None]:
    """`readings` gives what a cell means in each way that fits it, or raises ValueError.

    Unless the person chose a way, the column's first cell that fits only one decides for them all.
    """
    meanings = draft.read(name, readings)
    first_rows = draft.first_rows(name).values()
    way, because = chosen, f"as {option} says"
    if way is None:
        for row in first_rows:
            if len(fitting := meanings[row] or {}) == 1:
                (way,), because = fitting, f"as line {draft.lines[row]} does"
                break
    if way is None:
        for row in first_rows:
            if len(set((fitting := meanings[row] or {}).values())) > 1:
                choices = ", or ".join(f"{v} with {option} {w}" for w, v in fitting.items())
                cell = quoted(draft.values[name][row] or "")
                draft.report(row, name, f"{cell} can be read two ways: {choices}")
                break
        return [next(iter(fitting.values())) if fitting else None for fitting in meanings]
    for row, cell in draft.filled(name):
        if (fitting := meanings[row] or {}) and way not in fitting:
            draft.report(row, name, f"{quoted(cell)} does not follow {option} {way}, {because}")
    return [fitting.get(way) if fitting else None for fitting in meanings]
