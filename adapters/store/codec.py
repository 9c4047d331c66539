"""An event's stored form: JSON that holds its context, its data, a salt and a link.

    digest = SHA-256(salt + data)
    leaf   = SHA-256(JSON [stream, version, topic, context] + digest)
    link   = SHA-256(previous link + leaf)

The data enters the chain only through its salted digest. So it can be erased, salt and all, while
the chain still verifies, and the digest that remains confirms no guess about what was there.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from countermand.application.ports import Append
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.migrations import migrated
from countermand.domain.changes.records import Write
from countermand.domain.events import Actor, Event, Recorded

T = TypeVar("T")
SALT_BYTES = 16
StoredRow = tuple[int, str, int, str, bytes]
"""Position, stream, version, topic and state."""


class _Context(Struct, gc=False):
    at: datetime
    actor: Actor


class _Opened(Struct, Generic[T], gc=False):
    context: _Context
    data: T


class _Sealed(Struct, gc=False, forbid_unknown_fields=True):
    context: Raw
    data: Raw
    salt: bytes
    link: bytes


_encode = msgspec.json.encode
_decode_sealed = msgspec.json.Decoder(_Sealed).decode


class Codec:
    def __init__(self, events: Iterable[type[Event]], kinds: Kinds | None = None) -> None:
        self._kinds = kinds or {}
        self._has_migrations = any(kind.migrations for kind in self._kinds.values())
        opened: Any = _Opened
        self._decoders = {e.topic: msgspec.json.Decoder(opened[e]).decode for e in events}

    def decode(self, row: StoredRow) -> Recorded:
        position, stream, version, topic, state = row
        opened = self._decoders[topic](state)
        event = opened.data
        may_be_old = isinstance(event, Write) and (self._has_migrations or event.record.shape)
        if may_be_old and (kind := self._kinds.get(event.record.kind)):
            event = migrated(event, kind.migrations)
        return Recorded(position, stream, version, opened.context.at, opened.context.actor, event)


def new_salts(count: int) -> Iterator[bytes]:
    """Drawn at once, since each draw lets another thread take the interpreter."""
    drawn = secrets.token_bytes(SALT_BYTES * count)
    return (drawn[start : start + SALT_BYTES] for start in range(0, len(drawn), SALT_BYTES))


def seal(
    append: Append, position: int, link: bytes, salts: Iterator[bytes]
) -> tuple[list[StoredRow], bytes]:
    """The append's events, chained on from a link, and the link that they end in."""
    context = Raw(_encode(_Context(append.at, append.actor)))
    rows: list[StoredRow] = []
    for new in append.events:
        topic, data, salt = new.event.topic, _encode(new.event), next(salts)
        link = _link(link, (new.stream, new.version, topic, context), salt, data)
        state = _encode(_Sealed(context, Raw(data), salt, link))
        rows.append((position + len(rows), new.stream, new.version, topic, state))
    return rows, link


def link_in(state: bytes) -> bytes | None:
    sealed = _unsealed(state)
    return sealed.link if sealed else None


def link_after(previous: bytes, row: StoredRow) -> bytes | None:
    """The event's link, if it is byte for byte the one that was chained on from the previous."""
    _, stream, version, topic, state = row
    if sealed := _unsealed(state):
        header = stream, version, topic, sealed.context
        if sealed.link == _link(previous, header, sealed.salt, bytes(sealed.data)):
            return sealed.link
    return None


def _unsealed(state: bytes) -> _Sealed | None:
    try:
        return _decode_sealed(state)
    except (msgspec.DecodeError, UnicodeError, TypeError):
        return None


def _link(previous: bytes, header: tuple[str, int, str, Raw], salt: bytes, data: bytes) -> bytes:
    digest = hashlib.sha256(salt + data).digest()
    leaf = hashlib.sha256(_encode(header) + digest).digest()
    return hashlib.sha256(previous + leaf).digest()
