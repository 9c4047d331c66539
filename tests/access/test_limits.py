"""The limits on tool calls, and the pause of a connection that runs away."""

import re

import pytest

from tests.support.assistant import at_once
from tests.support.oauth import signed_in


@pytest.fixture
def world(make_world):
    world = make_world(limit_scale=1)
    world.configure(plan="launch")
    return world


def seconds_to_wait(refusal):
    return int(re.search(r"(\d+) second", refusal["hint"])[1])


def make_calls(assistant, count):
    for _ in range(count):
        assistant.call("list_workspaces")


def make_changes(assistant, count):
    return [assistant.change("create_account", name="Alder") for _ in range(count)]


def refused_change(assistant, code="rate_limited"):
    token = assistant.preview("create_account", name="Alder")["token"]
    return assistant.refused(code, "apply_change", token=token)


@pytest.mark.parametrize(
    ("plan", "calls", "changes"), [("launch", 60, 15), ("drive", 120, 30), ("command", 240, 60)]
)
def test_a_connections_limits_follow_the_plan(world, plan, calls, changes):
    world.configure(plan=plan)
    assistant = world.connect()
    make_changes(assistant, changes)
    assert f"{changes} changes per connection a minute" in refused_change(assistant)["message"]
    make_calls(assistant, calls - 2 * (changes + 1))

    refusal = assistant.refused("rate_limited", "list_deals")

    assert f"{calls} calls per connection a minute" in refusal["message"]


def test_the_hint_says_exactly_how_long_to_wait(world, assistant):
    make_calls(assistant, 1)
    world.clock.advance(seconds=18)
    make_calls(assistant, 59)

    assert seconds_to_wait(assistant.refused("rate_limited", "list_workspaces")) == 42
    world.clock.advance(seconds=41)
    assert seconds_to_wait(assistant.refused("rate_limited", "list_workspaces")) == 1
    world.clock.advance(seconds=1)
    make_calls(assistant, 1)
    assert seconds_to_wait(assistant.refused("rate_limited", "list_workspaces")) == 18


def test_a_persons_connections_share_a_limit_of_calls(world):
    for _ in range(3):
        make_calls(world.connect(), 40)

    assert (
        "120 calls per person" in world.connect().refused("rate_limited", "list_deals")["message"]
    )
    make_calls(world.connect(world.new_member()), 1)


def test_a_person_and_a_workspace_have_hourly_limits_of_changes(world):
    for member in (world.admin, world.new_member()):
        assistant = world.connect(member)
        for _ in range(10):
            make_changes(assistant, 15)
            world.clock.advance(minutes=1)
        refusal = refused_change(world.connect(member))
        assert (
            "150 changes per person an hour" in refusal["message"],
            seconds_to_wait(refusal),
        ) == (True, 50 * 60)

    refusal = refused_change(world.connect(world.new_member()))

    assert "300 changes per workspace an hour" in refusal["message"]
    assert seconds_to_wait(refusal) == 40 * 60


def test_undos_have_a_limit_of_their_own(world):
    first, second = world.connect(), world.connect()
    receipts = make_changes(first, 15)
    (last,) = make_changes(second, 1)
    for receipt in receipts:
        first.undo(receipt)

    refusal = second.refused_undo("rate_limited", last)

    assert "15 undos per person a minute" in refusal["message"]
    assert second.undo(receipts[0])["status"] == "undone"


def test_replays_and_refusals_use_up_calls_but_not_changes(world, assistant):
    (account,) = make_changes(assistant, 1)[0]["records"]
    winner, loser = (
        assistant.preview("update_account", account=account, name=n)["token"] for n in "ab"
    )
    receipts = at_once([lambda: assistant.call("apply_change", token=winner)] * 20)
    assert receipts == [receipts[0]] * 20
    for _ in range(5):
        assistant.refused("stale_preview", "apply_change", token=loser)
        assistant.refused("invalid_input", "fetch")

    make_changes(assistant, 13)

    assert "60 calls" in assistant.refused("rate_limited", "list_workspaces")["message"]


def test_a_limited_apply_keeps_its_token(world, assistant):
    make_changes(assistant, 15)
    token = assistant.preview("create_account", name="Birch")["token"]

    world.clock.advance(
        seconds=seconds_to_wait(assistant.refused("rate_limited", "apply_change", token=token))
    )

    assert assistant.call("apply_change", token=token)["status"] == "applied"


def test_simultaneous_changes_do_not_slip_past_the_limit(assistant):
    tokens = [assistant.preview("create_account", name="Alder")["token"] for _ in range(25)]

    answers = at_once([lambda t=t: assistant.attempt("apply_change", token=t) for t in tokens])

    assert (
        sorted(answer.get("code", "applied") for answer in answers)
        == ["applied"] * 15 + ["rate_limited"] * 10
    )


def test_one_address_has_a_ceiling_whatever_it_asks_for(make_world):
    world = make_world(limit_scale=0.01)
    assistant = world.connect()
    for _ in range(60):
        assert assistant.request("tools/list").status_code == 200

    assert "60 requests per address" in assistant.refused("rate_limited", "list_deals")["message"]
    for response in (
        assistant.request("tools/list"),
        assistant.http.post(assistant.url),
        assistant.http.get(f"{world.site().origin}/sign-in"),
    ):
        assert (response.status_code, response.headers["retry-after"]) == (429, "60")

    assistant.refused("rate_limited", "search")
    world.clock.advance(minutes=2)
    noted = assistant.call("get_activity", outcome="refused")["entries"]
    assert [(entry["action"], entry["code"]) for entry in noted] == [("list_deals", "rate_limited")]


class TestPause:
    def test_too_many_errors_pause_until_the_person_resumes_with_the_same_token(
        self, world, assistant
    ):
        for _ in range(2):
            for _ in range(60):
                assistant.refused("invalid_input", "fetch")
            world.clock.advance(minutes=1)

        assistant.refused("connection_paused", "fetch")

        world.restart()
        assert (
            "120 errors in 5 minutes"
            in assistant.refused("connection_paused", "list_deals")["message"]
        )
        make_calls(world.connect(), 1)
        browser = signed_in(world)
        assert "It went past 120 errors in 5 minutes" in browser.text
        browser.submit("Resume")
        make_calls(assistant, 1)

    def test_resuming_gives_a_clean_slate(self, world, assistant):
        make_calls(assistant, 60)
        codes = [assistant.attempt("list_deals")["code"] for _ in range(121)]
        assert codes == ["rate_limited"] * 120 + ["connection_paused"]

        signed_in(world).submit("Resume")

        assistant.refused("rate_limited", "list_deals")

    def test_changes_without_end_pause_only_after_eight_hours_at_the_limit(self, make_world):
        world = make_world(limit_scale=0.1)
        world.configure(plan="launch")
        assistant = world.connect()
        for _ in range(8 * 15):
            make_changes(assistant, 1)
            world.clock.advance(minutes=4)

        assert "120 changes a day" in refused_change(assistant, "connection_paused")["message"]
        assert world.connect().call("list_records", kind="account")["total_matching"] == 120

    def test_work_on_a_large_plan_is_not_judged_by_another_workspaces_small_one(self, make_world):
        world = make_world(limit_scale=0.1)
        world.configure(plan="launch")
        large = world.new_workspace("Large")
        world.new_member("Avery", workspace=large)
        assistant, there = world.connect(), {"workspace_id": large.id}
        for _ in range(13):
            assistant.refused("not_found", "fetch", id="deal:1", **there)
        for _ in range(121):
            world.clock.advance(minutes=1)
            new = {"action": "create_account", "fields": {"name": "Alder"}}
            token = assistant.call("preview_change", **new, **there)["token"]
            assistant.call("apply_change", token=token, **there)

        assert make_changes(assistant, 1)[0]["status"] == "applied"

    def test_working_flat_out_with_one_call_in_three_refused_is_not_a_runaway(
        self, world, assistant
    ):
        for _ in range(6):
            make_changes(assistant, 15)
            make_calls(assistant, 10)
            for _ in range(20):
                assistant.refused("invalid_input", "fetch")
            world.clock.advance(minutes=1)

        make_calls(assistant, 1)
