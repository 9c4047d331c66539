"""What the log says of an erasure: ids and salted digests, and nothing about the person."""

import msgspec
from msgspec import Struct

from countermand.domain.events import Event
from countermand.domain.text import counted

ERASURES = "erasures"
"""Every append expects this stream unchanged, so that none copies what has since been erased."""


class Remains(Struct, frozen=True, array_like=True, gc=False):
    stream: str
    version: int
    digest: bytes


class ErasureMade(Event, frozen=True):
    """Vouches for what is left of events in its own workspace. A large erasure has several."""

    topic = "erasure.made/1"
    subject: str
    """The id of a record or a user. Empty if only an address was erased."""
    remains: list[Remains]
    signatures: list[str] = []
    """Of its statement. Without them, whoever can write the database could vouch for any edit."""

    def statement(self, workspace: str | None, stream: str, version: int) -> bytes:
        said = workspace, stream, version, self.subject, self.remains
        return b"countermand erasure 1\n" + msgspec.json.encode(said)

    @property
    def summary(self) -> str:
        return f"Erased {self.subject or 'an address'} from {counted(len(self.remains), 'event')}."


class SweepOwed(Event, frozen=True):
    """The log is rewritten, but old tables and free pages may still hold what it said."""

    topic = "erasure.sweep_owed/1"
    is_bookkeeping = True
    records: list[str]
    """Those whose present values lost something."""


class Swept(Event, frozen=True):
    topic = "erasure.swept/1"
    is_bookkeeping = True


ErasureEvent = ErasureMade | SweepOwed | Swept
