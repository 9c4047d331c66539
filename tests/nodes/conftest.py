from contextlib import ExitStack

import pytest

from tests.support import redis
from tests.support.serving import Node


@pytest.fixture
def redis_server(tmp_path):
    server = redis.RedisServer(tmp_path).start()
    yield server
    server.kill()


@pytest.fixture
def make_node(tmp_path, database_url):
    """Nodes on one store. They are not started yet."""
    with ExitStack() as nodes:

        def make(name="node", **settings):
            settings |= {"database_url": database_url or ""}
            node = Node(tmp_path / f"{name}.log", data=tmp_path / "store", **settings)
            nodes.callback(node.kill)
            return node

        yield make
