"""A record's stream.

Each event carries the record as it left it, so the last event is the stream's snapshot, and loading
a record costs the same however long its history is.
"""

import re
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from countermand.domain.events import Event, Recorded

Values = Mapping[str, str | None]
"""Field values in stored form, where None is no value."""


class Mark(Struct, frozen=True, omit_defaults=True, gc=False):
    """Whose writes stand on a field."""

    writer: str | None = None
    """The change that last set it, unless that was the record's creation."""
    additions: int = 0
    """How many changes have added to it since."""

    def with_additions(self, count: int) -> "Mark":
        return Mark(self.writer, self.additions + count)


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    workspace: str
    version: int
    values: dict[str, str]
    created_by: str
    """The change that created it."""
    created_at: datetime
    updated_at: datetime
    marks: dict[str, Mark] = {}
    """For each field on which a write stands that came after the creation."""
    shape: int = 0
    """How many of its kind's migrations it has been through."""

    @property
    def kind(self) -> str:
        return kind_of(self.id)

    @property
    def name(self) -> str:
        return self.values["name"]

    def get(self, field: str) -> str | None:
        return self.values.get(field)

    def mark(self, field: str) -> Mark:
        return self.marks.get(field, Mark())


class RecordCreated(Event, frozen=True):
    topic = "record.created/1"
    change: str
    record: Record


class RecordEdited(Event, frozen=True):
    topic = "record.edited/1"
    change: str
    record: Record
    before: dict[str, str | None]
    """The earlier value of each field written."""
    displaced: dict[str, Mark] = {}
    """The earlier mark of each field written, which stands again if this is undone."""
    added: dict[str, str] = {}
    """The amount, for each field that was added to and not set."""
    undoes: bool = False


class RecordRemoved(Event, frozen=True):
    topic = "record.removed/1"
    change: str
    record: Record


Write = RecordCreated | RecordEdited | RecordRemoved


ID_PATTERN = "[a-z_]+:[0-9a-f]{24}"
_ID = re.compile(ID_PATTERN)


def is_id(reference: str) -> bool:
    return _ID.fullmatch(reference) is not None


def kind_of(record_id: str) -> str:
    return record_id.partition(":")[0]


def record_after(last: Recorded) -> Record | None:
    return last.event.record if isinstance(last.event, RecordCreated | RecordEdited) else None


def transitions(write: Write) -> dict[str, tuple[str | None, str | None]]:
    """Each field that the write touched, with its value before and after."""
    values = write.record.values
    match write:
        case RecordCreated():
            return {field: (None, value) for field, value in values.items()}
        case RecordEdited():
            return {field: (old, values.get(field)) for field, old in write.before.items()}
        case RecordRemoved():
            return {field: (value, None) for field, value in values.items()}


def differences(write: Write) -> dict[str, tuple[str | None, str | None]]:
    """Without the fields that an edit wrote again as they were."""
    return {field: pair for field, pair in transitions(write).items() if pair[0] != pair[1]}
