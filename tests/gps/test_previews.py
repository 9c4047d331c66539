import re

from countermand.application.changes.reader import Reader
from tests.gps.helpers import apply, statuses, token_for, total, value_of

CALL = [{"title": "Call"}]


def test_a_preview_checks_each_item_in_order_and_changes_nothing(gps, revenue):
    items = [
        {"objective": "Revenue", "add": 5, "external_id": "a"},
        {"objective": "Nothing", "add": 1},
        {"objective": "Revenue", "add": 5, "external_id": "a"},
        {"objective": revenue, "add": 2},
    ]

    preview = gps.call("preview_progress_batch", items=items)

    assert re.fullmatch(r"gps_pv_[\w-]{32}", preview["preview_token"])
    assert statuses(preview) == ["ready", "refused", "refused", "ready"]
    assert [item["error"]["code"] for item in preview["items"][1:3]] == ["not_found", "conflict"]
    assert preview["items"][3]["fields"] == [{"field": "current_value", "from": 5, "to": 7}]
    assert (value_of(gps, revenue), total(gps, "list_check_ins")) == (0, 0)
    assert "1 check-in." in gps.call("preview_progress_batch", items=items[:1])["summary"]


def test_the_answer_reports_each_of_the_five_outcomes_and_undo_covers_the_applied(gps):
    kept = gps.call("create_action", title="Draft")["id"]
    items = [
        {"title": "Book"},
        {"title": "Draft"},
        {"title": "Stray", "owner": "Nobody"},
        {"title": "Send", "follows": "Draft"},
        {"title": "File"},
    ]
    preview = gps.call("preview_actions_batch", items=items)

    answer = gps.call("create_actions_batch", preview_token=preview["preview_token"], skip=[1])

    assert statuses(answer) == ["applied", "skipped", "refused", "failed", "not_attempted"]
    assert gps.undo(answer)["records"] == [preview["items"][0]["id"]]
    assert [action["id"] for action in gps.call("list_actions")["actions"]] == [kept]


def test_skipping_leaves_the_other_items_their_ids_and_their_external_ids_unspent(gps, revenue):
    items = [{"objective": revenue, "add": 10**n, "external_id": f"i{n}"} for n in range(3)]
    token = token_for(gps, "preview_progress_batch", items=items)
    gps.refused("invalid_input", "record_progress_batch", preview_token=token, skip=[3])

    gps.call("record_progress_batch", preview_token=token, skip=[1])

    assert value_of(gps, revenue) == 101
    assert statuses(gps.call("preview_progress_batch", items=items)) == [
        "refused",
        "ready",
        "refused",
    ]
    preview = gps.call("preview_actions_batch", items=[{"title": "a"}, {"title": "b"}])
    answer = gps.call("create_actions_batch", preview_token=preview["preview_token"], skip=[0])
    assert answer["items"][1]["id"] == preview["items"][1]["id"]


def test_settings_and_additions_to_one_objective_apply_in_order(gps, revenue):
    items = [{"objective": revenue} | fields for fields in ({"add": 1}, {"value": 50}, {"add": 2})]

    answer = apply(gps, "preview_progress_batch", items=items)

    assert value_of(gps, revenue) == 52
    gps.undo(answer)
    assert (value_of(gps, revenue), total(gps, "list_check_ins")) == (0, 0)


def test_an_item_refused_in_the_preview_is_not_made_once_it_could_be(gps):
    token = token_for(
        gps, "preview_actions_batch", items=[{"title": "Call", "objective": "Later"}, *CALL]
    )
    gps.call("create_objective", title="Later", target=1)

    assert statuses(gps.call("create_actions_batch", preview_token=token)) == ["refused", "applied"]


def test_a_changed_target_refuses_the_whole_apply_and_says_what_changed(world, gps, revenue):
    gps.call("create_objective", title="Leads", target=10)
    token = token_for(
        gps,
        "preview_progress_batch",
        items=[{"objective": name, "add": 1} for name in ("Leads", "Revenue")],
    )
    world.connect(world.new_member("Blake"), connector="gps").call(
        "update_objective", objective=revenue, target=9
    )

    refusal = gps.refused("conflict", "record_progress_batch", preview_token=token, skip=[1])

    assert revenue in refusal["message"]
    assert refusal["detail"].startswith('"Revenue" was changed (target) by Blake')
    assert total(gps, "list_check_ins") == 0


def test_what_an_item_relied_on_is_checked_again_too(gps):
    day = [{"title": "Work", "date": "2030-01-01", "hours": 13}]
    first, second = (token_for(gps, "preview_timesheet_entries", items=day) for _ in range(2))
    gps.call("fill_timesheet", preview_token=first)

    assert "item 0" in gps.refused("conflict", "fill_timesheet", preview_token=second)["message"]


def test_a_timesheet_is_filled_without_reading_other_peoples(world, gps, monkeypatch):
    day = [{"title": "Work", "date": "2030-01-01", "hours": 13}]
    blake = world.connect(world.new_member("Blake"), connector="gps")
    apply(blake, "preview_timesheet_entries", items=day)
    load, loaded = Reader.load, []
    monkeypatch.setattr(Reader, "load", lambda self, ids: loaded.extend(ids) or load(self, ids))

    assert statuses(gps.call("preview_timesheet_entries", items=day * 2)) == ["ready", "refused"]

    (hers,) = blake.call("search", query="Work")["results"]
    assert hers["id"] not in loaded


def test_a_token_is_bound_to_its_connection_organization_and_tool_and_not_used_up(
    world, gps, other
):
    token = token_for(gps, "preview_actions_batch", items=CALL, organization_id=other.id)

    world.connect(connector="gps").refused("not_found", "create_actions_batch", preview_token=token)
    gps.refused(
        "not_found", "create_actions_batch", preview_token=token, organization_id=world.workspace.id
    )
    gps.refused("invalid_input", "record_progress_batch", preview_token=token)

    assert gps.call("create_actions_batch", preview_token=token)["organization_id"] == other.id


def test_a_token_lasts_fifteen_minutes(world, gps):
    early, late = (token_for(gps, "preview_actions_batch", items=CALL) for _ in range(2))
    world.clock.advance(minutes=14, seconds=59)
    gps.call("create_actions_batch", preview_token=early)
    world.clock.advance(seconds=1)

    gps.refused("conflict", "create_actions_batch", preview_token=late)


def test_a_used_token_replays_only_the_identical_call_and_otherwise_names_the_first(world, gps):
    token = token_for(gps, "preview_actions_batch", items=CALL * 3)
    first = gps.call("create_actions_batch", preview_token=token, skip=[2, 0])

    assert gps.call("create_actions_batch", preview_token=token, skip=[0, 2]) == first | {
        "replayed": True
    }
    refusals = [gps.refused("conflict", "create_actions_batch", preview_token=token)]
    world.clock.advance(minutes=10, seconds=1)
    refusals.append(
        gps.refused("conflict", "create_actions_batch", preview_token=token, skip=[0, 2])
    )

    assert all(first["change_id"] in refusal["message"] for refusal in refusals)
    assert total(gps, "list_actions") == 1


def test_a_batch_has_from_one_to_twenty_five_items(gps):
    for count in (0, 26):
        gps.refused("invalid_input", "preview_actions_batch", items=CALL * count)


def test_a_batch_counts_each_item_and_is_charged_whole_or_not_at_all(make_world):
    world = make_world(limit_scale=1)
    gps = world.connect(connector="gps")
    full, six = (token_for(gps, "preview_actions_batch", items=CALL * count) for count in (25, 6))
    gps.call("create_actions_batch", preview_token=full)

    refusal = gps.refused("rate_limited", "create_actions_batch", preview_token=six)

    assert (refusal["hint"], total(gps, "list_actions")) == ("Wait 60 seconds, then try again.", 25)
    gps.call("create_actions_batch", preview_token=six, skip=[0])
    assert gps.call("create_actions_batch", preview_token=full)["replayed"]
    assert (
        "30 changes per connection"
        in gps.refused("rate_limited", "create_goal", title="More")["message"]
    )


def test_an_organizations_connections_share_six_hundred_changes_an_hour(make_world):
    world = make_world(limit_scale=1)
    for _ in range(24):
        gps = world.connect(connector="gps")
        apply(gps, "preview_actions_batch", items=CALL * 25)

    refusal = world.connect(connector="gps").refused("rate_limited", "create_goal", title="More")

    assert "600 changes per organization an hour" in refusal["message"]


def test_the_summary_counts_what_was_left_out_and_never_calls_a_refusal_done(gps, revenue):
    bad = {"title": "Call", "objective": "Nothing"}
    answers = []
    for items, skip in [([bad], None), ([bad, *CALL, *CALL], [1])]:
        shown = gps.call("preview_actions_batch", items=items)
        token = shown["preview_token"]
        answers += [shown, gps.call("create_actions_batch", preview_token=token, skip=skip)]

    assert [answer["summary"] for answer in answers] == [
        "Changes nothing. Items: 1 refused.",
        "Changes nothing. Items: 1 refused.",
        "Creates 2 actions. Items: 1 refused, 2 ready.",
        "Creates 1 action. Items: 1 refused, 1 skipped, 1 applied.",
    ]
    assert answers[1]["change_id"] is None
