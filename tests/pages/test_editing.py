from dataclasses import replace
from functools import partial

import pytest

from countermand import kit
from tests.pages.helpers import control, fields, form, history, person, problems, save, words
from tests.support.assistant import at_once, text


@pytest.fixture
def deal(assistant):
    return assistant.create(
        "deal", name="Pilot", amount=100, product="Saw", description="One\nTwo", tags=["Old", "Hot"]
    )


@pytest.fixture
def browser(world, deal):
    return form(person(world), deal)


def last_change(assistant):
    return assistant.call("list_changes")["changes"][0]


def test_an_edit_is_the_persons_change_and_can_be_undone(assistant, deal, browser):
    token = assistant.preview("update_deal", deal=deal, product="Drill")["token"]

    save(browser, {"Amount": "250"})

    change = last_change(assistant)
    assert (text(change["by"]), text(change["app"])) == ("Avery Admin", "the web pages")
    assert change["fields"] == ["amount"]
    assistant.refused("stale_preview", "apply_change", token=token)
    assistant.undo(change)
    assert assistant.fetch(deal)["amount"] == "100.00"


def test_fields_are_emptied_and_tags_added_and_removed(deal, browser):
    won = next(o["value"] for o in control(browser, "Stage").select("option") if "Won" in o.text)
    typed = {"Product": " ", "Description": "", "Currency": "eur", "Stage": won}
    save(browser, typed | {"Add tags": "New, Big", "Remove the tag Old": "on"})

    shown = fields(browser)
    assert (shown["Amount"], shown["Status"], shown["Tags"]) == ("100.00 EUR", "Won", "Big Hot New")
    assert shown.keys().isdisjoint({"Product", "Description"})
    assert "Amount" not in fields(save(form(browser, deal), {"Amount": ""}))


def test_long_text_is_saved_without_the_browsers_line_ends(assistant, deal, browser):
    save(browser, {"Description": "語" * 9_000 + "\r\nEnd"})

    assert text(assistant.fetch(deal)["description"]) == "語" * 9_000 + "\nEnd"


def test_custom_fields_keep_to_their_types(assistant, deal, browser):
    define = partial(assistant.change, "define_custom_field", applies_to="deal")
    define(name="Seats", type="number")
    define(name="Tier", type="choice", options=["Gold", "Silver"])

    save(form(browser, deal), {"Seats": "many", "Tier": "Gold"})
    assert problems(browser) == ["Seats: Should be a number."]
    save(browser, {"Seats": "12"})
    assert (fields(browser)["Seats"], fields(browser)["Tier"]) == ("12", "Gold")
    assert "Tier" not in fields(save(form(browser, deal), {"Tier": ""}))


def test_errors_name_every_field_and_keep_what_was_typed(world, browser):
    length = world.log_length()
    typed = {"Name": "", "Amount": "1,5", "Account": "Nobody", "Product": "Drill"}

    save(browser, typed)

    assert [problem.partition(":")[0] for problem in problems(browser)] == [*typed][:3]
    assert {label: control(browser, label)["value"] for label in typed} == typed
    assert (browser.status, world.log_length()) == (400, length)


def test_a_rule_about_the_whole_record_names_its_field(world):
    made = world.connect(connector="gps").call("create_objective", title="Grow", target=5)

    browser = save(form(person(world, connector="gps"), made["id"]), {"Period end": "2001-01-01"})

    assert problems(browser) == ["Period end: Should not be before period_start."]


def test_an_ambiguous_name_offers_its_candidates(assistant, deal, browser):
    assistant.create("account", name="Alder", location="Leeds")
    osaka = assistant.create("account", name="Alder", location="Osaka")

    save(browser, {"Account": "Alder"})
    choice = "Alder (Osaka, Avery Admin)"
    save(browser, {choice: control(browser, choice)["value"]})

    assert assistant.fetch(deal)["account"]["id"] == osaka


def test_untouched_references_stay_even_if_hidden_or_renamed(world, assistant, deal):
    world.new_member("Owen", sees="own")
    hidden = assistant.create("account", name="Secret")
    contact = assistant.create("contact", name="Ada", owner="Owen")
    assistant.change("update_deal", deal=deal, owner="Owen", account=hidden, contact=contact)
    browser = form(person(world, "owen"), deal)
    assert "Secret" not in browser.response.text
    assistant.change("update_contact", contact=contact, name="Ada Lovelace")

    save(browser, {"Product": "Drill"})

    shown = fields(browser)
    assert (shown["Account"], shown["Contact"]) == ("Hidden from you", "Ada Lovelace")
    assert assistant.fetch(deal)["account"]["id"] == hidden
    save(form(browser, deal), {"Owner": "Avery Admin"})
    assert "no longer one that you can see" in browser.text


def test_a_list_of_people_keeps_those_who_share_a_name(world):
    gps, twin = world.connect(connector="gps"), world.new_member("Sam", email="sam@one.example")
    world.new_member("Sam", email="sam@two.example")
    made = gps.call("create_meeting", title="Weekly", date="2030-01-01", attendees=[twin.person])

    save(form(person(world, connector="gps"), made["id"]), {"Attendees": "Sam\r\n\r\nme"})

    attendees = gps.fetch(made["id"])["attendees"]
    assert [one["id"] for one in attendees] == [twin.person, world.admin.person]


def test_an_edit_is_refused_if_the_record_changed_under_the_form(world, deal, browser):
    other = world.connect(world.new_member("Blake"))
    other.change("update_deal", deal=deal, amount=7)
    other.change("add_tags", record=deal, tags=["Late"])

    save(browser, {"Product": "Drill"})

    assert (browser.status, text(other.fetch(deal)["product"])) == (409, "Saw")
    tagging, pricing = history(browser)
    assert pricing.startswith("Edited by Blake through Test app")
    assert (pricing.endswith("100.00 USD to 7.00 USD"), tagging.endswith("Late")) == (True, True)
    shown = fields(save(browser))
    assert (shown["Amount"], shown["Product"]) == ("7.00 USD", "Drill")


def test_of_forms_sent_at_once_only_one_is_saved(world, deal):
    browsers = [form(person(world), deal) for _ in range(4)]

    at_once([partial(save, one, {"Amount": str(n)}) for n, one in enumerate(browsers)])

    assert sorted(one.status for one in browsers) == [200, 409, 409, 409]


def test_a_form_sent_twice_makes_one_change(world, assistant, deal):
    *browsers, late, later = [form(person(world), deal) for _ in range(5)]

    at_once([partial(save, one, {"Amount": "5"}) for one in browsers])
    save(late, {"Amount": "5"})

    assert {words(one.page.select_one("[role=status]")) for one in (*browsers, late)} == {
        "Saved. Edits 1 deal. Undo…"
    }
    assert len(history(late)) == 2
    assistant.undo(last_change(assistant))
    assert save(later, {"Amount": "5"}).status == 409


def test_access_is_checked_again_on_saving(world, browser):
    world.configure(locked=True)
    length = world.log_length()

    assert (save(browser, {"Amount": "5"}).status, world.log_length()) == (403, length)


def test_another_connectors_form_follows_its_action_and_withholds(make_world):
    fields_of_a_key = [kit.Text("name", required=True), kit.Number("copies"), kit.Withheld("code")]
    key = kit.Kind("key", [*fields_of_a_key, kit.Text("door")], plural="keys")
    update = kit.updates(key, "Edit a key.", only=("name", "copies", "code"))
    actions = [kit.creates(key, "Add a key."), update]
    world = make_world(
        connectors=[kit.standard_connector("keys", "Keys", kinds=[key], actions=actions)]
    )
    made = world.edit_by_hand("create_key", "keys", name="Front", code="swordfish")
    browser = form(person(world, connector="keys"), made.records[0])

    assert [words(label) for label in browser.page.select("label")] == ["Name", "Copies"]
    assert "swordfish" not in browser.response.text
    assert history(save(browser, {"Copies": "3"}))[0].endswith("Copies: 3")


def test_a_form_cannot_write_a_kind_that_the_person_may_not_read(make_world):
    name = [kit.Text("name", required=True)]
    key = kit.Kind("key", name, plural="keys")
    order = kit.Kind("order", name, plural="orders", need=kit.Need(admin=True))
    rename = kit.updates(key, "Rename a key.")

    def rename_and_order(inputs, records):
        new_label = kit.Create(records.new_id(order), {"name": "A new label"})
        return kit.Plan([*rename.plan(inputs, records).steps, new_label])

    touches = kit.editing(key) | kit.creating(order)
    actions = [kit.creates(key, "Add."), replace(rename, plan=rename_and_order, touches=touches)]
    world = make_world(
        connectors=[kit.standard_connector("keys", "Keys", kinds=[key, order], actions=actions)]
    )
    (front,) = world.edit_by_hand("create_key", "keys", name="Front").records
    world.new_member("Morgan")
    members, admins = (form(person(world, who, "keys"), front) for who in ("morgan", "avery"))
    length = world.log_length()

    assert "role does not allow this" in save(members, {"Name": "Back"}).text
    assert world.log_length() == length
    assert save(admins, {"Name": "Back"}).status == 200
