"""A kind's records as rows that an import reads back, a page at a time."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import TypeVar

from countermand.application.changes.lens import Lens
from countermand.application.changes.queries import Key, Order, Place
from countermand.application.changes.reader import reading
from countermand.application.connector import Call
from countermand.domain.changes.conditions import Condition, Grouping
from countermand.domain.changes.customs import definitions
from countermand.domain.changes.fields import Day, Field, Reference
from countermand.domain.changes.importing.cells import fields_of
from countermand.domain.changes.importing.columns import OWN_ID
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.references import is_plain_name, scope_of
from countermand.domain.changes.importing.tags import TAGS, tags_cell
from countermand.domain.changes.kinds import ARCHIVED, CUSTOM_PREFIX, Kind, tags_of
from countermand.domain.changes.records import Record, is_id

PAGE_SIZE = 400
T = TypeVar("T")
Cell = str | Decimal | date | None


async def exported_rows(call: Call, importer: Importer) -> AsyncIterator[Sequence[Cell]]:
    """The headings, then every record, oldest first. A first pass finds the custom fields."""
    kind = importer.kind
    custom: set[str] = set()
    async for names in _each_page(call, kind, _field_names):
        custom.update(name for name in names if name.startswith(CUSTOM_PREFIX))
    defined = await call.read(lambda lens: definitions(kind, reading(lens, call.engine.clock())))
    headings = [OWN_ID, *(column for field in kind.fields for column in field.columns)]
    headings += [*importer.parents.values(), *[TAGS] * kind.has_tags, *sorted(custom)]
    fields = fields_of(kind, headings, defined)
    yield headings
    async for page in _each_page(call, kind, partial(_texts, importer)):
        for texts in page:
            yield [_typed(field, texts.get(name)) for name, field in fields.items()]


async def _each_page(
    call: Call, kind: Kind, work: Callable[[Sequence[Record], Lens], T]
) -> AsyncIterator[T]:
    """The work shares its page's read, so that all the page refers to is still there."""

    def page(after: Place | None, lens: Lens) -> tuple[Place, T] | None:
        found = lens.view.records.page(lens.select(kind, archived=True), Order(), after, PAGE_SIZE)
        return (found[-1][0], work([record for _, record in found], lens)) if found else None

    after = None
    while done := await call.read(partial(page, after)):
        after, result = done
        yield result


def _field_names(page: Sequence[Record], _: Lens) -> set[str]:
    return {name for record in page for name in record.values}


def _texts(importer: Importer, page: Sequence[Record], lens: Lens) -> list[Mapping[str, str]]:
    kind, linked = importer.kind, lens.linked(page)
    parents = lens.visible(
        {
            linked[child].values[parent]
            for name, parent in importer.parents.items()
            for record in page
            if (child := record.get(name))
        }
    )
    names = _Names(lens, [*linked.values(), *parents.values()])

    def cells(record: Record, field: Field, stored: str) -> Iterator[tuple[str, str]]:
        if parent := importer.parents.get(field.name):
            yield parent, names.of(parents[linked[stored].values[parent]])
        elif isinstance(field, Reference):
            # An import looks for a name only among the records that share this one's scope.
            scope = scope_of(kind, lens.kinds[field.to])
            is_near = scope is None or linked[stored].get(scope) in (None, record.get(scope))
            yield field.name, names.of(linked[stored], by_name=is_near)
            return
        yield from zip(field.columns, field.cells(stored, linked), strict=True)

    def texts(record: Record) -> dict[str, str]:
        row = {OWN_ID: record.id, ARCHIVED.name: "false", TAGS: tags_cell(tags_of(record))}
        row |= record.values
        for field in kind.fields:
            if stored := record.get(field.name):
                row.update(cells(record, field, stored))
        return row

    return list(map(texts, page))


class _Names:
    """For each record, the first of its name, email and external id that means only it."""

    def __init__(self, lens: Lens, records: Sequence[Record]) -> None:
        self._kinds = lens.kinds
        self._counts: Counter[tuple[str, str, Key | None]] = Counter()
        for kind in {lens.kinds[record.kind] for record in records}:
            of_kind = [record for record in records if record.kind == kind.name]
            for held in kind.known_by:
                values = list({value for record in of_kind if (value := record.get(held))})
                for sought in kind.known_by if values else ():
                    same = lens.select(kind, Condition(sought, "any_of", values), archived=True)
                    for key, tally in lens.view.records.tally(same, Grouping(sought)).items():
                        self._counts[kind.name, sought, key] = tally.count

    def of(self, record: Record, *, by_name: bool = True) -> str:
        kind = self._kinds[record.kind]
        for held in kind.known_by:
            value = record.get(held)
            if not value or (held == "name" and not by_name):
                continue
            keys = ((kind.name, sought, kind.field(sought).key(value)) for sought in kind.known_by)
            is_readable = is_plain_name(value) or (held != "name" and is_id(value))
            if is_readable and sum(self._counts[key] for key in keys) == 1:
                return value
        return record.id


def _typed(field: Field, text: str | None) -> Cell:
    if not text:
        return None
    if isinstance(field, Day):
        return date.fromisoformat(text)
    if field.numeric:
        # With three decimal places, 1.234 could be read as a thousand and more.
        return Decimal(f"{text}0" if text[-4:-3] == "." else text)
    return text
