"""One contract for both limiters, then what only the shared one has to do."""

import asyncio
import random
import signal
from contextlib import ExitStack

import pytest

from countermand.adapters import redis_limiter
from countermand.adapters.limiter import MemoryLimiter
from countermand.adapters.redis_limiter import RedisLimiter
from countermand.application.limiter import Charge, Exceeded
from tests.support.process import wait_until
from tests.support.world import Clock

MINUTELY = Charge("minutely", 3, 60, "calls")
HOURLY = Charge("hourly", 5, 3_600, "calls")


class Bench:
    def __init__(self, run):
        self.run = run
        self.clock = Clock()
        self.limiter = None

    def take(self, *charges, amount=1, on=None):
        return self.run((on or self.limiter).take(charges, amount))

    def admitted(self, *charges, tries=10, on=None):
        return [self.take(*charges, on=on) for _ in range(tries)].count(None)


@pytest.fixture
def bench():
    with asyncio.Runner() as runner:
        yield Bench(runner.run)


@pytest.fixture
def join(bench, redis_server):
    """Makes one more node's limiter."""
    with ExitStack() as limiters:

        def make(scale=1, own=MemoryLimiter, timeout_seconds=60):
            limiter = RedisLimiter(redis_server.url, own(bench.clock, scale), timeout_seconds)
            limiters.callback(lambda: bench.run(limiter.close()))
            return limiter

        yield make


class Forgetful(MemoryLimiter):
    """Leaves every answer to Redis, which the node's own counts would otherwise cover for."""

    async def take(self, charges, amount=1):
        return None


class TestTheContract:
    @pytest.fixture(autouse=True, params=["memory", "redis", "redis alone"])
    def make(self, request, bench):
        def make(scale=1):
            if request.param == "memory":
                return MemoryLimiter(bench.clock, scale)
            own = MemoryLimiter if request.param == "redis" else Forgetful
            return request.getfixturevalue("join")(scale, own)

        bench.limiter = make()
        return make

    def test_the_window_slides_to_the_millisecond(self, bench):
        bench.take(MINUTELY)
        bench.clock.advance(seconds=20)
        assert bench.admitted(MINUTELY) == 2
        assert bench.take(MINUTELY) == Exceeded(MINUTELY, 3, 40)

        bench.clock.advance(seconds=39, milliseconds=999)
        assert bench.take(MINUTELY).wait_seconds == 1
        bench.clock.advance(milliseconds=1)
        assert bench.admitted(MINUTELY) == 1

    def test_several_charges_are_made_together_or_not_at_all(self, bench):
        assert bench.admitted(HOURLY, MINUTELY) == 3
        assert bench.admitted(HOURLY) == 2
        assert bench.take(MINUTELY, HOURLY) == Exceeded(HOURLY, 5, 3_600)

    def test_an_amount_is_charged_whole_and_waits_for_room_for_all_of_it(self, bench):
        for _ in range(2):
            bench.take(MINUTELY)
            bench.clock.advance(seconds=10)

        waits = [bench.take(MINUTELY, amount=amount).wait_seconds for amount in (2, 3, 4)]

        assert (waits, bench.admitted(MINUTELY)) == ([40, 50, 60], 1)

    def test_a_refund_frees_the_latest_charges(self, bench):
        bench.take(MINUTELY)
        bench.clock.advance(seconds=30)
        bench.take(MINUTELY, amount=2)

        bench.run(bench.limiter.give_back([MINUTELY, HOURLY], 2))

        assert (bench.admitted(MINUTELY), bench.take(MINUTELY).wait_seconds) == (2, 30)
        assert bench.admitted(HOURLY) == 5

    def test_a_new_plan_keeps_what_was_used(self, bench):
        bench.take(MINUTELY, amount=3)

        assert bench.admitted(Charge("minutely", 7, 60, "calls")) == 4
        assert bench.admitted(MINUTELY) == 0

    def test_the_scale_rounds_up(self, bench, make):
        scaled = make(scale=1.5)

        assert bench.admitted(MINUTELY, on=scaled) == bench.take(MINUTELY, on=scaled).allowed == 5

    def test_a_clock_that_is_set_back_frees_nothing(self, bench):
        bench.take(MINUTELY, amount=3)
        bench.clock.advance(hours=-1)

        assert bench.take(MINUTELY).wait_seconds == 60


def test_two_nodes_answer_a_random_history_as_one_process_does(bench, join):
    chance, model, nodes = random.Random(1), MemoryLimiter(bench.clock), [join(), join()]
    charges = [Charge(f"key {n}", 2 + 3 * n, 10 * (n + 1), "calls") for n in range(4)]
    refusals = 0
    for _ in range(1_000):
        bench.clock.advance(milliseconds=chance.choice([0, 1, 999, 1_000, 5_000]))
        chosen, amount = chance.sample(charges, chance.randint(0, 3)), chance.randint(0, 3)
        node = chance.choice(nodes)
        answer = bench.take(*chosen, amount=amount, on=node)
        assert answer == bench.take(*chosen, amount=amount, on=model)
        refusals += answer is not None
        if answer is None and chance.random() < 0.2:
            for limiter in (node, model):
                bench.run(limiter.give_back(chosen, amount))
    assert 100 < refusals < 900


def test_simultaneous_calls_share_a_round_trip_and_never_pass_the_limit(bench, join, redis_server):
    nodes = [join(), join()]
    bench.take(HOURLY, on=nodes[0])  # Loads the script.

    async def race():
        return await asyncio.gather(*(node.take([MINUTELY, HOURLY]) for node in nodes * 50))

    with redis_server.client() as client:
        client.config_resetstat()
        assert bench.run(race()).count(None) == 3
        assert client.info("commandstats")["cmdstat_evalsha"]["calls"] == len(nodes)


def test_keys_expire_and_hold_only_their_window(bench, join, redis_server):
    node = join()
    for _ in range(5):
        bench.take(MINUTELY, amount=2, on=node)
        bench.clock.advance(minutes=1)

    with redis_server.client() as client:
        (key,) = client.keys()
        assert (client.llen(key), 0 < client.ttl(key) <= 60) == (2, True)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "hung"])
def test_without_redis_a_node_keeps_its_own_limits_and_then_shares_again(
    bench, join, redis_server, monkeypatch, fault
):
    monkeypatch.setattr(redis_limiter, "RETRY_SECONDS", 0.1)
    node = join(timeout_seconds=0.5)
    bench.take(MINUTELY, on=node)
    redis_server.process.send_signal(fault)

    assert (bench.admitted(MINUTELY, on=node), node.is_shared) == (2, False)

    redis_server.kill()
    redis_server.start()
    wait_until(lambda: bench.take(MINUTELY, on=node) and node.is_shared)
    assert bench.admitted(HOURLY, tries=3, on=node) + bench.admitted(HOURLY, on=join()) == 5
    assert bench.admitted(MINUTELY, on=node) == 0


def test_once_redis_has_failed_calls_do_not_wait_for_it(bench, join, redis_server, monkeypatch):
    monkeypatch.setattr(redis_limiter, "RETRY_SECONDS", 3_600)
    node = join()
    redis_server.kill()
    bench.take(MINUTELY, on=node)

    with redis_server.start().client() as client:
        assert (bench.admitted(MINUTELY, on=node), client.keys()) == (2, [])
