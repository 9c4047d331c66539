"""What the outbox's read model answers."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from countermand.domain.mail.outbox import Email


class OutboxQueries(Protocol):
    def due(self, now: datetime, limit: int) -> Sequence[Email]:
        """The longest overdue first."""

    def unsent(self) -> Sequence[Email]:
        """Those that wait, are being sent or have failed, oldest first."""

    def about(self, streams: Collection[str]) -> Sequence[Email]:
        """The unsent ones that are about any of these."""
