"""Check-ins, and what makes a retry safe."""

import asyncio

import pytest

from tests.gps.helpers import token_for, total, value_of
from tests.support.assistant import at_once


def check_in(gps, objective, **fields):
    return gps.call("record_objective_progress", objective=objective, **fields)


def test_an_identical_add_is_a_replay_for_ten_minutes_even_after_a_restart(world, gps):
    first = gps.call("create_action", title="Call", due_date="2030-01-01")
    gps.call("update_action", action=first["id"], title="Called")
    world.restart()
    world.clock.advance(minutes=10)

    again = gps.call(
        "create_action",
        organization_id=world.workspace.id,
        due_date="2030-01-01",
        title="Call",
        owner=None,
    )

    assert (first["replayed"], again) == (False, first | {"replayed": True, "url": again["url"]})
    world.clock.advance(seconds=1)
    assert gps.call("create_action", title="Call", due_date="2030-01-01")["id"] != first["id"]


def test_another_connection_organization_or_input_is_another_add(world, gps, other):
    made = [
        gps.call("create_action", title="Call"),
        gps.call("create_action", title="Call again"),
        gps.call("create_goal", title="Call"),
        gps.call("create_action", title="Call", organization_id=other.id),
        world.connect(connector="gps").call("create_action", title="Call"),
    ]

    assert len({answer["id"] for answer in made}) == 5


def test_an_identical_add_after_the_first_was_undone_is_made_anew(gps):
    gps.undo(first := gps.call("create_action", title="Call"))

    second = gps.call("create_action", title="Call")

    assert (second["replayed"], second["id"] == first["id"]) == (False, False)
    assert gps.call("create_action", title="Call")["id"] == second["id"]


def test_a_replay_is_checked_for_access_again(world, gps):
    gps.call("create_meeting", title="Review", date="2030-01-01")
    world.configure(modules={"gps.meetings": False})

    gps.refused("module_disabled", "create_meeting", title="Review", date="2030-01-01")


@pytest.mark.parametrize("previewed", [False, True])
def test_a_duplicate_that_arrives_while_the_first_runs_is_told_so(
    world, gps, monkeypatch, previewed
):
    tool, arguments = "create_action", {"title": "Call"}
    if previewed:
        tool = "create_actions_batch"
        arguments = {"preview_token": token_for(gps, "preview_actions_batch", items=[arguments])}
    store, append = world.system.store, world.system.store.append
    reached, released = asyncio.Event(), asyncio.Event()

    async def slow_disk(new):
        if new.events:
            reached.set()
            await released.wait()
        await append(new)

    async def release():
        released.set()

    def duplicate():
        world.run(reached.wait())
        try:
            return gps.refused("conflict", tool, **arguments)
        finally:
            world.run(release())

    monkeypatch.setattr(store, "append", slow_disk)
    first, told = at_once([lambda: gps.call(tool, **arguments), duplicate])

    assert told["message"] == "An identical request is still being carried out."
    assert gps.call(tool, **arguments) == first | {"replayed": True}
    assert total(gps, "list_actions") == 1


def test_settings_are_never_keyed(gps, revenue):
    for value in (5, 7, 5):
        assert check_in(gps, revenue, value=value)["replayed"] is False
        assert (
            gps.call("update_objective", objective=revenue, target=100 + value)["replayed"] is False
        )

    assert (value_of(gps, revenue), gps.call("fetch", id=revenue)["target"]) == (5, 105)


def test_an_added_amount_is_keyed_however_it_is_written_and_summed_exactly(gps, revenue):
    answers = [check_in(gps, revenue, add=amount) for amount in (0.1, "0.10", 0.2)]

    assert [answer["replayed"] for answer in answers] == [False, True, False]
    assert value_of(gps, revenue) == 0.3


def test_a_check_in_takes_one_of_value_and_add_no_future_date_and_no_sum_too_large(gps, revenue):
    def faulted(**fields):
        tool = "record_objective_progress"
        return list(gps.refused("invalid_input", tool, objective=revenue, **fields)["fields"])

    batched = gps.refused("invalid_input", "preview_progress_batch", items=[{"objective": revenue}])

    assert faulted() == faulted(value=1, add=1) == ["add"]
    assert list(batched["fields"]) == ["items.0.add"]
    assert faulted(add=1, date="9999-01-01") == ["date"]
    check_in(gps, revenue, value=10**12 - 1)
    assert faulted(add=1) == ["current_value"]


def test_fifty_simultaneous_check_ins_with_one_external_id_add_once(world, gps, revenue):
    assistants = [gps] * 25 + [world.connect(connector="gps") for _ in range(25)]
    call = {"objective": revenue, "add": 10, "external_id": "invoice-1"}

    answers = at_once(
        [lambda a=a: a.attempt("record_objective_progress", **call) for a in assistants]
    )

    assert len({answer["change_id"] for answer in answers if answer.get("change_id")}) == 1
    assert {answer["error"]["code"] for answer in answers if "error" in answer} <= {"conflict"}
    assert (value_of(gps, revenue), total(gps, "list_check_ins")) == (10, 1)


def test_fifty_with_different_ids_all_add_and_undoing_one_leaves_the_others(gps, revenue):
    answers = at_once(
        [lambda n=n: check_in(gps, revenue, add=n, external_id=f"i{n}") for n in range(1, 51)]
    )
    assert value_of(gps, revenue) == 1275

    gps.undo(answers[19])

    assert (value_of(gps, revenue), total(gps, "list_check_ins", objective="Revenue")) == (1255, 49)
    at_once([lambda answer=answer: gps.undo(answer) for answer in answers])
    assert value_of(gps, revenue) == 0


def test_an_external_id_stays_spent_for_its_objective_for_good(world, gps, revenue):
    gps.undo(check_in(gps, revenue, add=10, external_id="invoice-1"))
    for wait in (0, 100):
        world.restart()
        world.clock.advance(days=wait)
        again = check_in(gps, revenue, add=10, external_id="invoice-1")
        assert (again["already_counted"], again["change_id"], again["current_value"]) == (
            True,
            None,
            0,
        )
        assert "stays spent" in again["summary"]

    gps.call("create_objective", title="Other", target=10)
    assert check_in(gps, "Other", add=10, external_id="invoice-1")["current_value"] == 10


def test_a_setting_and_the_additions_around_it_are_undone_in_a_true_order(world, gps, revenue):
    blake = world.connect(world.new_member("Blake"), connector="gps")
    before = check_in(gps, revenue, add=5)
    setting = check_in(gps, revenue, value=5)
    after = check_in(blake, revenue, add=2)
    gps.undo(check_in(gps, revenue, add=3))
    gps.call("update_objective", objective=revenue, unit="EUR")

    for blocked in (before, setting):
        refusal = gps.refused_undo("conflict", blocked)
        assert (
            "(current_value) by Blake" in refusal["detail"],
            after["change_id"] in refusal["hint"],
        ) == (True, True)

    values = []
    for change in (after, setting, before):
        gps.undo(change)
        values.append(value_of(gps, revenue))
    assert values == [5, 5, 0]


def test_undoing_a_subtraction_cannot_take_the_value_past_the_ceiling(gps, revenue):
    _, subtraction, last = (
        gps.call("record_objective_progress", objective=revenue, add=add, note=str(index))
        for index, add in enumerate([9e11, -9e11, 9e11])
    )

    refusal = gps.refused_undo("conflict", subtraction)

    assert last["change_id"] in refusal["hint"]
    assert value_of(gps, revenue) == 9e11
