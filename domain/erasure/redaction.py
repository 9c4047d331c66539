"""What is left of an event once a person is taken out of it. Its shape and its ids stay."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Literal, TypeGuard, TypeVar, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.access.events import AccessEvent
from countermand.domain.changes.cards import FieldChange, Leftover, Problem, RecordChange
from countermand.domain.changes.change import (
    ChangeApplied,
    ChangePreviewed,
    ChangeQueued,
    ChangeRewound,
)
from countermand.domain.changes.fields import Choice, Day, Field, Flag, Number, Reference, Withheld
from countermand.domain.changes.kinds import CUSTOM_PREFIX, TAG_PREFIX, Kind, Kinds
from countermand.domain.changes.records import Record, RecordEdited, Write, is_id, kind_of
from countermand.domain.erasure.files import FILE, has_file, left_of_file
from countermand.domain.erasure.identity import Identity, Life
from countermand.domain.erasure.mentions import ERASED, Mentions
from countermand.domain.erasure.rewording import Rewording, Rewordings, wholly
from countermand.domain.events import Event, Recorded
from countermand.domain.text import fence, match_key

T = TypeVar("T")

_NOT_TEXT = (Choice, Day, Flag, Number, Reference)
_CODES = {"action", "code", "fingerprint", "kind", "token_hash"}
"""Members that the engine reads, which a contact called Create Deal must not break."""
_TEXT_IN_ACCESS = {"email", "name", "why"}
"""All else in an event about access decides who may do what."""


class Redactor:
    def __init__(self, identity: Identity, kinds: Kinds) -> None:
        self.identity = identity
        self._kinds = kinds
        self._reword = Rewordings(identity)
        surnames = identity.parts & {term.split()[-1] for term in identity.sure}
        self._unclear = Mentions(identity.doubtful | surnames, identity.spared)

    def left_of(self, recorded: Recorded) -> Recorded:
        actor = replace(recorded.actor, app=self._reword.anywhere(recorded.actor.app))
        return replace(recorded, actor=actor, event=self._event(recorded.event, recorded.stream))

    def concerns(self, event: Event) -> bool:
        """For an event that came after the person's records were searched for."""
        if isinstance(event, Write) and event.record.id not in self.identity.near:
            kind = self._kinds.get(event.record.kind)
            if kind and Life(kind, [event], stands=True).refers_to(self.identity.own):
                return True
        return self._event(event, "") != event

    def leaves_in_doubt(self, left: Record) -> bool:
        kind = self._kinds.get(left.kind)
        texts = (
            v for name, v in left.values.items() if kind and kind.field(name).written_by_people
        )
        return left.id not in self.identity.namesakes and any(map(self._unclear.are_in, texts))

    def _event(self, event: Event, stream: str) -> Event:
        if isinstance(event, AccessEvent):
            return self._access(event)
        match event:
            case ChangePreviewed():
                return self._preview(event, stream)
            case ChangeQueued(card=card) | ChangeApplied(card=card):
                left = self._value(replace(event, edits={}), self._reword.for_change(card, stream))
                edits = _inputs(event.edits, self._reword.for_inputs(card, stream))
                return replace(left, edits=edits)
            case ChangeRewound():
                fields = {i: list(self._keyed(i, dict.fromkeys(n))) for i, n in event.left.items()}
                return replace(event, left=fields)
        return self._value(event, self._reword.anywhere)

    def _preview(self, preview: ChangePreviewed, change: str) -> ChangePreviewed:
        card, reword, own = preview.card, self._reword, self.identity.own
        named = [*preview.meanings.values(), *filter(_is_an_id, preview.inputs.values())]
        inputs, file = dict(preview.inputs), {}
        if has_file(preview):
            reaches_them = not own.isdisjoint([*named, *preview.versions])
            is_close = reaches_them or change in self.identity.changes
            table = inputs.pop(FILE)
            file[FILE] = left_of_file(table, card, reword, self._kinds, is_close=is_close)
        return replace(
            preview,
            inputs=_inputs(inputs, reword.for_inputs(card, change, named)) | file,
            card=self._value(card, reword.for_change(card, change)),
            meanings={reword.for_name_of(id_)(name): id_ for name, id_ in preview.meanings.items()},
        )

    def _value(self, value: T, reword: Rewording) -> T:
        """Any part of an event, including one of a type that was added later."""
        left: Any = value
        if isinstance(value, str):
            left = value if is_id(value) else reword(value)
        elif isinstance(value, Write):
            left = self._write(value)
        elif isinstance(value, RecordChange):
            left = self._shown(value)
        elif isinstance(value, Leftover):
            left = self._leftover(value)
        elif isinstance(value, Struct):
            if isinstance(value, Problem):
                reword = self._reword.for_problem(value, reword)
            names = _open_members(type(value))
            left = replace(value, **{n: self._value(getattr(value, n), reword) for n in names})
        elif isinstance(value, list | tuple):
            left = type(value)(self._value(item, reword) for item in value)
        elif isinstance(value, dict):
            if _is_an_id(named := value.get("id")):  # A reference, or a candidate for one.
                reword = self._reword.for_name_of(named)
            left = {name: self._value(member, reword) for name, member in value.items()}
        return left  # type: ignore[no-any-return]

    def _access(self, value: T, name: str = "") -> T:
        left: Any = value
        if isinstance(value, str) and name in _TEXT_IN_ACCESS:
            left = self._reword.anywhere(value)
        elif isinstance(value, Struct):
            names = value.__struct_fields__
            left = replace(value, **{n: self._access(getattr(value, n), n) for n in names})
        elif isinstance(value, dict):
            left = {n: self._access(member, n) for n, member in value.items()}
        return left  # type: ignore[no-any-return]

    def _write(self, write: Write) -> Write:
        record = write.record
        kind, reword = self._kinds.get(record.kind), self._reword.for_record(record.id)
        keyed = partial(self._keyed, record.id)

        def left(name: str, value: str | None) -> str | None:
            field = kind.field(name) if kind else Field(name)
            if value and self._goes(record.id, field):
                return _stand_in(field, value)
            return self._stored(field, value, reword) if value else value

        values = keyed({n: kept for n, value in record.values.items() if (kept := left(n, value))})
        write = replace(write, record=replace(record, values=values, marks=keyed(record.marks)))
        if not isinstance(write, RecordEdited):
            return write
        return replace(
            write,
            before=keyed({name: left(name, value) for name, value in write.before.items()}),
            displaced=keyed(write.displaced),
            added={n: "0" if left(n, by) != by else by for n, by in write.added.items()},
        )

    def _stored(self, field: Field, value: str, reword: Rewording) -> str:
        if field.written_by_people or isinstance(field, Withheld):
            return reword(value)
        if isinstance(field, _NOT_TEXT):
            return value
        try:  # A connector's own type, such as a report's results.
            held = msgspec.json.decode(value)
        except msgspec.DecodeError:
            return self._structure(value, reword)  # type: ignore[no-any-return]
        left = self._structure(held, reword)
        return value if left == held else msgspec.json.encode(left).decode()

    def _structure(self, value: Any, reword: Rewording) -> Any:
        """Its keys and its codes, which have no spaces, are not people's text."""
        if isinstance(value, list):
            return [self._structure(item, reword) for item in value]
        if isinstance(value, dict) and not ("untrusted" in value or value.keys() == {"id", "name"}):
            return {name: self._structure(member, reword) for name, member in value.items()}
        is_code = isinstance(value, str) and re.fullmatch(r"[\w.:]*", value)
        return value if is_code else self._value(value, reword)

    def _keyed(self, record_id: str, by_field: Mapping[str, Any]) -> dict[str, Any]:
        """People name tags and custom fields, so the names may be personal too."""
        is_own, reword = record_id in self.identity.own, self._reword.for_record(record_id)
        return {
            _field_name(name, reword): held
            for name, held in by_field.items()
            if not (is_own and name.startswith((CUSTOM_PREFIX, TAG_PREFIX)))
        }

    def _leftover(self, leftover: Leftover) -> Leftover:
        """Its reason quotes the record's name, and may list its tags."""
        record_id = leftover.record["id"] if leftover.record else ""
        reword = self._reword.with_blame(self._reword.for_name_of(record_id))
        texts = {n: self._value(getattr(leftover, n), reword) for n in ("why", "record", "fields")}
        return replace(leftover, **texts)

    def _shown(self, change: RecordChange) -> RecordChange:
        kind, reword = self._kinds.get(kind_of(change.id)), self._reword.for_record(change.id)

        def row_left(row: FieldChange) -> FieldChange:
            field = _shown_as(kind, row.field)
            if self._goes(change.id, field):
                parts = row.before, row.after, row.name
                return FieldChange(row.field, *(p if p is None else fence(ERASED) for p in parts))
            if isinstance(field, _NOT_TEXT) and not isinstance(field, Reference):
                return row
            return FieldChange(
                row.field, *self._structure([row.before, row.after, row.name], reword)
            )

        name_goes = self._goes(change.id, _shown_as(kind, "name"))
        name = self._value(change.name, wholly if name_goes else reword)
        return replace(change, name=name, fields=list(map(row_left, change.fields)))

    def _goes(self, record_id: str, field: Field) -> bool:
        if record_id in self.identity.own:
            return field.personal or not isinstance(field, _NOT_TEXT)
        return field.personal and record_id in self.identity.about


def _is_an_id(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and is_id(value)


def _inputs(inputs: Mapping[str, Any], reword: Rewording) -> dict[str, Any]:
    """Below the top, a key may be people's text too, as the name of a custom field is."""

    def left(value: Any) -> Any:
        if isinstance(value, dict):
            return {reword(name): left(member) for name, member in value.items()}
        if isinstance(value, list):
            return list(map(left, value))
        if isinstance(value, str):
            return value if is_id(value) else reword(value)
        return ERASED if reword is wholly and type(value) in (int, float) else value

    return {name: left(value) for name, value in inputs.items()}


def _field_name(name: str, reword: Rewording) -> str:
    for prefix in (CUSTOM_PREFIX, TAG_PREFIX):
        if name.startswith(prefix):
            given = name.removeprefix(prefix).title()  # It is stored in lower case.
            return name if (left := reword(given)) == given else prefix + match_key(left)
    return name


def _shown_as(kind: Kind | None, name: str) -> Field:
    fields = kind.fields if kind else ()
    return next((f for f in fields if name in (f.name, f.public_name)), Field(name))


def _stand_in(field: Field, value: str) -> str | None:
    """What a field holds in place of a personal value: nothing, unless it must have one."""
    match field:
        case Choice():
            return field.options[0]
        case _ if not field.required:
            return None
        case Number():
            return " ".join(["0", *value.split()[1:]])
        case Day():
            return "1970-01-01"
        case Reference() | Flag():
            return value
    return ERASED


@cache
def _open_members(struct: type[Struct]) -> list[str]:
    members = msgspec.structs.fields(struct)
    return [m.name for m in members if m.name not in _CODES and get_origin(m.type) is not Literal]
