"""From a list tool's inputs to conditions on its records."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from countermand.application.changes.lens import Lens
from countermand.domain.changes.conditions import Condition
from countermand.domain.changes.fields import Reference, References
from countermand.domain.changes.kinds import PERSON, Kind
from countermand.domain.inputs import Inputs, Line, Nested
from countermand.domain.refusals import invalid

T = TypeVar("T")
_Some = Nested[Annotated[list[T], Field(max_length=20)]]


def kind_names(kinds: Iterable[Kind]) -> Any:
    """The type of an input that names one of the kinds, or people."""
    return Literal[tuple(kind.name for kind in (*kinds, PERSON))]


def kinds_filter(kinds: Iterable[Kind]) -> Any:
    """An optional input that names some of the kinds, as `create_model` takes it."""
    some: Any = _Some
    return some[kind_names(kinds)] | None, Field(None, description="Default: every kind.")


def reference_filters(kinds: Iterable[Kind]) -> dict[str, Any]:
    """An optional input for each single reference of the kinds, as `create_model` takes it."""
    return {
        field.name: (Line | None, Field(None, description=_description(field)))
        for kind in kinds
        for field in kind.references
        if not isinstance(field, References) and (field.settable or field.name == kind.owner_field)
    }


def by_references(
    lens: Lens, kind: Kind, inputs: Inputs, names: Iterable[str]
) -> Iterator[Condition]:
    for name in names:
        if reference := getattr(inputs, name):
            field = kind.declared.get(name)
            if not isinstance(field, Reference):
                raise invalid(name, f"{kind.plural} have no {name}", "Leave it out.")
            yield Condition(name, "any_of", [lens.get(lens.kinds[field.to], reference).id])


def by_range(field: str, inputs: Inputs, lower: str, upper: str) -> Iterator[Condition]:
    """From the two inputs that hold its ends, both inclusive."""
    lowest, highest = getattr(inputs, lower), getattr(inputs, upper)
    # An empty page would read as "there are no such records".
    if lowest is not None and highest is not None and lowest > highest:
        raise invalid(lower, f"is past {upper}, so nothing could match")
    if lowest is not None:
        yield Condition(field, "at_least", [str(lowest)])
    if highest is not None:
        yield Condition(field, "at_most", [str(highest)])


def _description(field: Reference) -> str:
    return (
        "`me`, or a person's name, email or id." if field.to == PERSON.name else "A name or an id."
    )
