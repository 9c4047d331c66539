"""Rebuilds, rollbacks and a second release, as real processes beside a server under load."""

import json
import re
import signal
from functools import partial

import pytest

from tests.support.process import Demo, Load
from tests.support.world import run_command


@pytest.fixture
def quickly(served, database_url):
    """Runs a command without the cost of starting a process."""
    return partial(run_command, served.folder, database_url=database_url)


def replays(command):
    entries = map(json.loads, command("activity", "--format", "jsonl").splitlines())
    return [
        (entry["subject"], entry["summary"], entry["app"])
        for entry in entries
        if entry["type"].startswith("projection.")
    ]


def test_a_faulty_rebuild_is_shown_and_rolled_back_while_no_call_fails(served, quickly):
    assistant = served.assistant()
    total = assistant.call("list_deals")["total_amount"]
    with Load(served).running(2) as load:
        rehearsed = served.command(
            "projections", "rebuild", "records", "--dry-run", variant="faulty"
        )
        rows = re.search(
            r"records: record_deal differs in (\d+) rows: .*deal:\w+ \(amount\)", rehearsed
        )[1]
        assert (assistant.call("list_deals")["total_amount"], replays(quickly)) == (total, [])
        assert quickly("projections", "status").count("records") == 1

        served.command("projections", "rebuild", "records", variant="faulty")
        assert assistant.call("list_deals")["total_amount"] != total
        assert re.search("records .* kept for a rollback", quickly("projections", "status"))
        load.wait_for_more(3)

        assert served.command("projections", "rollback") == "records: rolled back\n"
        assert assistant.call("list_deals")["total_amount"] == total
        load.wait_for_more(3)

    quickly("projections", "verify")
    rebuilt, rolled_back = replays(quickly)
    assert rebuilt[::2] == rolled_back[::2] == ("projection:records", "the command line")
    assert int(re.search(r"changing (\d+) rows", rebuilt[1])[1]) >= int(rows) > 1
    assert rolled_back[1].startswith("Went back")


def test_two_releases_see_each_others_writes_and_revocations(served, quickly, database_url):
    newer = Demo(served.folder, database_url=database_url, variant="next_release")
    old = served.assistant()
    try:
        with Load(served).running(1) as load:
            new = newer.start().assistant()
            load.wait_for_more(2)
            for writer, reader in [(old, new), (new, old)] * 5:
                account = writer.create("account", name="Shared")
                assert reader.fetch(account)["id"] == account
        for revoking, other in ((new, served), (old, newer)):
            token = quickly("token", "issue").split()[0]
            assert other.assistant(token).is_connected()
            revoking.http.post(revoking.url.replace("/mcp", "/oauth/revoke"), data={"token": token})
            assert not other.assistant(token).is_connected()
    finally:
        newer.kill()

    assert [subject for subject, *_ in replays(quickly)] == [
        "projection:access",
        "projection:records",
    ]
    quickly("projections", "verify")
    quickly("projections", "prune")
    assert quickly("projections", "status").count("serves another release") == 2
    quickly("projections", "prune", "--other-releases")
    assert "next" not in quickly("projections", "status")
    assert old.fetch(account)["id"] == account


def test_a_rebuild_that_is_killed_resumes(world, assistant, database_url):
    deals = [assistant.create("deal", name=f"Deal {number}") for number in range(3)]
    command = Demo(world.folder, database_url=database_url).command

    command(
        "projections", "rebuild", "records", variant="killed_rebuilding", exit_code=-signal.SIGKILL
    )

    assert re.search(r"records .* 10 .* unfinished rebuild", world.command("projections", "status"))
    deals.append(assistant.create("deal", name="Later"))
    assert "after event 10;" in world.command("projections", "rebuild", "records", "--dry-run")
    printed = world.command("projections", "rebuild", "records")
    assert "resuming after event" in printed
    assert "no row differs" in printed
    assert {deal["id"] for deal in assistant.call("list_deals")["deals"]} == set(deals)


@pytest.mark.only_on("sqlite")
def test_ctrl_c_stops_a_rebuild_before_its_swap_and_afresh_starts_again(world, assistant):
    for number in range(3):
        assistant.create("deal", name=f"Deal {number}")

    Demo(world.folder).command(
        "projections", "rebuild", "records", variant="interrupted_rebuilding", exit_code=1
    )

    assert re.search(r"records .* 10 .* unfinished rebuild", world.command("projections", "status"))
    assert "resuming" not in world.command("projections", "rebuild", "records", "--afresh")


def test_a_rollback_needs_kept_tables_and_prune_drops_them(world):
    def tables():
        return world.run(world.system.store.read(lambda view: view._database.table_names()))

    before = tables()
    world.command("projections", "rebuild", "search", "jobs")
    assert len(tables()) == len(before) + 4  # Each of these projections has two.

    assert "kept for records." in world.command(
        "projections", "rollback", "jobs", "records", exit_code=1
    )
    assert "search: dropped" in world.command("projections", "prune", "search")
    assert world.command("projections", "rollback") == "jobs: rolled back\n"
    world.command("projections", "prune")

    assert len(tables()) == len(before)
    assert "No earlier tables" in world.command("projections", "rollback", exit_code=1)
    assert [subject for subject, *_ in replays(world.command)] == [
        f"projection:{name}" for name in ("search", "jobs", "jobs")
    ]
