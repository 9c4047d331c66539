"""A job's stream: a change that is applied in the background.

A large plan is first logged whole, in parts. Each part then commits together with the job's next
event, so after a crash the job goes on from the first part that is missing, and none is made twice.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import RecordCreated, RecordEdited, Write
from countermand.domain.events import Actor, Event, Recorded

LARGE_CHANGE_WRITES = 2_000
PART_SIZE = 500


class JobQueued(Event, frozen=True):
    topic = "job.queued/1"
    action: str
    in_parts: bool
    is_claimed: bool = False
    """The command that queued it is running it too."""


class JobAdvanced(Event, frozen=True):
    topic = "job.advanced/1"
    parts: int
    parts_done: int
    records: int
    records_done: int


class JobEnded(Event, frozen=True):
    topic = "job.ended/1"


class PartPlanned(Event, frozen=True):
    topic = "job.part_planned/1"
    created: list[RecordCreated]
    edited: list[RecordEdited]

    @property
    def writes(self) -> list[Write]:
        return [*self.created, *self.edited]


JobEvent = JobQueued | JobAdvanced | JobEnded


class Job(Struct, frozen=True):
    change: str
    queued: JobQueued
    actor: Actor
    touched_at: datetime
    progress: JobAdvanced | None = None


def job_stream(change: str) -> str:
    return f"job:{change}"


def part_stream(change: str, index: int) -> str:
    return f"part:{change}/{index}"


def evolve(job: Job | None, recorded: Recorded) -> Job | None:
    """Only a job that has not ended has a state."""
    match recorded.event:
        case JobQueued() as queued:
            return Job(recorded.stream.removeprefix("job:"), queued, recorded.actor, recorded.at)
        case JobAdvanced() as progress if job:
            return replace(job, progress=progress, touched_at=recorded.at)
    return None


def parts_of(writes: Sequence[Write], kinds: Kinds) -> Iterator[PartPlanned]:
    """What is referred to comes first, so that the records are whole after every part."""
    created = {write.record.id: write for write in writes if isinstance(write, RecordCreated)}
    depths: dict[str, int] = {}

    def depth(write: Write) -> int:
        record = write.record
        if record.id not in depths:
            targets = (
                t for f in kinds[record.kind].references for t in f.targets(record.get(f.name))
            )
            depths[record.id] = max(
                (depth(created[t]) + 1 for t in targets if t in created), default=0
            )
        return depths[record.id]

    ordered = sorted(writes, key=depth)
    for start in range(0, len(ordered), PART_SIZE):
        part = ordered[start : start + PART_SIZE]
        planned = PartPlanned(
            [write for write in part if isinstance(write, RecordCreated)],
            [write for write in part if isinstance(write, RecordEdited)],
        )
        if len(planned.writes) < len(part):
            raise ValueError("A change that is committed in parts cannot remove records.")
        yield planned
