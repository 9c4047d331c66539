"""A checkpoint: the signed statement that a chain had so many events and ended in a link."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from countermand.adapters.keys import Key, is_signed_by
from countermand.adapters.store.chain import ChainBroken, Mark

_SIGNED_AS = b"countermand checkpoint 1\n"
_NEVER = datetime.min.replace(tzinfo=UTC)


class Contradicted(ChainBroken):
    """The links hold, but not those that were signed."""


class Checkpoint(Struct, frozen=True, forbid_unknown_fields=True, tag_field="of"):
    events: int
    link: str
    at: datetime
    keys: list[str]
    """Signing these too lets an old key vouch for its successor."""
    accepted_at: datetime | None
    """When the operator last set the earlier checkpoints aside."""

    @property
    def mark(self) -> Mark:
        return Mark(self.events, self.link)

    @property
    def era(self) -> datetime:
        return self.accepted_at or _NEVER

    @property
    def name(self) -> str:
        return f"the checkpoint of {moment(self.at)}"


class LogCheckpoint(Checkpoint, frozen=True, tag="log"):
    workspaces: str
    """The hash of where each workspace's own chain ends."""


class WorkspaceCheckpoint(Checkpoint, frozen=True, tag="workspace"):
    workspace: str
    file: str
    """The hash of the evidence that comes before it."""


C = TypeVar("C", bound=Checkpoint)


class Signed(Struct, Generic[C], frozen=True, forbid_unknown_fields=True):
    checkpoint: C
    signatures: list[str]
    """One for each of its keys."""

    @property
    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    def is_by(self, trusted: Collection[str]) -> bool:
        message = _message(self.checkpoint)
        pairs = zip(self.checkpoint.keys, self.signatures, strict=False)
        return any(key in trusted and is_signed_by(key, made, message) for key, made in pairs)


def sign(checkpoint: C, keys: Sequence[Key]) -> Signed[C]:
    return Signed(checkpoint, [key.sign(_message(checkpoint)) for key in keys])


def parse(text: str | bytes, kind: type[C], source: str) -> Signed[C]:
    try:
        return msgspec.json.decode(text, type=Signed[kind])  # type: ignore[valid-type]
    except (msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise ChainBroken(f"{source} is damaged, or is not a checkpoint: {error}") from None


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"


def cut_short(checkpoint: Checkpoint, events: int) -> Contradicted:
    return Contradicted(
        f"Event {events + 1} is missing: {checkpoint.name} covers events up to {checkpoint.events}."
    )


def rewritten(checkpoint: Checkpoint, sound: int = 0) -> Contradicted:
    """With its links made anew, a rewrite shows only between one checkpoint and the next."""
    first, last = min(sound + 1, checkpoint.events), checkpoint.events
    which = f"Event {last} is" if first == last else f"Events {first} to {last} are"
    return Contradicted(f"{which} not as {checkpoint.name} signed.")


def _message(checkpoint: Checkpoint) -> bytes:
    return _SIGNED_AS + msgspec.json.encode(checkpoint)
