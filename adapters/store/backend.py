"""What a database supplies for the store to run on it."""

from contextlib import AbstractContextManager
from typing import Protocol

from countermand.adapters.store.codec import Codec
from countermand.adapters.store.log import Connection, Log
from countermand.adapters.store.reading import Readers
from countermand.projections.read_models import Projections


class Backend(Protocol):
    @property
    def place(self) -> str:
        """Where the store is, fit to be shown."""

    @property
    def checkpoint_file(self) -> str:
        """In the data folder, which one node may use for several databases."""

    def has_store(self) -> bool: ...

    def serving(self, *, alone: bool) -> AbstractContextManager[bool]:
        """Marks the store as served. Yields False if this node or another must be the only one."""

    def sweeping(self) -> AbstractContextManager[bool]:
        """Yields False if another process is sweeping up after an erasure."""

    def opening(self) -> AbstractContextManager[None]:
        """Lets one process at a time make what is missing. The next four are called inside it."""

    def open_log(self, events: Codec) -> Log:
        """On a connection whose commits are durable."""

    def open_read_models(self) -> Connection: ...

    def open_calls(self) -> Connection:
        """Where reads and refusals are kept. Its commits are durable."""

    def open_readers(self, events: Codec, projections: Projections) -> Readers: ...
