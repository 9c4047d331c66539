"""Field types. Each knows the input it takes, its stored form, and how it is shown and compared.

Every value is stored as a string, so the log holds no float and nothing to lose in a round trip.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NotRequired, TypedDict

import pydantic

from countermand.domain import inputs
from countermand.domain.changes.money import Money
from countermand.domain.changes.records import Record, Values, is_id, kind_of
from countermand.domain.refusals import invalid
from countermand.domain.text import Untrusted, fence, match_key

if TYPE_CHECKING:
    from countermand.domain.changes.plans import Records

Linked = Mapping[str, Record]
"""The referenced records that the reader may see, by id."""

NUMBER_SCALE = 10**inputs.DECIMAL_PLACES


class Link(TypedDict):
    id: str
    name: NotRequired[Untrusted]


def as_number(value: Decimal) -> int | float:
    """For an answer only. Sums are made in decimals."""
    return int(value) if value == value.to_integral_value() else float(value)


@dataclass(frozen=True)
class Field:
    name: str
    description: str | None = None
    _: KW_ONLY
    required: bool = False
    concise: bool = True
    """Shown in concise answers."""
    personal: bool = False
    """Holds data about a person, which goes when they are erased."""
    settable: bool = True
    """Taken by the derived create and update actions."""
    indexed: bool = False
    """Plans find records by it. References and a kind's `known_by` are indexed anyway."""
    initial: "Callable[[Values, Records], str | None] | None" = None
    """A new record's value if none is given, from those given and those declared before it."""

    accepts: ClassVar[Any] = inputs.Line
    written_by_people: ClassVar[bool] = False
    shown_as: ClassVar[Any] = None
    """The type of what `show` gives, if that is not text."""
    numeric: ClassVar[bool] = False
    clearable: ClassVar[bool] = True

    @cached_property
    def public_name(self) -> str:
        """What inputs, answers and cards call it."""
        return self.name

    def inputs(self) -> dict[str, Any]:
        """The inputs through which an action sets this field, with their types."""
        return {
            self.public_name: Annotated[self.accepts, pydantic.Field(description=self.description)]
        }

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        """The stored form of what the inputs ask for, or None if they leave this field alone."""
        return str(given[self.public_name]) if self.public_name in given else None

    def default(self, records: "Records") -> str | None:
        return None

    def show(self, stored: str, linked: Linked) -> Any:
        """The value as a card shows it."""
        return fence(stored) if self.written_by_people else stored

    def put(self, answer: dict[str, Any], stored: str, linked: Linked) -> None:
        """Adds the field to an answer."""
        answer[self.public_name] = self.show(stored, linked)

    def output_types(self) -> dict[str, Any]:
        """The type of each thing that `put` adds, for the contract."""
        return {self.public_name: self.shown_as or (Untrusted if self.written_by_people else str)}

    def as_text(self, stored: str, linked: Linked) -> str:
        return stored

    @property
    def columns(self) -> tuple[str, ...]:
        """The headings of `cells`."""
        return (self.public_name,)

    def cells(self, stored: str, linked: Linked) -> Sequence[str]:
        """What this field adds to a spreadsheet's row."""
        return [self.as_text(stored, linked)]

    def key(self, stored: str) -> str | int:
        """The form in which values are matched and sorted."""
        return stored


@dataclass(frozen=True)
class Text(Field):
    written_by_people = True

    def key(self, stored: str) -> str:
        return match_key(stored)


@dataclass(frozen=True)
class Title(Text):
    """A record's name, where people call that its title."""

    name: str = "name"
    _: KW_ONLY
    required: bool = True

    @cached_property
    def public_name(self) -> str:
        return "title"


@dataclass(frozen=True)
class Withheld(Field):
    """Stored, but never shown to an assistant or searched."""

    accepts = inputs.Prose

    def show(self, stored: str, linked: Linked) -> str:
        return "(withheld)"

    def put(self, answer: dict[str, Any], stored: str, linked: Linked) -> None:
        pass

    def output_types(self) -> dict[str, Any]:
        return {}

    def as_text(self, stored: str, linked: Linked) -> str:
        return self.show(stored, linked)


@dataclass(frozen=True)
class LongText(Text):
    accepts = inputs.Prose


@dataclass(frozen=True)
class Email(Text):
    accepts = inputs.EmailAddress


@dataclass(frozen=True)
class Identifier(Field):
    """Another system's id, matched exactly: some systems tell ids apart by letter case alone."""

    written_by_people = True


@dataclass(frozen=True)
class Day(Field):
    accepts = inputs.IsoDay
    shown_as = date


@dataclass(frozen=True)
class Flag(Field):
    """Stored as "true", or not at all. Actions of its own set it."""

    _: KW_ONLY
    settable: bool = False

    shown_as = bool

    def show(self, stored: str, linked: Linked) -> bool:
        return True


@dataclass(frozen=True)
class Choice(Field):
    _: KW_ONLY
    options: tuple[str, ...]
    """The first is the default."""

    clearable = False

    def inputs(self) -> dict[str, Any]:
        options = Literal[self.options]  # type: ignore[name-defined]
        return {self.name: Annotated[options, pydantic.Field(description=self.description)]}

    def output_types(self) -> dict[str, Any]:
        return {self.name: Literal[self.options]}

    def default(self, records: "Records") -> str:
        return self.options[0]


@dataclass(frozen=True)
class Number(Field):
    accepts = inputs.Figure
    shown_as = float
    numeric = True

    def show(self, stored: str, linked: Linked) -> Any:
        return as_number(Decimal(stored))

    def key(self, stored: str) -> int:
        return int(Decimal(stored.partition(" ")[0]) * NUMBER_SCALE)  # Money ends in a currency.


@dataclass(frozen=True)
class Amount(Number):
    """Money, given as a figure and an optional currency."""

    accepts = Annotated[inputs.Figure, pydantic.Field(ge=0)]

    def inputs(self) -> dict[str, Any]:
        described = pydantic.Field(description="ISO 4217. Default: as before, or the workspace's.")
        return super().inputs() | {"currency": Annotated[inputs.Currency, described]}

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        if self.name not in given:
            if "currency" in given:
                raise invalid("currency", f"give {self.name} with it, since nothing is converted")
            return None
        usual = Money.parse(current).currency if current else records.currency
        return str(Money(given[self.name], given.get("currency", usual)))

    def show(self, stored: str, linked: Linked) -> str:
        return stored

    def put(self, answer: dict[str, Any], stored: str, linked: Linked) -> None:
        answer[self.name], answer["currency"] = self.cells(stored, linked)

    def output_types(self) -> dict[str, Any]:
        return dict.fromkeys(self.columns, str)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.name, "currency"

    def cells(self, stored: str, linked: Linked) -> Sequence[str]:
        return stored.split(" ")


@dataclass(frozen=True)
class Reference(Field):
    """Another record of the same workspace, given by id or by name."""

    _: KW_ONLY
    to: str

    shown_as: ClassVar[Any] = Link
    borrows: ClassVar[tuple[str, ...]] = ()
    """Fields of the record referred to that count as this one's own, to filter and sort by."""

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        if self.name not in given:
            return None
        return records.get(records.kinds[self.to], given[self.name]).id

    @property
    def filter_names(self) -> tuple[str, ...]:
        """The names by which a filter reaches this field."""
        return self.name, *self.borrows

    def ids_for(self, filter_name: str, value: str, records: "Records") -> list[str]:
        """The records that a filter's value stands for. An id may be an archived record's."""
        found = records.load([value] if is_id(value) and kind_of(value) == self.to else [])
        if value in found and records.can_see(found[value]):
            return [value]
        return [records.get(records.kinds[self.to], value).id]

    def targets(self, stored: str | None) -> list[str]:
        return stored.split(" ") if stored else []

    def show(self, stored: str, linked: Linked) -> Any:
        target = linked.get(stored)
        return {"id": stored, "name": fence(target.name)} if target else {"id": stored}

    def as_text(self, stored: str, linked: Linked) -> str:
        return linked[stored].name if stored in linked else stored


@dataclass(frozen=True)
class References(Reference):
    """Several records of one kind, set as a whole."""

    accepts = inputs.Nested[Annotated[list[inputs.Line], pydantic.Field(max_length=50)]]
    shown_as = list[Link]

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        ids = (records.get(records.kinds[self.to], one).id for one in given.get(self.name, ()))
        return " ".join(dict.fromkeys(ids)) or None

    def show(self, stored: str, linked: Linked) -> list[Any]:
        return [Reference.show(self, target, linked) for target in self.targets(stored)]

    def as_text(self, stored: str, linked: Linked) -> str:
        return "; ".join(Reference.as_text(self, target, linked) for target in self.targets(stored))


@dataclass(frozen=True)
class Owner(Reference):
    """Whose record this is. It decides what a member who sees only their own records sees."""

    name: str = "owner"
    description: str | None = "Assigned To: `me`, or a person's name, email or id."
    _: KW_ONLY
    to: str = "person"

    def default(self, records: "Records") -> str | None:
        return records.me
