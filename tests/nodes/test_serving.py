"""The real `countermand serve`, with one worker and with several."""

import os
import signal
import socket

import pytest

from countermand.adapters.bootstrap import backend_of
from countermand.adapters.settings import Settings
from tests.support.assistant import Assistant
from tests.support.process import PATIENCE_SECONDS, is_listening, wait_until
from tests.support.serving import get, metric
from tests.support.world import run_command

CALLS_A_MINUTE = 240


@pytest.fixture
def token(tmp_path):
    run_command(tmp_path / "store", "member", "add", "avery@example.com")
    return run_command(tmp_path / "store", "token", "issue").split()[0]


def serving_workers(node):
    return [entry["process"] for entry in node.log() if entry["message"] == "Serving"]


def test_workers_share_limits_and_metrics_outlive_one_another_and_stop_together(
    make_node, redis_server, token
):
    node = make_node(
        workers=2,
        redis_url=redis_server.url,
        redis_timeout_seconds=60,
        limit_scale=10 / CALLS_A_MINUTE,
    ).start()
    wait_until(lambda: len(serving_workers(node)) == 2)
    first, second = serving_workers(node)
    assistant = Assistant(f"{node.signal}/mcp", token)

    def admitted_while_stopped(worker):
        os.kill(worker, signal.SIGSTOP)
        assistant.hang_up()
        results = [assistant.result("list_deals") for _ in range(7)]
        os.kill(worker, signal.SIGCONT)
        return sum(not result["isError"] for result in results)

    assert [admitted_while_stopped(first), admitted_while_stopped(second)] == [7, 3]

    os.kill(first, signal.SIGKILL)
    wait_until(lambda: len(serving_workers(node)) == 3)
    assert metric(node.monitor, "calls_total") == 14
    assert metric(node.monitor, "refusals_total", reason="rate_limited") == 4

    node.process.terminate()
    assert node.process.wait(PATIENCE_SECONDS) == 0
    stopped = {entry["process"] for entry in node.log() if entry["message"] == "Stopped"}
    assert (stopped, is_listening(node.signal)) == (set(serving_workers(node)) - {first}, False)


def test_workers_do_not_outlive_their_parent(make_node, redis_server):
    node = make_node(workers=2, redis_url=redis_server.url).start()

    os.kill(node.process.pid, signal.SIGKILL)

    wait_until(lambda: not is_listening(node.signal))


def test_a_stopping_node_drains_and_then_finishes_the_call_in_flight(make_node, token):
    node = make_node(drain_seconds=3).start()
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
    port = int(node.signal.rpartition(":")[2])

    with socket.create_connection(("127.0.0.1", port)) as slow:
        slow.sendall(
            f"POST /mcp HTTP/1.1\r\n{head}\r\nContent-Type: application/json\r\n\r\n".encode()
        )
        node.process.terminate()
        wait_until(lambda: node.status() != "ready")
        draining = get(f"{node.signal}/readyz")
        assert (draining.status_code, draining.json()) == (503, {"status": "draining"})
        wait_until(lambda: not is_listening(node.signal))
        slow.sendall(body)

        assert slow.recv(1_000).startswith(b"HTTP/1.1 200")
    assert node.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"workers": 2}, "COUNTERMAND_REDIS_URL: is needed for several workers"),
        ({"workers": 0}, "COUNTERMAND_WORKERS"),
        ({"redis_url": "redis://:hunter2"}, "COUNTERMAND_REDIS_URL: should be like"),
    ],
)
def test_a_set_up_that_would_break_a_guarantee_is_refused(make_node, settings, complaint):
    ended = make_node(**settings).command("serve")

    assert (ended.returncode, complaint in ended.stderr) == (1, True), ended.stderr
    assert "hunter2" not in ended.stderr


@pytest.mark.only_on("sqlite", "postgres")
def test_a_store_has_several_servers_only_if_all_share_their_limits(
    make_node, redis_server, database_url, tmp_path
):
    backend = backend_of(Settings(data=tmp_path / "store", database_url=database_url))

    def would_serve(*, alone):
        with backend.serving(alone=alone) as is_allowed:
            return is_allowed

    sharing = make_node(redis_url=redis_server.url).start()
    assert (would_serve(alone=False), would_serve(alone=True)) == (True, False)
    assert "this store has another" in make_node().command("serve").stderr

    sharing.kill()
    wait_until(lambda: would_serve(alone=True))
    with backend.serving(alone=True):
        assert not would_serve(alone=False)
