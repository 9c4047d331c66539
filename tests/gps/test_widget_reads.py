"""The reads behind the widgets: a trend, the org chart, a meeting's brief and a timesheet."""

from datetime import timedelta

from countermand.application.gps import org_chart, trend
from tests.gps.helpers import apply


def titles(items):
    return [item["title"] for item in items]


def test_a_trend_has_each_days_closing_value_and_none_that_cannot_be_known(world, gps, monkeypatch):
    blake = world.connect(world.new_member("Blake", sees="own"), connector="gps")
    blake.call("create_objective", title="Sales", start=10, target=100)

    def check_in(by, day, **how):
        world.clock.advance(seconds=1)
        return by.call(
            "record_objective_progress", objective="Sales", date=f"2020-01-0{day}", **how
        )

    def points(assistant):
        found = assistant.call("get_objective_trend", objective="Sales")["points"]
        return [(int(point["date"][-1]), point["value"]) for point in found]

    check_in(blake, 3, add=0.1)
    check_in(blake, 3, add=0.2)
    check_in(blake, 1, add=5)
    gps.undo(check_in(gps, 2, add=50))
    assert points(gps) == points(blake) == [(1, 15), (3, 15.3)]

    check_in(gps, 4, add=1)
    check_in(blake, 5, value=40)
    check_in(gps, 6, add=2)
    assert points(gps) == [(1, 15), (3, 15.3), (4, 16.3), (5, 40), (6, 42)]
    assert points(blake) == [(5, 40)]

    monkeypatch.setattr(trend, "MAX_CHECK_INS", 3)
    assert points(gps) == [(5, 40), (6, 42)]


def test_an_org_chart_that_is_too_large_is_cut_from_the_bottom(gps, monkeypatch):
    under = {"Chief": None, "Sales": "Chief", "Rep": "Sales", "Finance": "Chief"}
    positions = [{"title": title, "reports_to": above} for title, above in under.items()]
    apply(gps, "preview_org_chart_positions", items=positions)
    gps.call("update_position", position="Chief", holder="me")
    monkeypatch.setattr(org_chart, "MAX_POSITIONS", 3)

    chart = gps.call("get_org_chart")

    assert titles(chart["positions"]) == ["Chief", "Sales", "Finance"]
    assert (chart["total_matching"], chart["empty_positions"], "hint" in chart) == (4, 3, True)
    assert titles(gps.call("get_org_chart", top="Sales")["positions"]) == ["Sales", "Rep"]


def test_a_brief_is_of_the_next_meeting_and_leaves_out_what_is_other_peoples(world, gps):
    blake = world.connect(world.new_member("Blake"), connector="gps")

    def day(ahead):
        return (world.clock().date() + timedelta(ahead)).isoformat()

    assert "meeting" not in gps.call("get_meeting_brief")
    gps.call("create_meeting", title="Past", date=day(-1))
    gps.call("create_meeting", title="Later", date=day(2), time="15:00")
    gps.call("create_meeting", title="Next", date=day(2), time="09:00")
    gps.call("create_action", title="Due", due_date=day(2))
    gps.call("create_action", title="Raised", due_date=day(3), meeting="Next")
    for assistant, title in [(gps, "Behind"), (blake, "Blake's")]:
        assistant.call("create_objective", title=title, target=9, period_start=day(-60))
    blake.call("create_action", title="Blake's", due_date=day(0))

    brief = gps.call("get_meeting_brief")

    lists = ("actions_due", "actions_from_meeting", "objectives_needing_attention")
    assert brief["meeting"]["title"] == "Next"
    assert [titles(brief[name]) for name in lists] == [["Due"], ["Raised"], ["Behind"]]


def test_a_timesheet_sums_a_week_exactly_and_only_an_admin_reads_anothers(world, gps):
    blake = world.connect(world.new_member("Blake"), connector="gps")
    logged = [("2020-01-05", 1), ("2020-01-06", 0.1), ("2020-01-06", 0.2), ("2020-01-12", 2)]
    entries = [{"title": "Calls", "date": date, "hours": hours} for date, hours in logged]
    apply(blake, "preview_timesheet_entries", items=entries)

    week = gps.call("get_timesheet", week_of="2020-01-08", person="Blake")

    assert week["rows"] == [
        {"title": "Calls", "hours": [0.3, 0, 0, 0, 0, 0, 2], "total_hours": 2.3}
    ]
    assert gps.call("get_timesheet", week_of="2020-01-08")["total_hours"] == 0
    blake.refused("forbidden", "get_timesheet", person="Avery Admin")
    blake.refused("invalid_input", "get_timesheet", week_of="9999-12-31")
