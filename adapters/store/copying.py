"""Moving a log's rows, byte for byte, between stores on either database."""

from collections.abc import Iterable, Iterator
from itertools import islice

from countermand.adapters.store import signatures
from countermand.adapters.store.chain import START, Mark, check, checked
from countermand.adapters.store.codec import StoredRow
from countermand.adapters.store.log import Log
from countermand.adapters.store.signatures import Filed
from countermand.domain.erasure.events import ERASURES
from countermand.domain.refusals import Reason, Refusal
from countermand.projections.projection import Progress

ROWS_BETWEEN_REPORTS = 5_000


def end_of(log: Log) -> Mark:
    """Always the end of a commit. Only an erasure changes what is before it."""
    head, link = log.tip()
    return Mark(head, link.hex())


def rows_between(log: Log, after: Mark, until: Mark) -> Iterator[StoredRow]:
    return islice(log.stored(after.position), until.position - after.position)


def reported(
    rows: Iterable[StoredRow], doing: str, last: int, progress: Progress
) -> Iterator[StoredRow]:
    for row in rows:
        yield row
        if row[0] % ROWS_BETWEEN_REPORTS == 0:
            progress(doing, row[0], last)


def load(
    target: Log,
    rows: Iterable[StoredRow],
    until: Mark,
    checkpoint: Filed | None,
    progress: Progress,
    after: Mark = START,
) -> None:
    """All of the rows or none: part of a log would bring revoked tokens back to life."""
    with target.database.writing():
        if end_of(target) != after:
            raise _not_empty("The store already has events, and none is ever overwritten.")
        target.insert(reported(checked(rows, after, until), "writing", until.position, progress))
        stored = reported(rows_between(target, after, until), "verifying", until.position, progress)
        check(stored, after, until)
        if checkpoint:
            signatures.add(target.database, checkpoint)


def copy(source: Log, target: Log, progress: Progress) -> tuple[Mark, Mark]:
    """Adds what the target lacks, so it can be run again. Returns its end before and after."""
    with source.database.rehearsal():
        after, until = end_of(target), end_of(source)
        if source.link_at(after.position) != after.link:
            raise _not_empty("The target has events that the source does not.")
        if after != START and source.version_of(ERASURES) != target.version_of(ERASURES):
            raise _not_empty("The target holds what has since been erased in the source.")
        checkpoint = signatures.newest(source.database)
        load(target, rows_between(source, after, until), until, checkpoint, progress, after)
        credentials = source.credentials()
    with target.database.writing():
        target.put_credentials(dict.fromkeys(target.credentials()) | credentials)
    return after, until


def _not_empty(message: str) -> Refusal:
    return Refusal(Reason.CHANGE_REFUSED, message, "Choose an empty folder or database.")
