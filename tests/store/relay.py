"""A TCP relay in front of the test's own PostgreSQL server, which can cut a connection."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

READY_FOR_QUERY = b"Z\0\0\0\5"


class Relay:
    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.round_trips = 0
        self.is_down = False
        self._cut = None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, *, request=None, answer=None, stay_down=False):
        """Cuts the next connection to carry these bytes, which then do not arrive."""
        self._cut = request, answer, stay_down

    @property
    def has_cut(self):
        return self._cut is None

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.is_down:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self._port))
                for ends in ((client, server, False), (server, client, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target, is_answer):
        with source, suppress(OSError):
            while data := source.recv(65_536):
                if (cut := self._cut) and cut[is_answer] and cut[is_answer] in data:
                    self._cut, self.is_down = None, cut[2]
                    break
                if is_answer:
                    self.round_trips += data.count(READY_FOR_QUERY)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
