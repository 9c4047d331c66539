"""A throwaway PostgreSQL, Redis and two nodes, all on loopback."""

from contextlib import ExitStack, closing
from pathlib import Path

from chaos.proxy import Proxy
from tests.support.postgres import PostgresServer
from tests.support.redis import RedisServer
from tests.support.serving import Node

NODES = 2
LIMIT_SCALE = 1_000


class CommandFailed(Exception):
    pass


class Cluster:
    """`stack` stops all that this starts."""

    def __init__(self, stack: ExitStack, folder: Path, workers: int) -> None:
        self.postgres = stack.enter_context(PostgresServer())
        self.redis = RedisServer(folder).start()
        stack.callback(self.redis.kill)
        url, port = self.postgres.new_url(), self.postgres.port
        self.proxies = [stack.enter_context(closing(Proxy(port))) for _ in range(NODES)]
        self.nodes = [
            Node(
                folder / f"node-{number}.log",
                data=folder,
                database_url=url.replace(f":{port}/", f":{proxy.port}/"),
                redis_url=self.redis.url,
                limit_scale=LIMIT_SCALE,
                workers=workers,
            )
            for number, proxy in enumerate(self.proxies)
        ]
        for node in self.nodes:
            stack.callback(node.kill)
            node.start()
        self.command("member", "add", "chaos@example.com")
        self.tokens = {
            connector: self.command("token", "issue", "--connector", connector).strip()
            for connector in ("signal", "gps")
        }

    def command(self, *arguments: str) -> str:
        ended = self.nodes[0].command(*arguments)
        if ended.returncode:
            raise CommandFailed(f"`{' '.join(arguments)}` failed: {ended.stdout}{ended.stderr}")
        return str(ended.stdout)
