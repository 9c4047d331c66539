"""Field types. Each knows the input it takes, its stored form, and how it is shown and compared.

Every value is stored as a string, so the log holds no float and nothing to lose in a round trip.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import pydantic

from countermand.domain import inputs
from countermand.domain.changes.money import Money
from countermand.domain.changes.records import Record
from countermand.domain.refusals import invalid
from countermand.domain.text import fence, match_key

if TYPE_CHECKING:
    from countermand.domain.changes.kinds import Kind
    from countermand.domain.changes.plans import Records

Linked = Mapping[str, Record]
"""The referenced records that the reader may see, by id."""

NUMBER_SCALE = 10**inputs.DECIMAL_PLACES


@dataclass(frozen=True)
class Field:
    name: str
    description: str | None = None
    _: KW_ONLY
    required: bool = False
    concise: bool = True
    """Shown in concise answers."""
    personal: bool = False
    """Holds data about a person."""

    accepts: ClassVar[Any] = inputs.Line
    written_by_people: ClassVar[bool] = False
    numeric: ClassVar[bool] = False
    clearable: ClassVar[bool] = True

    def inputs(self) -> dict[str, Any]:
        """The inputs through which an action sets this field, with their types."""
        return {self.name: Annotated[self.accepts, pydantic.Field(description=self.description)]}

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        """The stored form of what the inputs ask for, or None if they leave this field alone."""
        return str(given[self.name]) if self.name in given else None

    def default(self, records: "Records") -> str | None:
        return None

    def show(self, stored: str, linked: Linked) -> Any:
        """The value as a card shows it."""
        return fence(stored) if self.written_by_people else stored

    def outputs(self, stored: str, linked: Linked) -> dict[str, Any]:
        """What this field adds to an answer."""
        return {self.name: self.show(stored, linked)}

    def as_text(self, stored: str, linked: Linked) -> str:
        return stored

    @property
    def columns(self) -> tuple[str, ...]:
        """The headings of `cells`."""
        return (self.name,)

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


@dataclass(frozen=True)
class Choice(Field):
    _: KW_ONLY
    options: tuple[str, ...]
    """The first is the default."""

    def inputs(self) -> dict[str, Any]:
        options = Literal[self.options]  # type: ignore[name-defined]
        return {self.name: Annotated[options, pydantic.Field(description=self.description)]}

    def default(self, records: "Records") -> str:
        return self.options[0]


@dataclass(frozen=True)
class Number(Field):
    accepts = inputs.Figure
    numeric = True

    def key(self, stored: str) -> int:
        return int(Decimal(stored) * NUMBER_SCALE)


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

    def outputs(self, stored: str, linked: Linked) -> dict[str, Any]:
        return dict(zip(self.columns, self.cells(stored, linked), strict=True))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.name, "currency"

    def cells(self, stored: str, linked: Linked) -> Sequence[str]:
        return stored.split(" ")

    def key(self, stored: str) -> int:
        return super().key(stored.partition(" ")[0])


@dataclass(frozen=True)
class Reference(Field):
    """Another record of the same workspace, given by id or by name."""

    _: KW_ONLY
    to: str

    def take(self, given: Mapping[str, Any], current: str | None, records: "Records") -> str | None:
        if self.name not in given:
            return None
        return records.get(self.target(records), given[self.name]).id

    def target(self, records: "Records") -> "Kind":
        return records.kinds[self.to]

    def show(self, stored: str, linked: Linked) -> dict[str, Any]:
        target = linked.get(stored)
        return {"id": stored, "name": fence(target.name)} if target else {"id": stored}

    def as_text(self, stored: str, linked: Linked) -> str:
        return linked[stored].name if stored in linked else stored


@dataclass(frozen=True)
class Owner(Reference):
    """Whose record this is. It decides what a member who sees only their own records sees."""

    name: str = "owner"
    description: str | None = "Assigned To: `me`, or a person's name, email or id."
    _: KW_ONLY
    to: str = "person"

    def default(self, records: "Records") -> str | None:
        return records.me
