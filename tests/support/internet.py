"""A TLS server on loopback that stands in for other hosts: every name resolves to it."""

import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import trustme
from aiohttp.abc import AbstractResolver

from countermand.adapters.internet import Internet


class Request(NamedTuple):
    host: str
    path: str
    query: dict
    headers: Any
    body: bytes


class Answer(NamedTuple):
    body: Any = b""
    """Bytes, or what to send as JSON."""
    status: int = 200
    headers: dict = {}


class _Resolver(AbstractResolver):
    def __init__(self, port):
        self._address = {"host": "127.0.0.1", "port": port, "family": socket.AF_INET}

    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [{"hostname": host, "proto": 0, "flags": 0} | self._address]

    async def close(self):
        pass


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query = dict(parse_qsl(url.query))
        request = Request(self.headers["Host"], url.path, query, self.headers, sent)
        self.server.requests.append(request)
        body, status, headers = self.server.answer(request)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class MockInternet(ThreadingHTTPServer):
    """`open` reaches it. `guarded` has the real guard, which must refuse to."""

    def __init__(self, *names):
        super().__init__(("127.0.0.1", 0), _Handler)
        authority, self._tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names).configure_cert(self._tls)
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(trust)
        self.guarded = Internet(lambda: _Resolver(self.server_port), trust=trust)
        self.open = Internet(self.guarded.resolver, lambda at: str(at) == "127.0.0.1", trust)
        self.requests, self.connections = [], 0

    def answer(self, request):
        raise NotImplementedError

    def get_request(self):
        connection, peer = super().get_request()
        self.connections += 1
        return self._tls.wrap_socket(connection, server_side=True), peer

    def handle_error(self, request, client_address):
        pass  # A client that gave up has hung up.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
