from dataclasses import replace

import pytest

from tests.gps.helpers import apply, value_of

QUARTER = {"objective": "Revenue", "from_date": "2017-04-01", "to_date": "2017-06-30"}


@pytest.fixture
def crm(world, gps):
    crm = world.connect()
    for name, amount, stage, day in [
        ("First day", 100, "Won", "2017-04-01"),
        ("Last day", 20.5, "Won", "2017-06-30"),
        ("Too late", 3000, "Won", "2017-07-01"),
        ("Lost", 4000, "Lost", "2017-05-01"),
        ("Open", 5000, "Proposal", "2017-05-01"),
    ]:
        crm.create("deal", name=name, amount=amount, stage=stage, close_date=day)
    return crm


def sync(gps, **fields):
    return apply(gps, "preview_objective_sync", **QUARTER | fields)


def test_each_won_deal_in_the_period_counts_once_however_often_it_is_synced(gps, crm, revenue):
    assert gps.call("preview_objective_sync", **QUARTER)["source"] == {
        "value": 120.5,
        "records": 2,
        "leaves_out": [],
    }
    assert value_of(gps, revenue) == 0

    assert sync(gps)["objective"]["current_value"] == 120.5
    again = sync(gps)

    assert again["summary"].startswith("Changes nothing")
    assert (again["change_id"], again["objective"]["current_value"]) == (None, 120.5)
    assert value_of(gps, revenue) == 120.5
    sync(gps, measure="count")
    assert value_of(gps, revenue) == 2


def test_it_is_corrected_when_a_deal_is_won_changed_reopened_or_undone(gps, crm, revenue):
    sync(gps)
    receipts, values = [], []
    for action, fields in [
        ("move_deal_stage", {"deal": "Open", "stage": "Won"}),
        ("update_deal", {"deal": "Last day", "amount": 30}),
        ("move_deal_stage", {"deal": "First day", "stage": "Proposal"}),
    ]:
        receipts.append(crm.change(action, **fields))
        values.append(value_of(gps, revenue))
    for receipt in receipts:
        crm.undo(receipt)

    assert [*values, value_of(gps, revenue)] == [5120.5, 5130, 5030, 120.5]


def test_other_currencies_and_undated_deals_are_left_out_and_said_to_be(gps, crm, revenue):
    crm.create("deal", name="Euros", amount=7, currency="EUR", stage="Won", close_date="2017-05-01")
    crm.create("deal", name="Undated", amount=9, stage="Won")
    sync(gps)

    found = gps.call("fetch", id=revenue)
    (scored,) = gps.call("get_plan_scorecard")["objectives_without_goal"]

    assert found["current_value"] == 120.5
    assert scored["sync_leaves_out"] == found["sync_leaves_out"]
    assert found["sync_leaves_out"] == [
        "1 won deal with no close date.",
        "7.00 EUR, which is not converted.",
    ]


def test_without_dates_it_follows_the_objectives_period(gps, crm, revenue):
    sync(gps, from_date=None, to_date=None)
    assert value_of(gps, revenue) == 0

    gps.call("update_objective", objective=revenue, period_start="2017-07-01")

    assert value_of(gps, revenue) == 3000


def test_the_source_is_read_as_the_person_who_set_it_up_as_they_are_now(world, gps, crm, revenue):
    blake = world.connect(world.new_member("Blake", sees="own"), connector="gps")
    crm.change("update_deal", deal="First day", owner="Blake")
    gps.call("update_objective", objective=revenue, owner="Blake")
    sync(blake)
    assert value_of(gps, revenue) == 100

    world.command("member", "remove", "blake@example.com")

    found = gps.call("fetch", id=revenue)
    assert (found["current_value"], found["status"], "sync_problem" in found) == (
        None,
        "unknown",
        True,
    )


def test_a_source_that_is_unknown_or_out_of_reach_is_refused(world, gps, revenue):
    consultant = world.connect(world.new_member(via_portal=True), connector="gps")

    gps.refused("invalid_input", "preview_objective_sync", **QUARTER, source="weather")
    consultant.refused("forbidden", "preview_objective_sync", **QUARTER)
    world.configure(modules={"signal": False})
    gps.refused("module_disabled", "preview_objective_sync", **QUARTER)


def test_a_synced_objective_takes_no_check_ins_until_the_sync_is_stopped_or_undone(
    gps, crm, revenue
):
    gps.call("record_objective_progress", objective=revenue, value=7)
    first = sync(gps)
    gps.refused("conflict", "record_objective_progress", objective=revenue, add=1)

    stopped = sync(gps, source="none")
    assert value_of(gps, revenue) == 7
    gps.undo(stopped)
    assert value_of(gps, revenue) == 120.5
    gps.undo(first)

    assert gps.call("record_objective_progress", objective=revenue, add=1)["current_value"] == 8


def test_nobody_else_can_aim_a_sync_at_other_days_by_moving_the_period(world, gps, crm, revenue):
    consultant = world.connect(world.new_member(via_portal=True), connector="gps")
    one_day = {"objective": revenue, "period_start": "2017-04-01", "period_end": "2017-04-01"}
    sync(gps, from_date=None, to_date=None)

    consultant.refused("forbidden", "update_objective", **one_day)
    consultant.call("update_objective", objective=revenue, target=5)

    sync(gps)
    consultant.call("update_objective", **one_day)
    assert value_of(consultant, revenue) == 120.5


def test_a_period_cannot_be_moved_so_that_the_syncs_dates_run_backwards(gps, crm, revenue):
    sync(gps, to_date=None)
    earlier = {"period_start": "2016-01-01", "period_end": "2016-12-31"}

    refusal = gps.refused("invalid_input", "update_objective", objective=revenue, **earlier)

    assert "from 2017-04-01 back to 2016-12-31" in refusal["fields"]["period_end"]


def test_objectives_that_ask_the_same_question_share_one_reading(
    world, gps, crm, revenue, monkeypatch
):
    gps.call("create_objective", title="Twin", target=1000)
    gps.call("create_objective", title="Wins", target=1000)
    for objective, measure in [("Revenue", "amount"), ("Twin", "amount"), ("Wins", "count")]:
        sync(gps, objective=objective, measure=measure)
    source, asked = world.engine.sources["signal_won_deals"], []

    def read(lens, question):
        asked.append(question)
        return source.read(lens, question)

    monkeypatch.setitem(world.engine.sources, source.name, replace(source, read=read))

    listed = gps.call("list_objectives", status="on_track")["objectives"]

    assert sorted(objective["current_value"] for objective in listed) == [2, 120.5, 120.5]
    assert len(asked) == 2
