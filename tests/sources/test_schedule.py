import asyncio
import threading

import pytest

from countermand.adapters.bootstrap import open_system
from countermand.application.sources import schedule
from tests.sources.helpers import connect, march, revenue, sync
from tests.support.internet import Answer
from tests.support.process import wait_until


@pytest.fixture
def synced(world, gps, outside):
    outside.pages["/invoices"] = Answer({"total": 10})
    connect(world, "figures", value="/total")
    return sync(gps, source="invoices")


def read_after(world, **duration):
    world.clock.advance(**duration)
    return world.run(world.system.schedule.read_due())


def test_it_is_read_hourly_and_shows_its_failures_until_it_is_final(world, gps, outside, synced):
    edit = gps.call("create_objective", title="Twin", target=5, period_start=march(world, 1))
    sync(gps, "Twin", source="invoices", to_date=march(world, 31))
    outside.pages["/invoices"], asked = Answer({"total": 20}), len(outside.requests)
    assert (read_after(world, minutes=59), revenue(gps)["current_value"]) == (0, 10)

    assert read_after(world, minutes=1) == 1
    assert revenue(gps)["current_value"] == gps.call("fetch", id=edit["id"])["current_value"] == 20
    read_at = revenue(gps)["synced_at"]
    assert (read_at[11:16], len(outside.requests)) == ("13:00", asked + 1)

    outside.pages["/invoices"] = Answer(status=503)
    assert [read_after(world, minutes=wait) for wait in (60, 4, 1, 9, 1)] == [1, 0, 1, 0, 1]
    scored = gps.call("get_plan_scorecard")["objectives_without_goal"][0]
    assert (scored["current_value"], scored["synced_at"]) == (20, read_at)
    assert "status 503" in scored["sync_problem"]
    read_after(world, days=1)
    assert (revenue(gps)["current_value"], revenue(gps)["status"]) == (None, "unknown")

    outside.pages["/invoices"] = Answer({"total": 30})
    assert [read_after(world, days=days) for days in (23, 1, 1)] == [1, 1, 0]
    assert (revenue(gps)["current_value"], "sync_problem" in revenue(gps)) == (30, False)


def test_no_reading_outlives_its_question_its_account_or_its_reader(world, gps, outside, synced):
    outside.pages["/invoices"] = Answer({"total": 20})
    moved = gps.call("update_objective", objective="Revenue", period_start=march(world, 5))
    assert (revenue(gps)["current_value"], read_after(world)) == (None, 1)
    assert revenue(gps)["current_value"] == 20
    gps.undo(moved)
    assert revenue(gps)["current_value"] == 10

    world.command("source", "disconnect", "invoices")
    assert ("not connected" in revenue(gps)["sync_problem"], read_after(world, days=1)) == (True, 0)
    connect(world, "figures", value="/total")
    assert (revenue(gps)["current_value"], read_after(world)) == (None, 1)
    world.configure(locked=True)
    assert read_after(world, hours=1) == 0
    world.configure(locked=False)

    gps.undo(synced)  # No reading has got in its way.
    assert (revenue(gps)["current_value"], read_after(world)) == (0, 0)
    consultant = world.connect(world.new_member(via_portal=True), connector="gps")
    consultant.refused(
        "forbidden", "preview_objective_sync", objective="Revenue", source="invoices"
    )
    sync(world.connect(world.new_member("Blake"), connector="gps"), source="invoices")
    world.command("member", "remove", "blake@example.com")
    assert (revenue(gps)["current_value"], read_after(world, hours=1)) == (None, 0)


def test_one_node_reads_while_writes_go_on_and_another_takes_over(world, gps, outside, synced):
    may_answer = threading.Event()
    outside.pages["/invoices"] = lambda request: may_answer.wait() and Answer({"total": 20})
    asked = len(outside.requests)
    world.clock.advance(hours=1)

    async def race(nodes):
        rounds = [asyncio.create_task(node.schedule.read_due()) for node in nodes]
        (loser,), (winner,) = await asyncio.wait(rounds, return_when=asyncio.FIRST_COMPLETED)
        return loser.result(), winner

    with open_system(world.system.settings, clock=world.clock) as other:
        tried_by_loser, winner = world.run(race([world.system, other]))
        wait_until(lambda: len(outside.requests) > asked)
        gps.call("create_goal", title="Saved during the call")
        assert (tried_by_loser, read_after(world, minutes=4)) == (0, 0)

        winner.get_loop().call_soon_threadsafe(winner.cancel)
        wait_until(winner.done)
        may_answer.set()
        world.clock.advance(minutes=1)
        assert world.run(other.schedule.read_due()) == 1

    assert (revenue(gps)["current_value"], len(outside.requests)) == (20, asked + 2)


@pytest.mark.only_on("sqlite")
def test_a_server_keeps_the_schedule_and_a_rebuild_calls_nothing(
    world, gps, outside, synced, monkeypatch
):
    outside.pages["/invoices"], asked = Answer({"total": 20}), len(outside.requests)
    monkeypatch.setattr(schedule, "POLL_SECONDS", 0.02)
    world.command("projections", "rebuild")
    world.restart()
    assert (revenue(gps)["current_value"], len(outside.requests)) == (10, asked)

    world.clock.advance(hours=1)

    wait_until(lambda: revenue(gps)["current_value"] == 20)
    assert "Tried 0 readings" in world.command("source", "sync")
