"""A job's lease: who runs it, and until when.

It has a stream of its own, so that renewing it does not upset a long step. It only spares work:
the steps stay safe to race, as they do when a runner outlives its lease.
"""

from datetime import datetime, timedelta

from countermand.domain.events import Event, Recorded

TERM = timedelta(seconds=6)


class JobLeased(Event, frozen=True):
    topic = "job.leased/1"
    runner: str
    until: datetime


def lease_stream(change: str) -> str:
    return f"lease:{change}"


def evolve(lease: JobLeased | None, recorded: Recorded) -> JobLeased | None:
    return recorded.event if isinstance(recorded.event, JobLeased) else lease


def hold(lease: JobLeased | None, runner: str, now: datetime, term: timedelta) -> list[JobLeased]:
    """Takes or renews the lease, or with a term of nothing gives it up."""
    if lease and lease.runner != runner and now < lease.until:
        return []
    return [JobLeased(runner, now + term)]
