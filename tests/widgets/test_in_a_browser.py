"""Each widget as a person uses it, by keyboard, under the official host bridge."""

import pytest
from playwright.sync_api import expect

from tests.support.assistant import text
from tests.support.examples import CONNECTORS

MARKUP = '<img src=x onerror="alert(1)"></script><b>bold</b>'
WIDGETS = {
    widget.contract(name): widget
    for name, connector in CONNECTORS.items()
    for widget in connector.widgets
}
CREATING = {"action": "create_deal", "fields": {"name": "New", "amount": 5}}
EXAMPLES = {
    "signal.change/1": ("preview_change", CREATING, "Amountto $5"),
    "signal.pipeline/1": ("get_pipeline_board", {}, "Lost$25,5002 deals"),
    "signal.sales/1": ("get_pipeline_totals", {"group_by": "status"}, "Lost$25,5002 deals"),
    "gps.scorecard/1": ("get_plan_scorecard", {}, "$58,000Target $120,000On track"),
    "gps.trend/1": ("get_objective_trend", {"objective": "Renewal rate"}, "Now87%Target92%"),
    "gps.org_chart/1": ("get_org_chart", {}, "Managing directorAvery Admin"),
    "gps.actions/1": ("list_actions", {}, "Overdue1Send the pilot terms"),
    "gps.meeting/1": ("get_meeting_brief", {}, "Needs attention2Pilots started"),
    "gps.timesheet/1": ("get_timesheet", {}, "Customer visits3"),
}


def only(paths, value):
    """What is left of an answer when all but these paths are taken away."""
    if "" in paths or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [only(paths, item) for item in value]
    steps = [path.partition(".") for path in paths]
    return {
        name: only(below, inner)
        for name, inner in value.items()
        if (below := [rest for first, _, rest in steps if first == name])
    }


def preview(host, signal, action, **fields):
    return host.draw(signal, "preview_change", action=action, fields=fields)


def field(host, name):
    return host.view.get_by_label(name, exact=True)


def test_a_change_is_previewed_edited_applied_and_undone_from_its_card(host, signal):
    deal = signal.create("deal", name="Fir pilot", amount=100)
    preview(host, signal, "update_deal", deal=deal, amount=9000, stage="Proposal")
    host.shows("Amountfrom $100to $9,000")
    assert signal.fetch(deal)["amount"] == "100.00"

    host.press("Edit")
    expect(field(host, "Amount")).to_be_focused()
    field(host, "Amount").fill("")
    host.press("Apply")
    host.shows("Amount needs a value.")
    host.page.keyboard.type("9500.25")
    field(host, "Stage").fill("Nowhere")
    host.press("Apply")
    host.shows("Its stages are: Prospecting")
    field(host, "Stage").fill("Qualified")
    host.button("Apply").dblclick()  # The second click may land on Undo.

    host.shows("Amountfrom $100to $9,500.25Edited")
    made = signal.fetch(deal)
    assert (made["amount"], text(made["stage"]["name"])) == ("9500.25", "Qualified")
    change = signal.call("list_changes")["changes"][0]["change_id"]
    assert change in host.seen("told")

    host.settle()
    host.press("Undo")

    host.shows("Amountfrom $9,500.25to $100")
    expect(host.button("Undo")).to_have_count(0)
    assert signal.fetch(deal)["amount"] == "100.00"
    assert f"undid {change}" in host.seen("told")
    assert set(host.seen("calls")) <= set(WIDGETS["signal.change/1"].calls)


def test_each_type_of_field_is_edited_in_its_own_control(host, signal):
    custom = {"Lead Source": "Fair", "Tier": "Gold"}
    given = {"due_date": "2030-01-31", "description": "One", "tags": ["A", "B"]}
    preview(host, signal, "create_task", name="Ring Fir", custom_fields=custom, **given)

    host.press("Edit")
    field(host, "Status").select_option("Done")
    field(host, "Due date").fill("2030-02-01")
    field(host, "Description").fill("One\nTwo")
    field(host, "Lead source").fill("Web")
    field(host, "Tags").last.fill("C")
    host.press("Apply")

    task = signal.fetch(signal.call("search", query="ring fir")["results"][0]["id"])
    assert (task["status"], task["due_date"]) == ("done", "2030-02-01")
    assert text(task["description"]) == "One\nTwo"
    assert [text(custom["value"]) for custom in task["custom_fields"]] == ["Web", "Gold"]
    assert list(map(text, task["tags"])) == ["A", "C"]


def test_a_stale_card_is_previewed_again_and_a_blocked_undo_says_why(host, signal):
    deal = signal.create("deal", name="Gum pilot", amount=1)
    preview(host, signal, "update_deal", deal=deal, amount=2)
    signal.change("update_deal", deal=deal, amount=5)

    host.press("Edit")
    field(host, "Amount").fill("3")
    host.press("Apply")
    expect(host.view.get_by_role("alert")).to_contain_text("so nothing was changed")
    host.press("Preview again")
    host.shows("from $5to $3")
    host.press("Apply")
    signal.change("update_deal", deal=deal, amount=7)
    host.press("Undo")

    expect(host.view.get_by_role("alert")).to_contain_text("Avery Admin")
    assert signal.fetch(deal)["amount"] == "7.00"


def test_an_old_card_never_claims_a_change_that_was_since_undone(host, signal, demo_world):
    demo_world.clock.advance(minutes=-1)
    previewed = preview(host, signal, "create_account", name="Hazel")
    token, extras = previewed["structuredContent"]["token"], previewed["_meta"]["widget"]["extras"]
    assert signal.fetch(extras["change_id"])["status"] == "previewed"
    demo_world.connect().refused("not_found", "fetch", id=extras["change_id"])
    applied = host.draw(signal, "apply_change", token=token)
    signal.undo(applied["structuredContent"])
    demo_world.clock.advance(minutes=1)

    for tool, reopened in [("preview_change", previewed), ("apply_change", applied)]:
        host.draw(signal, tool, host={"result": reopened})
        host.shows("It has since been taken back.")

    extras["at"] = "2999-01-01T00:00:00Z"  # As if the card had been open all along.
    host.draw(signal, "preview_change", host={"result": previewed})
    assert host.seen("calls") == []
    host.press("Apply")
    host.shows("It has since been taken back.")
    assert signal.call("search", query="hazel")["results"] == []


def test_a_card_of_several_records_says_first_what_is_removed(host, signal):
    keep, duplicate = (signal.create("account", name="Juniper") for _ in range(2))

    preview(host, signal, "merge_records", kind="account", keep=keep, duplicate=duplicate)

    host.shows("Edits 1 accountPreviewRemoves 1 account.")
    host.shows("Its values stay as they are.")


def test_a_long_change_is_followed_to_its_end_and_its_record_opened(host, signal):
    preview(host, signal, "create_sales_report")

    host.press("Apply")

    expect(host.button("Undo")).to_be_visible()
    (report,) = signal.call("list_records", kind="report")["records"]
    host.draw(signal, "fetch", id=report["id"])
    host.shows("Avery Admin2$73,500")
    host.view.get_by_role("link", name="Open in Signal").press("Enter")
    host.page.wait_for_function("url => seen.links[0] === url", arg=report["url"])


def test_a_deal_is_moved_on_the_board_through_a_card(host, signal, demo_world):
    signal.change("create_pipeline", name="Trade", stages=["Lead", "Offer"])
    host.draw(signal, "get_pipeline_board", pipeline="Trade")
    host.shows("No deals here yet")
    deal = signal.create("deal", name="Ivy", amount=40, currency="EUR", pipeline="Trade")
    host.draw(signal, "get_pipeline_board", pipeline="Trade")
    offer = host.view.get_by_role("region", name="Offer")

    host.view.locator(".tile").drag_to(offer)
    host.press("Cancel")
    host.view.get_by_label("Move Ivy").press("Enter")
    host.press("Offer")
    host.shows("Stagefrom Leadto Offer")
    assert text(signal.fetch(deal)["stage"]["name"]) == "Lead"
    host.press("Apply")
    host.press("Done")

    expect(offer).to_contain_text("Ivy€40")
    assert set(host.seen("calls")) <= set(WIDGETS["signal.pipeline/1"].calls)
    host.draw(demo_world.connect(may_write=False), "get_pipeline_board", pipeline="Trade")
    expect(offer).to_contain_text("Ivy€40")
    expect(host.view.get_by_label("Move Ivy")).to_have_count(0)


def test_the_chart_regroups_and_leaves_no_month_or_currency_out(host, signal):
    for day, currency in [("2001-11-05", "USD"), ("2002-01-05", "EUR")]:
        signal.create("deal", name="Old", amount=10, currency=currency, close_date=day)
    host.draw(signal, "get_pipeline_totals", group_by="stage", close_to="2002-12-31")

    host.press("Month")

    expect(host.button("Month")).to_be_focused()
    expect(host.view.locator("li > .unseen")).to_have_text(
        ["Nov 2001: $10, 1 deal", "Dec 2001: $0, 0 deals", "Jan 2002: €10, 1 deal"]
    )
    host.shows("Bars show USD alone")


def test_a_check_in_is_previewed_recorded_and_undone_from_the_trend(host, gps):
    objective = gps.call("create_objective", title="Visits", target=10, unit="visits")["id"]
    host.draw(gps, "get_objective_trend", objective=objective)

    host.press("Check in")
    host.page.keyboard.type("4\n")
    host.shows("From 0 visits to 4 visits.")
    assert gps.fetch(objective)["current_value"] == 0
    host.press("Record")
    host.shows("Now4 visits")
    host.press("Undo")

    host.shows("Now0 visits")
    assert gps.fetch(objective)["current_value"] == 0
    assert set(host.seen("calls")) == set(WIDGETS["gps.trend/1"].calls)


def test_an_action_is_ticked_off_and_back_and_lists_are_paged(host, gps):
    host.draw(gps, "list_actions", limit=2)
    host.press("Show more")
    tick = host.view.get_by_role("checkbox", name="Find a second carrier")

    for is_ticked, done in [(True, 2), (False, 1)]:
        tick.press("Space")
        expect(tick).to_be_checked(checked=is_ticked)
        expect(tick).to_be_focused()
        assert gps.call("list_actions", status="done")["total_matching"] == done

    host.draw(gps, "get_timesheet")
    host.press("Next week")
    host.shows("No time logged this week")
    host.press("Previous week")
    host.shows("Customer visits")


@pytest.mark.parametrize("contract", EXAMPLES)
def test_a_widget_needs_only_the_fields_that_it_declares(host, signal, gps, contract):
    widget, (tool, arguments, words) = WIDGETS[contract], EXAMPLES[contract]
    assistant = gps if contract.startswith("gps") else signal
    result = host.draw(assistant, tool, **arguments)
    host.shows(words)
    whole = host.main.inner_html()
    payload = result["_meta"]["widget"]
    assert (payload["contract"], [*payload["extras"]]) == (contract, [*widget.extras])

    result["structuredContent"] = only(widget.reads, result["structuredContent"])
    host.draw(assistant, tool, host={"result": result}, **arguments)

    assert host.main.inner_html() == whole


def test_peoples_text_stays_text_in_every_widget(host, demo_world):
    workspace = demo_world.new_workspace("Marked up")
    person = demo_world.new_member(MARKUP, email="m@example.com", workspace=workspace, role="admin")
    signal, gps = (demo_world.connect(person, connector=name) for name in ("signal", "gps"))
    today = demo_world.clock().date().isoformat()
    fields = {"name": MARKUP, "tags": [MARKUP], "custom_fields": {MARKUP: MARKUP}}
    deal = signal.create("deal", **fields)
    for kind, more in {
        "objective": {"target": 5, "unit": MARKUP},
        "action": {},
        "meeting": {"date": today, "agenda": MARKUP},
    }.items():
        gps.call(f"create_{kind}", title=MARKUP, **more)
    for previewing, applying, more in [
        ("preview_org_chart_positions", "create_org_chart_positions", {"holder": "me"}),
        ("preview_timesheet_entries", "fill_timesheet", {"date": today, "hours": 1}),
    ]:
        previewed = gps.call(previewing, items=[{"title": MARKUP, **more}])
        gps.call(applying, preview_token=previewed["preview_token"])
    given = {
        "preview_change": {"action": "create_deal", "fields": fields},
        "fetch": {"id": deal, "response_format": "detailed"},
        "get_pipeline_totals": {"group_by": "owner"},
        "get_objective_trend": {"objective": MARKUP},
    }

    for contract, widget in WIDGETS.items():
        tool = widget.tools[0]
        host.draw(gps if contract.startswith("gps") else signal, tool, **given.get(tool, {}))

        host.shows(MARKUP)
        assert host.main.locator("img, b:text('bold')").count() == 0


def test_refusals_and_other_versions_are_said_in_words(host, signal, gps):
    for _ in range(2):
        signal.create("account", name="Twin")
    alert = host.view.get_by_role("alert")

    preview(host, signal, "update_account", account="Twin", phone="1")
    expect(alert.get_by_role("listitem")).to_have_text(["Twin (Avery Admin)"] * 2)

    host.draw(gps, "get_objective_trend", objective="Nothing")
    expect(alert).to_contain_text("no such objective")

    newer = {"content": [], "_meta": {"widget": {"contract": "gps.scorecard/2"}}}
    host.draw(gps, "get_plan_scorecard", host={"result": newer})
    expect(alert).to_contain_text("cannot draw that answer")


def test_the_page_follows_the_hosts_theme_and_offers_only_what_the_host_can_do(host, signal):
    host.draw(signal, "preview_change", host={"capabilities": {}}, **CREATING)
    body = host.view.locator("body")

    host.shows("Create deal")
    expect(host.view.get_by_role("button")).to_have_count(0)
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    host.page.evaluate("bridge.sendHostContextChange({theme: 'dark'})")
    expect(body).to_have_css("background-color", "rgb(26, 28, 33)")
    variables = {"--color-background-primary": "rgb(1, 2, 3)"}
    host.page.evaluate("styles => bridge.sendHostContextChange({styles})", {"variables": variables})
    expect(body).to_have_css("background-color", "rgb(1, 2, 3)")
    height = body.evaluate("body => Math.ceil(body.getBoundingClientRect().height)")
    expect(host.page.locator("iframe")).to_have_css("height", f"{height}px")


def test_a_rewinds_card_says_what_stays(host, demo_world):
    signal = demo_world.connect()
    deal = signal.create("deal", name=MARKUP)
    edit = signal.change("update_deal", deal=deal, amount=5)
    demo_world.edit_by_hand("update_deal", deal=deal, product="Saw")

    preview(host, signal, "rewind_changes")
    host.shows("Rewinds 1 change")
    host.shows(f'What stays, and why{MARKUP} "{MARKUP}" was changed (product) by the operator')
    host.press("Apply")

    host.draw(signal, "fetch", id=edit["change_id"])
    host.shows("Rewound")
