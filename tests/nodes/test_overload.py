"""Each queue is filled with work that the test holds up, and must refuse one more."""

import asyncio
import socket
import threading
from contextlib import contextmanager

from countermand.adapters import passwords
from countermand.adapters.store import reading
from countermand.adapters.store.reading import OutOfTime
from countermand.adapters.store.sqlite.reading import WORKERS
from countermand.domain.refusals import Refusal
from tests.support.oauth import Browser
from tests.support.process import wait_until
from tests.support.serving import get, metric


@contextmanager
def filled(world, places, occupy):
    """Offers the queue three more than it holds. `occupy` is given what to block on."""
    released = threading.Event()

    async def offer():
        return [asyncio.ensure_future(occupy(released.wait)) for _ in range(places + 3)]

    async def settle():
        return await asyncio.gather(*offered, return_exceptions=True)

    offered = world.run(offer())
    try:
        wait_until(lambda: sum(task.done() for task in offered) >= 3)
        yield
    finally:
        released.set()
    assert sum(not isinstance(outcome, Refusal) for outcome in world.run(settle())) in (
        places - 1,  # The server's search for jobs may have had a place.
        places,
    )


def test_one_request_too_many_is_told_to_try_again_while_probes_are_answered(make_world):
    world = make_world(max_requests=1, monitor_port=0)
    assistant, origin = world.connect(), world.site().origin
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {assistant.token}\r\nContent-Length: 2"

    with socket.create_connection(("127.0.0.1", world.server.ports["signal"])) as unfinished:
        unfinished.sendall(f"POST /mcp HTTP/1.1\r\n{head}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in unfinished.recv(100)

        refused = assistant.request("tools/list")

        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
        assert get(f"{origin}/readyz").status_code == 200
        assert metric(f"http://127.0.0.1:{world.server.monitor_port}", "requests_shed_total") == 1
    wait_until(lambda: assistant.request("tools/list").status_code == 200)


def test_reads_that_wait_for_a_worker_are_bounded(world, assistant):
    def occupy(block):
        def query(view):
            if not threading.current_thread().name.startswith("countermand-read"):
                raise OutOfTime
            block()

        return world.system.store.read(query)

    with filled(world, WORKERS + reading.MAX_WAITING, occupy):
        assert get(f"{world.site().origin}/livez").status_code == 200

    assistant.call("list_deals")


def test_a_sign_in_that_finds_hashing_full_is_not_held_against_the_person(make_world):
    world = make_world(limit_scale=1)
    browser = Browser(world.site().origin).open("/sign-in")

    class Slow:
        def __init__(self, block):
            self.hash = lambda password: block()

    def occupy(block):
        return passwords.Passwords(Slow(block)).hash("long enough to hash")

    with filled(world, 2 + passwords.MAX_WAITING, occupy):
        assert [browser.open("/sign-in").sign_in().status for _ in range(6)] == [503] * 6

    assert browser.open("/sign-in").sign_in().status == 200
