"""Work that is still to do: the jobs that have not ended, and the outbox."""

import sys
from collections.abc import Sequence

from countermand.domain.changes import jobs
from countermand.domain.changes.jobs import Job
from countermand.domain.events import Recorded
from countermand.projections.documents import Documents
from countermand.projections.mail.outbox import EMAILS
from countermand.projections.projection import versioned
from countermand.projections.sql import Tables

JOBS = Documents("jobs", Job, jobs.JobEvent, jobs.evolve)


class JobsProjection:
    name = "jobs"
    events = JOBS.events | EMAILS.events
    version = versioned(1, events)
    tables = (JOBS.table, EMAILS.table)

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        JOBS.apply(tables, batch)
        EMAILS.apply(tables, batch)


class JobTables:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def open(self) -> Sequence[Job]:
        return JOBS.first(self._tables, sys.maxsize)
