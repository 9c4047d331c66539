"""A record kind: the declaration from which inputs, cards, tables and answers are all derived."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, TypedDict

import pydantic

from countermand.domain.access.needs import Need, PlanName
from countermand.domain.changes.fields import (
    Amount,
    Email,
    Field,
    Flag,
    Linked,
    LongText,
    Owner,
    Reference,
    Text,
)
from countermand.domain.changes.migrations import Migration
from countermand.domain.changes.records import Record
from countermand.domain.inputs import Line
from countermand.domain.text import Untrusted, fence, match_key, shorten

CUSTOM_PREFIX = "custom."
TAG_PREFIX = "tag."
MAX_CUSTOM_NAME_LENGTH = 60
_RESERVED_KINDS = {"change", "connection", "user", "workspace"}
_RESERVED_FIELDS = {"created_at", "document", "id", "updated_at", "url", "workspace"}
_CUSTOM = LongText("custom_fields", concise=False)
_TAG = Text("tags")

CustomName = Annotated[Line, pydantic.Field(max_length=MAX_CUSTOM_NAME_LENGTH)]
ARCHIVED = Flag("archived")
"""A kind with this among its fields leaves archived records out of lists, totals and search."""


class _CustomValue(TypedDict):
    name: Untrusted
    value: Untrusted


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    fields: Sequence[Field]
    """One of them is the required text `name`."""
    _: KW_ONLY
    plural: str
    singular: str | None = None
    """What a sentence calls one, if that is not its name with spaces."""
    need: Need = Need()  # noqa: RUF009 (immutable)
    """What it takes to read one."""
    known_by: tuple[str, ...] = ("name",)
    """The fields whose value can stand in for the id."""
    told_apart_by: tuple[str, ...] = ()
    """The fields shown beside the name when several records share it."""
    has_custom_fields: bool = False
    has_tags: bool = False
    allowed: Mapping[PlanName, int] | None = None
    """How many a workspace may have on each plan, if that is limited."""
    is_private: bool = False
    """Seen only by its owner, and by admins and auditors."""
    check: Callable[[Record], None] | None = None
    """Refuses a record whose fields do not go together. It holds for undos too."""
    guard: Callable[[Record, Collection[str]], None] | None = None
    """Refuses an edit to these fields of a record as it is, or as an undo would leave it."""
    person_named_in: Callable[[Mapping[str, str]], Collection[str]] | None = None
    """Given a record's values, the fields with a person's name. Default: `name`, if personal."""
    migrations: Sequence[Migration] = ()
    """How its fields have changed since its first release, oldest first. Only ever append."""

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z_]*", self.name) or self.name in _RESERVED_KINDS:
            raise ValueError(f"A kind cannot be called {self.name!r}.")
        if not (isinstance(name := self.declared.get("name"), Text) and name.required):
            raise ValueError(f"{self.name} needs a Title, or a required Text called name.")
        for field in self.declared:
            if not re.fullmatch("[a-z][a-z0-9_]*", field) or field in _RESERVED_FIELDS:
                raise ValueError(f"A field of {self.name} cannot be called {field!r}.")

    @property
    def noun(self) -> str:
        return self.singular or self.name.replace("_", " ")

    @property
    def shape(self) -> int:
        return len(self.migrations)

    @cached_property
    def required_fields(self) -> Sequence[str]:
        return [field.name for field in self.fields if field.required]

    @cached_property
    def looked_up_by(self) -> Sequence[str]:
        indexed = (f.name for f in self.fields if f.indexed or isinstance(f, Reference))
        return [*self.known_by, *indexed]

    @cached_property
    def declared(self) -> Mapping[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def references(self) -> Sequence[Reference]:
        return [field for field in self.fields if isinstance(field, Reference)]

    @cached_property
    def owner_field(self) -> str | None:
        return next((field.name for field in self.fields if isinstance(field, Owner)), None)

    @cached_property
    def amount_field(self) -> str | None:
        return next((field.name for field in self.fields if isinstance(field, Amount)), None)

    @cached_property
    def is_archivable(self) -> bool:
        return ARCHIVED in self.fields

    @cached_property
    def is_personal(self) -> bool:
        return any(field.personal for field in self.fields)

    def names_of_person(self, values: Mapping[str, str]) -> Collection[str]:
        """The fields whose values an erasure looks for in other records too."""
        if self.person_named_in:
            return self.person_named_in(values)
        return ["name"] if self.declared["name"].personal else []

    def is_owned(self, record: Record, by: str | None) -> bool:
        """With nobody given, any record passes."""
        return by is None or record.get(self.owner_field or "") == by

    def field(self, name: str) -> Field:
        """A value with no declaration, custom or since dropped, is treated as people's text."""
        return self.declared.get(name) or (_TAG if name.startswith(TAG_PREFIX) else _CUSTOM)

    def public_name(self, name: str) -> str:
        """What to call a field in a sentence. A custom field's is people's text."""
        field = self.declared.get(name)
        return field.public_name if field else name.removeprefix(CUSTOM_PREFIX)

    def show(self, record: Record, linked: Linked, detailed: bool) -> dict[str, Any]:
        """The record as an answer gives it. A field with no value is left out."""
        values = record.values
        shown: dict[str, Any] = {"id": record.id}
        declared = 0
        for field in self.fields:
            if field.name in values:
                declared += 1
                if detailed or field.concise:
                    field.put(shown, values[field.name], linked)
        if self.has_tags and len(values) > declared and (tags := tags_of(record)):
            shown["tags"] = [fence(tag) for tag in tags]
        if detailed:
            if custom := custom_values(record):
                shown["custom_fields"] = [
                    {"name": fence(name), "value": fence(value)} for name, value in custom.items()
                ]
            shown |= {"created_at": record.created_at, "updated_at": record.updated_at}
        return shown

    def output_types(self) -> dict[str, Any]:
        """The type of all that `show` may give."""
        types: dict[str, Any] = {"id": str, "created_at": datetime, "updated_at": datetime}
        for field in self.fields:
            types |= field.output_types()
        types |= {"tags": list[Untrusted]} if self.has_tags else {}
        return types | ({"custom_fields": list[_CustomValue]} if self.has_custom_fields else {})

    def label(self, record: Record, linked: Linked) -> str:
        details = ", ".join(
            shorten(self.field(name).as_text(value, linked), 60)
            for name in self.told_apart_by
            if (value := record.get(name))
        )
        return f"{record.name} ({details})" if details else record.name


Kinds = Mapping[str, Kind]

PERSON = Kind(
    "person",
    [
        Text("name", required=True, personal=True),
        Email("email", personal=True),
    ],
    plural="people",
    known_by=("name", "email"),
    told_apart_by=("email",),
)
"""Someone who can own records in a workspace, with or without a sign-in."""


def custom_field(name: str) -> str:
    """The stored name of a custom field. "Lead Source" and "lead_source" are one field."""
    return CUSTOM_PREFIX + re.sub(r"[\s_-]+", "_", match_key(name))


def tag_field(tag: str) -> str:
    """Each tag is a field of its own, so that no write to one touches another."""
    return TAG_PREFIX + match_key(tag)


def tags_of(record: Record) -> list[str]:
    return sorted(value for name, value in record.values.items() if name.startswith(TAG_PREFIX))


def custom_values(record: Record) -> dict[str, str]:
    return {
        name.removeprefix(CUSTOM_PREFIX): value
        for name, value in sorted(record.values.items())
        if name.startswith(CUSTOM_PREFIX)
    }


def referenced_ids(kinds: Kinds, records: Iterable[Record]) -> set[str]:
    ids: set[str] = set()
    for record in records:
        for field in kinds[record.kind].references:
            ids.update(field.targets(record.values.get(field.name)))
    return ids
