from countermand.adapters.pages import lists
from tests.pages.helpers import fields, follow, history, link, names, person, words


def rows(table):
    return [[words(cell) for cell in row.select("th, td")] for row in table.select("tr")]


def test_a_list_is_sorted_searched_and_paged(world, assistant, monkeypatch):
    monkeypatch.setattr(lists, "PAGE_SIZE", 2)
    for name, amount in [("Café one", 900), ("Cafe two", 10_000), ("Cafe three", 5), ("Bar", 70)]:
        assistant.create("deal", name=name, amount=amount)
    browser = person(world).open("/lists/deal")

    assert names(follow(browser, "Amount")) == ["Cafe three", "Bar"]
    assert names(follow(browser, "Next page")) == ["Café one", "Cafe two"]
    assert (link(browser, "Next page"), "10,000.00 USD" in browser.text) == (None, True)
    assert names(follow(browser, "Amount")) == ["Cafe two", "Café one"]

    assistant.change("create_pipeline", name="Alpha", stages=["Lead"])
    assistant.change("update_deal", deal="Cafe three", pipeline="Alpha", stage="Lead")
    table = rows(follow(browser.open("/lists/deal"), "Pipeline").page.table)
    assert [row[table[0].index("Pipeline")] for row in table[1:]] == ["Alpha", "Sales"]

    first = names(browser.open("/lists/deal?q=CAFE"))
    assert "3 deals found" in browser.text
    assert sorted(first + names(follow(browser, "Next page"))) == [
        "Cafe three",
        "Cafe two",
        "Café one",
    ]


def test_archived_records_are_listed_apart_and_not_edited(world, assistant):
    assistant.create("account", name="Current")
    assistant.change("archive_record", record=assistant.create("account", name="Old"))
    browser = person(world).open("/lists/account")

    assert names(browser) == ["Current"]
    assert names(follow(browser, "Show archived")) == ["Old"]
    assert (fields(follow(browser, "Old"))["Archived"], link(browser, "Edit")) == ("Yes", None)


def test_a_person_switches_workspace_even_from_a_locked_one(world, assistant):
    other = world.new_workspace("Other")
    member = world.new_member("Avery", workspace=other)
    world.connect(member).create("account", name="There")
    world.configure(locked=True)
    browser = person(world)

    assert names(browser.open("/records")) == ["There"]
    browser.open(f"/lists/account?workspace={world.workspace.id}")
    assert (browser.status, "The workspace is locked" in browser.text) == (403, True)
    assert {words(one) for one in browser.page.select("[name=workspace] option")} == {
        "Main",
        "Other",
    }


def test_a_deal_shows_its_money_tags_custom_fields_and_links(world, assistant):
    assistant.change("define_custom_field", applies_to="deal", name="NDA", type="checkbox")
    assistant.create("account", name="Alder")
    assistant.create("deal", name="Unrelated")
    customs = {"NDA": "true", "Lead source": "web_form"}
    deal = assistant.create(
        "deal", name="Pilot", amount=1234.5, account="Alder", tags=["Hot"], custom_fields=customs
    )
    browser = person(world).open(assistant.fetch(deal)["url"])

    expected = {"Amount": "1,234.50 USD", "Tags": "Hot", "NDA": "Yes", "Lead source": "web_form"}
    assert expected.items() <= fields(browser).items()
    assert names(follow(follow(browser, "Alder"), "1 deal")) == ["Pilot"]
    follow(follow(browser, "Pilot"), "Sales")
    assert rows(browser.page.table)[-2:] == [["Won", "Won"], ["Lost", "Lost"]]


def test_a_report_is_tables_and_a_synced_objective_is_live(world, assistant):
    gps = world.connect(connector="gps")
    objective = gps.call("create_objective", title="Revenue", target=10_000, unit="USD")
    token = gps.call("preview_objective_sync", objective="Revenue")["preview_token"]
    gps.call("set_objective_sync", preview_token=token)
    today = world.clock().date()
    assistant.create("deal", name="Pilot", amount=2500, stage="Won", close_date=str(today))
    report = assistant.finished(assistant.change("create_sales_report", period="year"))

    table = person(world).open(report["results"][0]["url"]).page.table
    assert rows(table) == [["Group", "Count", "Total amount"], [str(today.year), "1", "2,500.00"]]
    shown = fields(person(world, connector="gps").open(objective["url"]))
    assert (shown["Current value"], shown["Progress"], shown["Status"]) == (
        "2,500",
        "25%",
        "On track",
    )


def test_a_withheld_value_is_on_no_page(world):
    made = world.edit_by_hand("create_file", "gps", name="Plan", type="a/b", location="the vault")
    browser = person(world, connector="gps")

    for path in (f"/records/{made.records[0]}", "/lists/file"):
        html = browser.open(path).response.text
        assert ("Plan" in html, "vault" in html) == (True, False)


def test_history_has_changes_and_notes_and_is_paged(world, assistant):
    deal = assistant.create("deal", name="Pilot", amount=0)
    for amount in range(1, 26):
        assistant.change("update_deal", deal=deal, amount=amount)
    world.clock.advance(seconds=1)
    assistant.create("note", name="Call", text="They are keen", deal=deal)
    browser = person(world).open(f"/records/{deal}")

    note, edit, *rest = history(browser)
    assert note.startswith("Note Call")
    assert "They are keen" in note
    assert edit.startswith("Edited by Avery Admin through Test app")
    assert edit.endswith("Amount: 24.00 USD to 25.00 USD")
    assert (len(rest), len(history(follow(browser, "Older")))) == (23, 2)
