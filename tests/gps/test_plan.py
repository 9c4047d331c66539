"""Goals, objectives, actions, meetings, positions and files, and the scorecard over them."""

from collections import defaultdict
from datetime import timedelta

from tests.gps.helpers import apply, statuses, total, value_of


def test_an_objective_needs_only_a_title_and_a_target(world, gps):
    made = gps.call("create_objective", title="Revenue", target=1000)

    found = gps.call("fetch", id=made["id"])

    assert made["change_id"].startswith("change:")
    assert (found["title"], found["start"], found["current_value"], found["target"]) == (
        "Revenue",
        0,
        0,
        1000,
    )
    assert (found["direction"], found["owner"]["name"]) == ("increase", "Avery Admin")
    assert found["period_end"] == str(world.clock.now.date() + timedelta(days=90))


def test_status_is_judged_against_a_straight_line(world, gps):
    expected = defaultdict(set)
    for start, target, value, day, status in [
        (0, 100, 0, -1, "not_started"),
        (0, 100, 40, 50, "on_track"),
        (0, 100, 39.99, 50, "at_risk"),
        (0, 100, 25, 50, "at_risk"),
        (0, 100, 24, 50, "off_track"),
        (0, 100, 100, 50, "achieved"),
        (0, 100, 99, 100, "missed"),
        (20, 10, 15, 50, "on_track"),
        (20, 10, 21, 50, "off_track"),
        (20, 10, 9, 100, "achieved"),
        (5, 5, 6, 50, "on_track"),
        (5, 5, 4, 50, "off_track"),
    ]:
        title = f"{value} on day {day} from {start} to {target}"
        first = world.clock.now.date() - timedelta(days=day)
        period = {"period_start": str(first), "period_end": str(first + timedelta(days=99))}
        gps.call("create_objective", title=title, start=start, target=target, **period)
        gps.call("record_objective_progress", objective=title, value=value)
        expected[status].add(title)

    counts = gps.call("get_plan_scorecard")["objectives_by_status"]

    assert counts == {status: len(titles) for status, titles in expected.items()}
    for status in [*expected, "unknown"]:
        listed = gps.call("list_objectives", status=status)
        assert {found["title"] for found in listed["objectives"]} == expected[status]
        assert listed["total_matching"] == len(expected[status])


def test_fields_that_contradict_each_other_are_refused_by_name(gps):
    for fields, name in [
        ({"direction": "decrease"}, "direction"),
        ({"period_start": "2030-02-01", "period_end": "2030-01-31"}, "period_end"),
        ({"current_value": 5}, "current_value"),
    ]:
        refusal = gps.refused(
            "invalid_input", "create_objective", title="Revenue", target=10, **fields
        )
        assert list(refusal["fields"]) == [name]


def test_an_undo_may_not_leave_fields_that_contradict_each_other(gps, revenue):
    raised = gps.call("update_objective", objective=revenue, target=5000)
    gps.call("update_objective", objective=revenue, start=2000)

    gps.refused_undo("conflict", raised)


def test_the_value_follows_the_start_only_until_it_has_moved(gps, revenue):
    gps.call("update_objective", objective="revenue", start=100)
    assert value_of(gps, revenue) == 100
    gps.call("record_objective_progress", objective=revenue, add=5)

    gps.call("update_objective", objective=revenue, start=50)

    assert value_of(gps, revenue) == 105


def test_the_scorecard_groups_objectives_under_goals_and_counts_what_is_late(world, gps, revenue):
    world.new_member("Blake")
    goal = gps.call("create_goal", title="Grow")["id"]
    gps.call("create_objective", title="Leads", target=10, goal="Grow", owner="Blake")
    for status in ("open", "in_progress", "done"):
        gps.call("create_action", title=status, status=status, due_date=str(world.clock.now.date()))
    assert gps.call("get_plan_scorecard")["overdue_actions"] == 0
    world.clock.advance(days=1)

    card = gps.call("get_plan_scorecard")

    assert (card["contract"], card["overdue_actions"]) == ("gps.scorecard/1", 2)
    assert [(g["id"], [o["title"] for o in g["objectives"]]) for g in card["goals"]] == [
        (goal, ["Leads"])
    ]
    assert [found["id"] for found in card["objectives_without_goal"]] == [revenue]
    assert gps.call("get_plan_scorecard", owner="me")["goals"] == []
    assert sorted(action["overdue"] for action in gps.call("list_actions")["actions"]) == [
        False,
        True,
        True,
    ]


def test_people_are_named_as_me_a_name_an_email_or_an_id(world, gps):
    blake, casey, _ = (world.new_member(name) for name in ("Blake Buyer", "Casey", "Drew"))

    made = gps.call(
        "create_meeting",
        title="Review",
        date="2030-01-01",
        time="09:30",
        attendees=["me", "blake buyer", "DREW@example.com", casey.person, blake.person],
    )

    attendees = gps.call("fetch", id=made["id"])["attendees"]
    assert [person["name"] for person in attendees] == [
        "Avery Admin",
        "Blake Buyer",
        "Drew",
        "Casey",
    ]


def test_an_update_shows_what_changed_and_one_that_changes_nothing_says_so(world, gps):
    gps.call("create_action", title="Call")

    done = gps.call("update_action", action="Call", status="done", title="Called")
    length = world.log_length()
    again = gps.call("update_action", action="Called", status="done")

    assert done["fields"] == [
        {"field": "title", "from": "Call", "to": "Called"},
        {"field": "status", "from": "open", "to": "done"},
    ]
    assert (again["change_id"], again["id"], world.log_length()) == (None, done["id"], length)
    assert again["summary"].startswith("Changes nothing")


def test_a_title_that_matches_several_items_is_refused_with_candidates(gps):
    for goal in ("Growth", "Margin"):
        gps.call("create_goal", title=goal)
        gps.call("create_objective", title="Revenue", target=1, goal=goal)

    refusal = gps.refused(
        "ambiguous_reference", "record_objective_progress", objective="Revenue", value=1
    )

    assert sorted(found["label"].split(",")[0] for found in refusal["candidates"]) == [
        "Revenue (Growth",
        "Revenue (Margin",
    ]
    gps.call("record_objective_progress", objective=refusal["candidates"][0]["id"], value=1)


def test_only_a_position_that_is_empty_and_has_no_reports_is_removed_and_undo_restores_it(gps):
    items = [{"title": "Chief"}, {"title": "Sales", "reports_to": "Chief", "holder": "me"}]
    apply(gps, "preview_org_chart_positions", items=items)
    for title in ("Chief", "Sales"):
        gps.refused("conflict", "remove_empty_position", position=title)
    gps.call("update_position", position="Sales", clear=["holder"])
    before = gps.call("list_positions")

    removal = gps.call("remove_empty_position", position="Sales")

    gps.refused("not_found", "fetch", id=removal["id"])
    gps.undo(removal)
    assert gps.call("list_positions") == before


def test_a_timesheet_holds_24_hours_a_day_and_is_private(world, gps):
    blake, casey = (
        world.connect(world.new_member(name), connector="gps") for name in ("Blake", "Casey")
    )
    items = [{"title": "Work", "date": "2030-01-01", "hours": hours} for hours in (20, 4.5, 4)]

    for assistant in (gps, blake):
        filled = apply(assistant, "preview_timesheet_entries", items=items)
        assert statuses(filled) == ["applied", "refused", "applied"]

    assert [total(who, "list_timesheet_entries") for who in (gps, blake, casey)] == [4, 2, 0]
    casey.refused("not_found", "fetch", id=filled["items"][0]["id"])
    assert total(casey, "search", query="work") == 0


def test_a_file_is_shown_by_name_type_and_date_and_never_by_its_address(world, gps):
    world.command(
        "change",
        "create_file",
        "name=Budget",
        "type=text/csv",
        "date=2030-01-01",
        "location=s3://vault/b",
        "--yes",
    )

    (listed,) = gps.call("list_files")["files"]

    assert listed.keys() == {"id", "url", "name", "type", "date"}
    changes = gps.call("list_changes", by="everyone", response_format="detailed")
    assert "vault" not in str(
        [gps.fetch(listed["id"]), changes, gps.call("search", query="budget")]
    )
    assert total(gps, "search", query="vault") == 0


def test_every_template_applies_whole_and_twice_without_crossing_its_links(gps):
    templates = gps.call("list_strategy_templates")["templates"]
    assert len(templates) == 3
    for template in templates * 2:
        answer = apply(gps, "preview_strategy_template", template=template["template"])
        assert set(statuses(answer)) == {"applied"}

    card = gps.call("get_plan_scorecard")

    assert sorted(goal["title"] for goal in card["goals"]) == sorted(
        title for t in templates * 2 for title in t["goals"]
    )
    assert all(goal["objectives"] for goal in card["goals"])
    assert (
        "already has"
        in gps.call("preview_strategy_template", template="quarterly_growth")["notes"][1]
    )


def test_a_check_in_that_equals_the_start_is_not_overwritten_by_a_new_start(gps, revenue):
    gps.call("record_objective_progress", objective=revenue, value=0)

    gps.call("update_objective", objective=revenue, start=50)

    assert value_of(gps, revenue) == 0


def test_a_member_who_sees_their_own_reads_and_changes_nobody_elses_items(world, gps, revenue):
    blake = world.connect(world.new_member("Blake", sees="own"), connector="gps")
    day = {"date": "2020-01-01"}
    for kind, fields in [("goal", {}), ("action", {}), ("meeting", day)]:
        hidden = gps.call(f"create_{kind}", title="Layoffs", **fields)["id"]
        own = blake.call(f"create_{kind}", title="Own", **fields)["id"]

        blake.refused("not_found", "fetch", id=hidden)
        blake.refused("not_found", f"update_{kind}", title="Mine", **{kind: hidden})
        assert [item["id"] for item in blake.call(f"list_{kind}s")[f"{kind}s"]] == [own]

    blake.refused("not_found", "record_objective_progress", objective=revenue, add=1)
    assert total(blake, "search", query="layoffs") == 0
    assert blake.call("get_plan_scorecard")["objectives_by_status"] == {}


def test_an_action_cannot_be_left_without_a_status(gps):
    gps.call("create_action", title="Call")

    refusal = gps.refused("invalid_input", "update_action", action="Call", clear=["status"])

    assert list(refusal["fields"]) == ["clear.0"]


def test_a_scorecard_of_too_many_objectives_names_its_own_filters(gps, revenue, monkeypatch):
    monkeypatch.setattr("countermand.application.gps.scorecard.MAX_OBJECTIVES", 1)
    gps.call("create_goal", title="Grow")
    gps.call("create_objective", title="Leads", target=10, goal="Grow")

    assert "goal, owner or ended_since" in gps.refused("too_large", "get_plan_scorecard")["hint"]
    assert gps.call("get_plan_scorecard", goal="Grow")["objectives_by_status"] == {"on_track": 1}
