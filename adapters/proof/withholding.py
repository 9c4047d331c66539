"""What evidence leaves out: hashes of passwords and tokens.

They are known by their form, so that a new kind of event needs no mention here. Only an event's
own members are looked at, so nothing that people put in a record can keep it out of evidence.
"""

import hashlib
import re
from typing import NamedTuple, get_args

import msgspec
from msgspec import Raw

from countermand.domain.changes.change import ChangeApplied, ChangeUndone, RewindEvent
from countermand.domain.changes.records import Write
from countermand.domain.erasure.events import ErasureMade

ALWAYS_WHOLE = {each.topic for each in get_args(Write | ChangeApplied | ChangeUndone | RewindEvent)}
"""They hold no secret. The chain does not cover what a line says once it withholds something."""
_SECRET_NAMES = ("_hash", "code_challenge")
# A spent key's stream is named in the same way, but the key is no secret.
_TOKENS_STREAM = r"(?!key:)(\w+):[0-9a-f]{64}"
_STREAM = re.compile(rf"\b{_TOKENS_STREAM}\b")
_SECRET_VALUE = re.compile(f'"{_TOKENS_STREAM}"'.encode())

_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode


class Shown(NamedTuple):
    stream: str
    data: Raw
    withheld: list[str]


def shown_of(stream: str, topic: str, data: Raw) -> Shown:
    fields = _decode_fields(data)
    withheld = [name for name, value in fields.items() if _is_secret(name, value)]
    if withheld:
        data = Raw(msgspec.json.encode({k: v for k, v in fields.items() if k not in withheld}))
    if topic == ErasureMade.topic and _STREAM.search(text := bytes(data).decode()):
        data, withheld = Raw(_STREAM.sub(_alias, text)), [*withheld, "remains"]
    if named := _STREAM.fullmatch(stream):
        stream, withheld = _alias(named), [*withheld, "stream"]
    return Shown(stream, data, withheld)


def _is_secret(name: str, value: Raw) -> bool:
    return name.endswith(_SECRET_NAMES) or _SECRET_VALUE.fullmatch(memoryview(value)) is not None


def _alias(stream: re.Match[str]) -> str:
    """The events of one token still share a name."""
    return f"{stream[1]}:{hashlib.sha256(stream[0].encode()).hexdigest()[:24]}"
