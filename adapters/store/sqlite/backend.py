"""A store in a folder, which any number of processes on one machine share."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from countermand.adapters.store.codec import Codec
from countermand.adapters.store.sqlite import files
from countermand.adapters.store.sqlite.database import Database
from countermand.adapters.store.sqlite.log import SqliteLog, prepare_log, stamp_of
from countermand.adapters.store.sqlite.reading import HurriedReaders
from countermand.projections.read_models import Projections


class Sqlite:
    checkpoint_file = "checkpoint.json"

    def __init__(self, folder: Path) -> None:
        self.place = str(folder)
        self._folder = folder
        self._log_file = folder / files.LOG_FILE
        self._models_file = folder / files.READ_MODELS_FILE

    def has_store(self) -> bool:
        return self._log_file.exists()

    def serving(self, *, alone: bool) -> AbstractContextManager[bool]:
        return files.holding(self._folder / files.SERVING_FILE, alone=alone)

    def sweeping(self) -> AbstractContextManager[bool]:
        return files.holding(self._folder / files.SWEEPING_FILE, alone=True)

    def opening(self) -> AbstractContextManager[None]:
        return files.opening(self._folder)

    def open_log(self, events: Codec) -> SqliteLog:
        database = Database(self._log_file)
        with ExitStack() as on_failure:
            on_failure.callback(database.close)
            prepare_log(database, self._log_file)
            on_failure.pop_all()
        return SqliteLog(database, events)

    def open_read_models(self) -> Database:
        return files.open_read_models(self._models_file, stamp_of(self._log_file))

    def open_calls(self) -> Database:
        return files.open_calls(self._folder / files.CALLS_FILE)

    def open_readers(self, events: Codec, projections: Projections) -> HurriedReaders:
        return HurriedReaders(self._log_file, self._models_file, events, projections)
