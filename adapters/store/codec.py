"""An event's stored form: JSON that holds its context, its data, a salt and a link.

    digest = SHA-256(salt + JSON [stream, context, data])
    leaf   = SHA-256(JSON [version, topic, at, user, connection, workspace] + digest)
    link   = SHA-256(previous link + leaf)

Whatever may name a person enters the chain only through the salted digest. An erased event keeps
that digest, and so its leaf. Its salt is replaced, so the digest confirms no guess about what was
there, and an erasure event vouches for the digest of what remains under the new salt.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from countermand.application.ports import Append, Rewrite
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


class _Sealed(Struct, gc=False, forbid_unknown_fields=True, omit_defaults=True):
    context: Raw
    data: Raw
    salt: Annotated[bytes, Meta(min_length=SALT_BYTES, max_length=SALT_BYTES)]
    link: bytes
    digest: Annotated[bytes, Meta(min_length=32, max_length=32)] | None = None
    """Only an erased event has it: the digest of what it first said."""


class Proof(NamedTuple):
    leaf: bytes
    """The same before and after an erasure, and wherever the event stands."""
    link: bytes
    """As stored."""
    workspace: str | None
    remains: bytes | None
    """The digest of what is left of an erased event, which its leaf does not cover."""


_encode = msgspec.json.encode
_decode_sealed = msgspec.json.Decoder(_Sealed).decode
_decode_context = msgspec.json.Decoder(_Context).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeError, TypeError)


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
    rows: list[StoredRow] = []
    for new in append.events:
        topic, data, salt = new.event.topic, Raw(_encode(new.event)), next(salts)
        context = _Context(append.at, new.actor or append.actor)
        stored = Raw(_encode(context))
        leaf = _leaf(new.version, topic, context, _digest(salt, new.stream, stored, data))
        link = link_after(link, leaf)
        state = _encode(_Sealed(stored, data, salt, link))
        rows.append((position + len(rows), new.stream, new.version, topic, state))
    return rows, link


def erased(row: StoredRow, left: Recorded, salt: bytes) -> Rewrite:
    """The stored form of what is left of an event, with the leaf and the link that it had."""
    position, stream, version, _, state = row
    was = _decode_sealed(state)
    first = was.digest or _digest(was.salt, stream, was.context, was.data)
    context, data = Raw(_encode(_Context(left.at, left.actor))), Raw(_encode(left.event))
    state = _encode(_Sealed(context, data, salt, was.link, first))
    remains = _remains(first, _digest(salt, left.stream, context, data))
    return Rewrite(position, left.stream, version, state, remains)


def data_in(state: bytes) -> Raw:
    return _decode_sealed(state).data


def relinked(row: StoredRow, link: bytes, shown: Raw | None) -> bytes:
    """Its state in another chain. If only some data is shown, it has an erased event's form."""
    was = _decode_sealed(row[4])
    if shown is None:
        return _encode(_Sealed(was.context, was.data, was.salt, link, was.digest))
    first = was.digest or _digest(was.salt, row[1], was.context, was.data)
    return _encode(_Sealed(was.context, shown, bytes(SALT_BYTES), link, first))


def link_in(state: bytes) -> bytes | None:
    try:
        return _decode_sealed(state).link
    except _UNREADABLE:
        return None


def proof_of(row: StoredRow) -> Proof | None:
    """None if it is not in the stored form. Its position plays no part."""
    _, stream, version, topic, state = row
    try:
        sealed = _decode_sealed(state)
        context = _decode_context(sealed.context)
        digest = _digest(sealed.salt, stream, sealed.context, sealed.data)
        leaf = _leaf(version, topic, context, sealed.digest or digest)
    except _UNREADABLE:
        return None
    remains = sealed.digest and _remains(sealed.digest, digest)
    return Proof(leaf, sealed.link, context.actor.workspace, remains)


def link_after(previous: bytes, leaf: bytes) -> bytes:
    return hashlib.sha256(previous + leaf).digest()


def _digest(salt: bytes, stream: str, context: Raw, data: Raw) -> bytes:
    return hashlib.sha256(salt + _encode((stream, context, data))).digest()


def _remains(first: bytes, left: bytes) -> bytes:
    """Tied to the first digest, so that it can stand in for no other event."""
    return hashlib.sha256(first + left).digest()


def _leaf(version: int, topic: str, context: _Context, digest: bytes) -> bytes:
    actor = context.actor
    header = version, topic, context.at, actor.user, actor.connection, actor.workspace
    return hashlib.sha256(_encode(header) + digest).digest()
