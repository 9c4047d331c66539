"""Files that only their owner can read, and that are whole or absent after a crash."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def private_file(path: Path, *, replaces: bool) -> Iterator[IO[bytes]]:
    """Yields a draft with mode 600, which takes the name once the block has ended well."""
    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=path.name, suffix=".partial")
    except OSError as error:  # Nobody asked for the draft's name.
        raise OSError(error.errno, error.strerror, str(path)) from None
    os.close(descriptor)
    draft = Path(name)
    try:
        with draft.open("r+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Unlike a rename, a link replaces nothing that has appeared since.
        (os.replace if replaces else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def write_privately(path: Path, content: bytes, *, replaces: bool = True) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with private_file(path, replaces=replaces) as file:
        file.write(content)


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
