"""A node's own copy of the newest checkpoint, out of reach of whoever can write the database."""

from pathlib import Path

from countermand.adapters.private_files import write_privately
from countermand.adapters.proof.checkpoints import LogCheckpoint, Signed, parse


class Witness:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._seen: Signed[LogCheckpoint] | None = None
        """A running node still remembers, if the file is deleted or cannot be written."""

    def recall(self) -> LogCheckpoint | None:
        known = [signed.checkpoint for signed in (self._seen, self._read()) if signed]
        return max(known, key=lambda each: (each.era, each.events), default=None)

    def remember(self, signed: Signed[LogCheckpoint]) -> None:
        if signed != self._seen or not self._file.exists():
            self._seen = signed
            write_privately(self._file, f"{signed.text}\n".encode())

    def _read(self) -> Signed[LogCheckpoint] | None:
        if not self._file.exists():
            return None
        return parse(self._file.read_bytes(), LogCheckpoint, str(self._file))
