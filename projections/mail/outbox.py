"""The outbox's table, which the `jobs` projection keeps."""

import sys
from collections.abc import Collection, Sequence
from datetime import datetime

from countermand.domain.mail import outbox
from countermand.domain.mail.outbox import Email
from countermand.projections.documents import Documents, sortable
from countermand.projections.sql import Tables

EMAILS = Documents(
    "emails",
    Email,
    outbox.EmailEvent,
    outbox.evolve,
    {"due_at": lambda email: sortable(email.due_at), "about": lambda email: email.queued.about},
)


class OutboxTables:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def due(self, now: datetime, limit: int) -> Sequence[Email]:
        return EMAILS.until(self._tables, "due_at", now, limit)

    def unsent(self) -> Sequence[Email]:
        return EMAILS.first(self._tables, sys.maxsize)

    def about(self, streams: Collection[str]) -> Sequence[Email]:
        return EMAILS.where(self._tables, "about", streams)
