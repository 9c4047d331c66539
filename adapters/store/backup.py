"""A backup file: gzipped JSON lines, of which the first says where the rest must end.

The events follow as arrays, and then the reads and refusals as objects.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from countermand.adapters.private_files import private_file
from countermand.adapters.store import signatures
from countermand.adapters.store.calls import CallTables
from countermand.adapters.store.chain import START, Mark, check, checked
from countermand.adapters.store.codec import StoredRow
from countermand.adapters.store.copying import end_of, reported, rows_between
from countermand.adapters.store.errors import CannotOpen
from countermand.adapters.store.log import FORMAT_VERSION, Log, check_format
from countermand.adapters.store.signatures import Filed
from countermand.application.changes.activity.calls import KeptCall
from countermand.projections.projection import Progress


class _Header(Struct):
    countermand_backup: int
    """The stored format of its rows."""
    events: int
    link: str
    checkpoint: Filed | None = None


_decode_row = msgspec.json.Decoder(tuple[int, str, int, str, Raw]).decode
_decode_call = msgspec.json.Decoder(KeptCall).decode


def write_backup(log: Log, calls: CallTables, path: Path, progress: Progress) -> Mark:
    """The file takes its name only once it is whole, on the disk, and has been read back."""
    if path.exists():
        raise FileExistsError(f"{path} exists, and a backup replaces no file.")
    with log.database.rehearsal():  # Or an erasure meanwhile would be in it by halves.
        return _write(log, calls, path, progress)


def _write(log: Log, calls: CallTables, path: Path, progress: Progress) -> Mark:
    end = end_of(log)
    header = _Header(FORMAT_VERSION, *end, signatures.newest(log.database))
    sound = checked(rows_between(log, START, end), until=end)
    rows = reported(sound, "writing", end.position, progress)
    with private_file(path, replaces=False) as file:
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as lines:
            lines.write(msgspec.json.encode(header) + b"\n")
            lines.writelines(msgspec.json.encode((*row[:4], Raw(row[4]))) + b"\n" for row in rows)
            lines.writelines(msgspec.json.encode(call) + b"\n" for call in calls.stored())
        file.flush()
        with open_backup(Path(file.name)) as (_, _, written):
            check(reported(written, "verifying", end.position, progress), until=end)
    return end


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[Mark, Filed | None, Iterable[StoredRow]]]:
    """Where its rows claim to end, its checkpoint, and the rows. None of it is checked yet."""
    with _opened(path) as (header, lines):
        events = map(_decode_row, (line for line in lines if not line.startswith(b"{")))
        rows = ((*row[:4], bytes(row[4])) for row in events)
        yield Mark(header.events, header.link), header.checkpoint, rows


def calls_in(path: Path) -> Iterator[KeptCall]:
    with _opened(path) as (_, lines):
        yield from map(_decode_call, (line for line in lines if line.startswith(b"{")))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[_Header, Iterable[bytes]]]:
    try:
        with gzip.open(path) as lines:
            header = msgspec.json.decode(lines.readline(), type=_Header)
            check_format(header.countermand_backup)
            yield header, lines
    except (gzip.BadGzipFile, zlib.error, EOFError, msgspec.DecodeError, UnicodeError) as error:
        raise CannotOpen(f"{path} is damaged, or is not a backup: {error}") from error
