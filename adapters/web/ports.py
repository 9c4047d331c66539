"""A node's sockets: one for each connector, and one for monitoring. Its workers share them."""

import socket
from collections.abc import Collection

from countermand.adapters.settings import LOOPBACK_HOSTS, Settings
from countermand.domain.refusals import invalid


class Ports:
    """Takes the ports when made, so that their addresses are known before anything listens."""

    def __init__(self, settings: Settings, connectors: Collection[str]) -> None:
        _check_urls(settings, connectors)
        self.sockets: list[socket.socket] = []
        host, first = settings.host, settings.port
        self.numbers = {
            name: self._bind(host, first and first + offset, "--port")
            for offset, name in enumerate(connectors)
        }
        self.origins = {
            name: settings.url.get(name, _origin(host, port)) for name, port in self.numbers.items()
        }
        self.monitor: int | None = None
        if settings.monitor_port in self.numbers.values():
            raise invalid("COUNTERMAND_MONITOR_PORT", "is a connector's port")
        if settings.monitor_port is not None:
            self.monitor = self._bind(
                settings.monitor_host, settings.monitor_port, "COUNTERMAND_MONITOR_PORT"
            )

    def close(self) -> None:
        for bound in self.sockets:
            bound.close()

    def _bind(self, host: str, port: int, option: str) -> int:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.sockets.append(bound)
        try:
            bound.bind((host, port))
        except OSError as error:
            self.close()
            problem = f"cannot listen on {host}:{port} ({error.strerror})"
            raise invalid("port", problem, f"Choose another with {option}.") from error
        return int(bound.getsockname()[1])


def _origin(host: str, port: int) -> str:
    return f"http://{'[::1]' if ':' in host else host}:{port}"


def _check_urls(settings: Settings, connectors: Collection[str]) -> None:
    urls, host = settings.url, settings.host
    for name in urls.keys() - connectors:
        raise invalid(f"COUNTERMAND_URL_{name.upper()}", "names no installed connector")
    if len(set(urls.values())) < len(urls):
        raise invalid("COUNTERMAND_URL_*", "each connector needs an address of its own")
    for name in connectors:
        if name not in urls and host not in LOOPBACK_HOSTS:
            problem = f"is needed to listen on {host}"
            hint = "Set it to the https address at which clients reach this connector."
            raise invalid(f"COUNTERMAND_URL_{name.upper()}", problem, hint)
