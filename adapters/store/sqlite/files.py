"""The store's folder: making its files, and starting the read models afresh when they are lost."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from countermand.adapters.store.errors import Damaged
from countermand.adapters.store.sqlite.database import Database

LOG_FILE = "log.sqlite"
READ_MODELS_FILE = "read-models.sqlite"
CALLS_FILE = "calls.sqlite"
LOCK_FILE = "opening.lock"
SERVING_FILE = "serving.lock"
SWEEPING_FILE = "sweeping.lock"
# Checking every page of a larger file would make start-up grow with the store.
MAX_BYTES_CHECKED = 16 * 1024 * 1024

logger = logging.getLogger(__name__)


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Lets one process at a time make and open the files.

    SQLite does not wait its turn to switch a new file to WAL, and of two processes that found the
    read models damaged, one could delete what the other had just made.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Database(_private(folder / LOCK_FILE))) as lock, lock.writing():
        _private(folder / LOG_FILE)
        yield


@contextmanager
def holding(file: Path, *, alone: bool) -> Iterator[bool]:
    """An open transaction holds a shared or an exclusive lock, which ends with its process."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Database(_private(file))) as lock:
        is_held = False
        lock.execute("PRAGMA busy_timeout=0")
        with suppress(sqlite3.OperationalError):  # On the cursor, so as not to log a fault.
            cursor = lock.cursor().execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
            cursor.execute("SELECT 1 FROM sqlite_master").fetchall()
            is_held = True
        yield is_held


def open_read_models(path: Path, stamp: int) -> Database:
    """`stamp` is the log's. It is written once, and so is read from the file and not its journal.

    That shows another store's file under this one's journal, whose checkpoints would look right.
    """
    if is_new := not (path.exists() and _is_sound(path, stamp)):
        # The journal of the file that is gone must not be taken for the new one's.
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)
    database = Database(_private(path))
    if is_new:
        database.execute(f"CREATE TABLE stamp AS SELECT {stamp:d} AS of_log")
    database.use_wal()
    # A power cut may lose their last commits, which the log gives back.
    database.execute("PRAGMA synchronous=NORMAL")
    # Some builds overwrite every page that is freed, which doubles what a rebuild writes.
    database.execute("PRAGMA secure_delete=FAST")
    database.execute("PRAGMA cache_size=-8000")  # A commit touches several indexes all over.
    return database


def open_calls(path: Path) -> Database:
    database = Database(_private(path))
    database.use_wal()
    database.execute("PRAGMA synchronous=FULL")
    database.execute("PRAGMA secure_delete=FAST")
    database.execute("PRAGMA cache_size=-6000")  # A batch touches the records' index all over.
    return database


def _is_sound(path: Path, stamp: int) -> bool:
    with suppress(Damaged), closing(Database(path)) as database:
        stamps = database.rows("SELECT * FROM stamp") if "stamp" in database.table_names() else []
        is_large = path.stat().st_size > MAX_BYTES_CHECKED
        if (stamp,) in stamps and (is_large or database.rows("PRAGMA quick_check(1)") == [("ok",)]):
            return True
    logger.warning("%s is damaged or another store's, and will be rebuilt from the log.", path)
    return False


def _private(path: Path) -> Path:
    if not path.exists():  # Opening a file that this process has locked would unlock it.
        path.touch(mode=0o600)
    return path
