"""A loopback proxy before PostgreSQL, which can cut a connection as it commits a write.

It goes by the server's answers, since a prepared statement is sent without its text.
"""

import re
import socket
import threading
from contextlib import suppress

HOST = "127.0.0.1"
# CommandComplete: the letter C, a length and a tag.
_WROTE = re.compile(rb"C\0\0\0.(INSERT 0|UPDATE|COPY) [1-9]", re.DOTALL)
_COMMITTED = b"C\0\0\0\x0bCOMMIT\0"


class Proxy:
    def __init__(self, database_port: int) -> None:
        self._database_port = database_port
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self.has_cut = threading.Event()
        self._lock = threading.Lock()  # Two connections must not both take the one cut.
        self._to_spare: int | None = None
        self._after_commit = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, *, sparing: int, after_commit: bool) -> None:
        """Drops the answer to a commit, or to a write before it, once `sparing` have passed."""
        with self._lock:
            self.has_cut.clear()
            self._to_spare, self._after_commit = sparing, after_commit

    def close(self) -> None:
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                node, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=[node], daemon=True).start()

    def _relay(self, node: socket.socket) -> None:
        with suppress(OSError), node, socket.create_connection((HOST, self._database_port)) as db:
            for end in (node, db):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            asking = threading.Thread(target=_forward, args=[node, db], daemon=True)
            asking.start()
            with suppress(OSError):
                self._answer(db, node)
            _hang_up(node, db)
            asking.join()

    def _answer(self, database: socket.socket, node: socket.socket) -> None:
        is_writing = False
        while answer := database.recv(65_536):
            wrote, committed = bool(_WROTE.search(answer)), _COMMITTED in answer
            is_writing = is_writing or wrote
            if is_writing and (wrote or committed) and self._cuts(committed):
                return
            is_writing = is_writing and not committed
            node.sendall(answer)

    def _cuts(self, is_commit: bool) -> bool:
        with self._lock:
            if self._to_spare is None or is_commit != self._after_commit:
                return False
            self._to_spare = self._to_spare - 1 if self._to_spare else None
            if self._to_spare is None:
                self.has_cut.set()
            return self._to_spare is None


def _forward(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65_536):
            target.sendall(data)
    _hang_up(source, target)


def _hang_up(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
