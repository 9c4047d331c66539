"""A loopback proxy that adds a bearer token, for a tool that has no way to send one."""

from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit


@contextmanager
def bearer_proxy(url, token):
    """Yields its own address for `url`. Every header passes as it came, Host and Origin too."""
    target = urlsplit(url)

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(target.netloc)) as server:
                server.putrequest(self.command, self.path, True, True)
                for name, value in [*self.headers.items(), ("Authorization", f"Bearer {token}")]:
                    server.putheader(name, value)
                server.endheaders(body)
                response = server.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())

        do_DELETE = do_GET = do_POST = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy:
        Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{target.path}"
        finally:
            proxy.shutdown()
