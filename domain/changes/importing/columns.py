"""Decides what each column is: a field, a custom field, or nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from countermand.domain.changes.importing.currencies import currencies_meant, currency_in
from countermand.domain.changes.importing.problems import listed, quoted, unreadable
from countermand.domain.changes.importing.table import Column
from countermand.domain.changes.kinds import CUSTOM_PREFIX, MAX_CUSTOM_NAME_LENGTH, custom_field
from countermand.domain.changes.records import is_id
from countermand.domain.text import match_key

CUSTOM, SKIP = "custom", "skip"
OWN_ID = "id"
"""The column of an export that holds each record's id in the store that it came from."""
NAME_PARTS = ("first_name", "last_name")
_CHOSEN, _USUAL, _POSSIBLE = range(3)


@dataclass(frozen=True)
class Headings:
    """What a field's column is called, besides the field's own name. Commas part the headings."""

    usual: str = ""
    possible: str = ""
    """These count only in a file that has none of the usual ones."""
    options: Mapping[str, str] | None = None
    """For a choice, other words for each of its options, parted by commas."""


@dataclass(frozen=True)
class Vocabulary:
    fields: Mapping[str, Headings]
    prefixes: Sequence[str] = ()
    """Words for the record itself, which may come before any heading: `Deal - Title`."""
    whole_name: str = "name"
    """The field that a first and a last name make up."""

    def recognise(self, heading: str) -> tuple[int, str] | None:
        """How weak the heading's claim to a field is, and the field."""
        if heading.startswith(CUSTOM_PREFIX):
            return None
        if found := self._claims.get(heading_key(heading)):
            return found
        if sign := currency_in(heading):
            key = heading_key(heading.replace(sign, "")).removesuffix("in")
            if (found := self._claims.get(key)) and found[1] == "amount":
                return found
        return None

    def knowing(self, mapped: Iterable[str]) -> Callable[[str], bool]:
        """Says whether a heading is one of the vocabulary's, or one that the person mapped."""
        keys = set(map(heading_key, mapped))
        return lambda heading: heading_key(heading) in keys or bool(self.recognise(heading))

    @cached_property
    def _claims(self) -> dict[str, tuple[int, str]]:
        return {
            heading_key(prefix + heading): (rank, field)
            for field, headings in self.fields.items()
            for rank, text in (
                (_POSSIBLE, headings.possible),
                (_USUAL, f"{field},{headings.usual}"),
            )
            for heading in filter(None, text.split(","))
            for prefix in ("", *self.prefixes)
        }


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", match_key(heading))


def chosen_targets(
    columns: Sequence[Column], mapping: Mapping[str, str], vocabulary: Vocabulary
) -> dict[int, str]:
    """What the person's own mapping says, by the column's index."""
    options = {heading_key(option): option for option in (*vocabulary.fields, CUSTOM, SKIP)}
    chosen = {}
    for reference, target in mapping.items():
        if heading_key(target) not in options:
            raise unreadable(
                "--map names a field that this kind does not have",
                f"Choose from {', '.join(options.values())}.",
                f"It names {quoted(target)}.",
            )
        chosen[_index_of(reference, columns)] = options[heading_key(target)]
    return chosen


def map_columns(
    columns: Sequence[Column], mapping: Mapping[str, str], vocabulary: Vocabulary
) -> dict[str, Column]:
    """The column of each field, custom ones by their stored name, in the file's order."""
    chosen = chosen_targets(columns, mapping, vocabulary)
    claims: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, column in enumerate(columns):
        claim = (_CHOSEN, chosen[index]) if index in chosen else None
        claim = claim or (_claim(column, vocabulary) if any(column.cells) else None)
        if claim and claim[1] not in (CUSTOM, SKIP):
            claims[claim[1]].append((claim[0], index))
    taken = {field: _strongest(field, rivals, columns) for field, rivals in claims.items()}
    _settle_name(vocabulary.whole_name, taken, chosen, columns)
    _settle_currency(taken, chosen, columns)
    fields = {index: field for field, index in taken.items()}
    mapped: dict[str, Column] = {}
    for index, column in enumerate(columns):
        if index in fields or (chosen.get(index) != SKIP and any(column.cells)):
            mapped[fields.get(index) or _custom_name(column, index, mapped)] = column
    return mapped


def describe(mapped: Mapping[str, Column]) -> Iterable[str]:
    custom = []
    for field, column in mapped.items():
        if not field.startswith(CUSTOM_PREFIX):
            yield mapping_note(column.heading, field)
        else:
            custom.append(field.removeprefix(CUSTOM_PREFIX))
    if custom:
        yield f"Kept as custom fields: {listed(custom, 50)}."


def mapping_note(heading: str, field: str) -> str:
    """An erasure finds the columns that hold ids by this note on the card."""
    return f"Column {quoted(heading)} → {field}"


def _claim(column: Column, vocabulary: Vocabulary) -> tuple[int, str] | None:
    if heading_key(column.heading) == OWN_ID and all(map(is_id, filter(None, column.cells))):
        return _USUAL, OWN_ID
    return vocabulary.recognise(column.heading)


def _index_of(reference: str, columns: Sequence[Column]) -> int:
    headings = [column.heading for column in columns]
    found = (
        [i for i, heading in enumerate(headings) if heading == reference]
        or [i for i in range(len(headings)) if reference == f"#{i + 1}"]
        or [
            i
            for i, heading in enumerate(headings)
            if heading_key(heading) == heading_key(reference)
        ]
    )
    if len(found) != 1:
        raise unreadable(
            f"--map names {'several columns at once' if found else 'no column of the file'}",
            "Give a column's heading, or its number as in --map '#3=skip'.",
            f"It names {quoted(reference)}. The columns are {_numbered(columns, found or None)}.",
        )
    return found[0]


def _strongest(field: str, claims: Sequence[tuple[int, int]], columns: Sequence[Column]) -> int:
    rank, first = min(claims)
    rivals = [index for other, index in claims if other == rank]
    if rank == _CHOSEN and len(rivals) > 1:
        raise unreadable(
            f"--map gives {field} more than one column",
            "Map only one to it.",
            f"They are {_numbered(columns, rivals)}.",
        )
    if any(columns[index].cells != columns[first].cells for index in rivals):
        raise unreadable(
            f"More than one column could be the {field}",
            f"Choose one with --map COLUMN={field}, where COLUMN is its heading or its #number.",
            f"They are {_numbered(columns, rivals)}.",
        )
    return first


def _settle_name(
    whole: str, taken: dict[str, int], chosen: Mapping[int, str], columns: Sequence[Column]
) -> None:
    """A whole name and its parts are rivals, and the whole wins unless the person chose a part."""
    parts = [part for part in NAME_PARTS if part in taken]
    if not parts or whole not in taken:
        return
    if taken[whole] not in chosen:
        if any(taken[part] in chosen for part in parts):
            del taken[whole]
            return
        pairs = zip(columns[taken[whole]].cells, columns[taken[parts[0]]].cells, strict=True)
        if len(parts) == 1 and any(name and part not in name for name, part in pairs):
            raise unreadable(
                "A column could be the whole name or a part of it",
                f"Say which with --map COLUMN={whole}, COLUMN=first_name or COLUMN=last_name.",
                f"It is {_numbered(columns, [taken[whole]])}.",
            )
    for part in parts:
        del taken[part]


def _settle_currency(
    taken: dict[str, int], chosen: Mapping[int, str], columns: Sequence[Column]
) -> None:
    if "amount" not in taken:
        taken.pop("currency", None)
    elif "currency" not in taken:
        for index, column in enumerate(columns):
            is_free = index not in chosen and index not in taken.values()
            is_free = is_free and not column.heading.startswith(CUSTOM_PREFIX)
            if is_free and any(column.cells) and _holds_currencies(column):
                raise unreadable(
                    "A column may hold the amounts' currency",
                    "Say whether it does with --map COLUMN=currency or --map COLUMN=custom.",
                    f"It is {_numbered(columns, [index])}.",
                )


def _holds_currencies(column: Column) -> bool:
    cells = {cell for cell in column.cells if cell}
    if "currency" in heading_key(column.heading):
        return not any(re.search(r"\d", cell) for cell in cells)
    return 2 * sum(currencies_meant(cell) is not None for cell in cells) > len(cells)


def _custom_name(column: Column, index: int, taken: Mapping[str, Column]) -> str:
    heading = "".join(filter(str.isprintable, " ".join(column.heading.split())))
    name = custom_field(heading.removeprefix(CUSTOM_PREFIX) or f"column {index + 1}")
    name = name[: len(CUSTOM_PREFIX) + MAX_CUSTOM_NAME_LENGTH]
    stem, copy = name[: len(CUSTOM_PREFIX) + MAX_CUSTOM_NAME_LENGTH - 4], 1
    while name in taken:
        copy += 1
        name = f"{stem}_{copy}"
    return name


def _numbered(columns: Sequence[Column], indexes: Iterable[int] | None) -> str:
    indexes = range(len(columns)) if indexes is None else indexes
    return listed([f"#{index + 1} {quoted(columns[index].heading)}" for index in indexes], 50)
