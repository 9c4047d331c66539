"""The faults. Each returns once it has struck and what it broke has been started again."""

import time
from collections.abc import Callable, Iterator
from random import Random

from chaos.cluster import Cluster
from tests.support.process import wait_until

Fault = Callable[[Cluster, Random], None]


def node_killed(cluster: Cluster, chance: Random) -> None:
    node = chance.choice(cluster.nodes)
    node.kill()
    node.start()


def postgres_restarted(cluster: Cluster, chance: Random) -> None:
    cluster.postgres.restart(crash=chance.random() < 0.5)
    for node in cluster.nodes:
        node.wait_until_ready()


def redis_killed(cluster: Cluster, chance: Random) -> None:
    cluster.redis.kill()
    time.sleep(chance.uniform(0.1, 1))
    cluster.redis.start()


def connection_cut_after_commit(cluster: Cluster, chance: Random) -> None:
    _cut(cluster, chance, after_commit=True)


def connection_cut_before_commit(cluster: Cluster, chance: Random) -> None:
    _cut(cluster, chance, after_commit=False)


def rebuild_swapped(cluster: Cluster, chance: Random) -> None:
    projection = chance.choice(["access", "activity", "jobs", "records", "search"])
    # The clients' counters are read from `records`, so it is always among them.
    cluster.command("projections", "rebuild", *sorted({"records", projection}))


FAULTS: list[Fault] = [
    node_killed,
    postgres_restarted,
    redis_killed,
    # Twice each, since a cut may meet either the log's commit or the read models'.
    *[connection_cut_after_commit, connection_cut_before_commit] * 2,
    rebuild_swapped,
]


def schedule(chance: Random) -> Iterator[Fault]:
    """In shuffled rounds, so that even a short run has every kind."""
    while True:
        yield from chance.sample(FAULTS, len(FAULTS))


def _cut(cluster: Cluster, chance: Random, *, after_commit: bool) -> None:
    proxy = chance.choice(cluster.proxies)
    proxy.cut(sparing=chance.randrange(8), after_commit=after_commit)
    wait_until(proxy.has_cut.is_set)
