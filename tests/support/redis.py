"""A throwaway redis-server on loopback, which keeps nothing on disk."""

import secrets
import shutil
import subprocess

from redis import Redis

from tests.support.process import free_ports, is_listening, wait_until
from tests.support.programs import missing


def binary():
    return shutil.which("redis-server") or missing("redis-server is not installed.")


class RedisServer:
    def __init__(self, folder):
        self.password = secrets.token_hex(8)
        self._port = free_ports(1)
        self._folder = folder
        self.url = f"redis://:{self.password}@127.0.0.1:{self._port}/0"
        self.process = None

    def start(self):
        options = {
            "bind": "127.0.0.1",
            "port": self._port,
            "requirepass": self.password,
            "save": "",
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        self.process = subprocess.Popen(
            [binary(), *arguments], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        wait_until(lambda: is_listening(self.url) or self.process.poll() is not None)
        assert self.process.poll() is None, "redis-server did not start."
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self):
        return Redis.from_url(self.url)
