"""Two `countermand serve` processes, started at once on one empty PostgreSQL schema."""

import re
from contextlib import ExitStack
from functools import partial

import pytest

from tests.support.assistant import Assistant, at_once
from tests.support.postgres import shared_server
from tests.support.process import is_listening, start_command, wait_until
from tests.support.redis import RedisServer
from tests.support.world import World

ROUNDS = 10

KEY = "5" * 64


class Cluster:
    """Its world sets people and tokens up. Calls go only to the two processes."""

    def __init__(self, world, nodes, stack):
        self._stack = stack
        self.world = world
        self._nodes = nodes

    def connect(self, connector="signal"):
        """One token, used on each node."""
        token = self.world.connect(connector=connector).token
        return [self._assistant(node[connector], token) for node in self._nodes]

    def _assistant(self, url, token):
        assistant = Assistant(url, token)
        self._stack.callback(assistant.http.close)
        return assistant


def addresses_of(process):
    printed = ""
    while len(urls := re.findall(r"http://\S+/mcp", printed)) < 2:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    wait_until(lambda: all(map(is_listening, urls)))
    return dict(zip(("signal", "gps"), urls, strict=True))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    with shared_server().schema() as url, ExitStack() as stack:
        redis = RedisServer(folder).start()
        stack.callback(redis.kill)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COUNTERMAND_REDIS_URL", redis.url)
            patch.setenv("COUNTERMAND_SECRET_KEYS", KEY)
            processes = [
                start_command(folder / name, "serve", "--port", 0, database_url=url)
                for name in "ab"
            ]
        for process in processes:
            stack.enter_context(process)
            stack.callback(process.kill)
        nodes = [addresses_of(process) for process in processes]
        world = World(folder / "c", database_url=url, secret_keys=[KEY])
        stack.callback(world.stop)
        yield Cluster(world, nodes, stack)
        world.command("projections", "verify")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COUNTERMAND_SECRET_KEYS", KEY)
            world.command("log", "verify")
    assert {file.name.partition("-")[0] for file in folder.glob("*/*")} == {"checkpoint"}


def apply_at_once(nodes, tokens):
    pairs = zip(nodes, tokens, strict=True)
    return at_once([partial(node.attempt, "apply_change", token=token) for node, token in pairs])


def test_a_token_applied_on_both_nodes_at_once_makes_one_change(cluster):
    nodes = one, other = cluster.connect()
    for number in range(ROUNDS):
        token = one.preview("create_account", name=f"Once {number}")["token"]

        first, second = apply_at_once(nodes, [token, token])

        assert first["records"] == second["records"]
    assert len(other.call("search", query="once", limit=25)["results"]) == ROUNDS


def test_of_two_previews_of_one_record_the_second_is_stale(cluster):
    nodes = cluster.connect()
    deal = nodes[0].create("deal", name="Contested")
    for number in range(1, ROUNDS):
        amounts = 2 * number, 2 * number + 1
        tokens = [nodes[0].preview("update_deal", deal=deal, amount=a)["token"] for a in amounts]

        codes = [answer.get("code") for answer in apply_at_once(nodes, tokens)]

        assert set(codes) == {None, "stale_preview"}
        assert nodes[1].fetch(deal)["amount"] == f"{amounts[codes.index(None)]}.00"


def test_a_record_is_never_both_undone_and_referred_to(cluster):
    """The undo relies on a query's finding nothing, which only its watch guards."""
    one, other = cluster.connect()
    for number in range(ROUNDS):
        created = one.change("create_account", name=f"Watched {number}")
        token = other.preview("create_deal", name="Refers", account=created["records"][0])["token"]

        answers = at_once(
            [
                partial(one.attempt, "undo_change", change_id=created["change_id"]),
                partial(other.attempt, "apply_change", token=token),
            ]
        )

        assert sum("code" in answer for answer in answers) == 1, answers


def test_a_check_in_sent_to_both_nodes_counts_once(cluster):
    nodes = cluster.connect("gps")
    objective = nodes[0].call("create_objective", title="Calls", target=100)["id"]
    for number in range(ROUNDS):
        inputs = {"objective": objective, "add": 1, "external_id": f"call-{number}"}
        at_once([partial(node.attempt, "record_objective_progress", **inputs) for node in nodes])

    assert float(nodes[1].call("fetch", id=objective)["current_value"]) == ROUNDS


def test_a_receipt_from_one_node_is_readable_on_the_other(cluster):
    def write_and_read(writer, reader):
        deal = writer.create("deal", name="Followed")
        for amount in range(1, ROUNDS):
            writer.change("update_deal", deal=deal, amount=amount)
            assert reader.fetch(deal)["amount"] == f"{amount}.00"

    at_once([partial(write_and_read, *cluster.connect()[::step]) for step in (1, -1)])


def test_a_revoked_token_is_refused_on_its_next_call_to_either_node(cluster):
    nodes = cluster.connect()
    assert [node.request("tools/list").status_code for node in nodes] == [200, 200]

    cluster.world.command("token", "revoke", nodes[0].token)

    assert [node.request("tools/list").status_code for node in nodes] == [401, 401]
