"""Making, archiving and undoing from the record pages."""

from tests.pages.helpers import (
    control,
    fields,
    follow,
    form,
    history,
    link,
    names,
    person,
    problems,
    save,
)


def test_a_deal_is_made_once_archived_restored_and_undone(world, assistant):
    assistant.create("account", name="Acme")
    browser = follow(person(world).open("/lists/deal"), "New deal")

    save(browser, {"Amount": "much", "Account": "Nobody", "Tags": "new, big"})
    assert [problem.partition(":")[0] for problem in problems(browser)] == ["Amount", "Account"]
    save(browser, {"Amount": "1200", "Account": "Acme"})
    assert problems(browser)[0].startswith("Name:")
    filled = browser.page
    for _ in range(2):  # The second is a double click.
        browser.page = filled
        save(browser, {"Name": "Renewal"})

    (deal,) = assistant.call("list_deals")["deals"]
    assert browser.response.url.path == f"/records/{deal['id']}"
    assert fields(browser).items() >= {"Account": "Acme", "Tags": "big new"}.items()
    assert assistant.call("list_deals")["total_amount"] == "1200.00"
    made = link(browser, "Undo…")

    browser.submit("Archive")
    assert (assistant.call("list_deals")["deals"], link(browser, "Edit")) == ([], None)
    archiving = link(browser, "Undo…")
    assert "It cannot be undone" in browser.open(made).text
    assert "has been taken back" in browser.open(archiving).submit("Undo").text
    follow(browser, "Renewal").submit("Archive").submit("Restore")
    assert len(assistant.call("list_deals")["deals"]) == 1
    assert history(browser)[0].startswith("Edited by Avery Admin through the web pages")


def test_only_its_author_or_an_admin_is_offered_an_undo_and_only_in_time(world, assistant):
    world.new_member("Blake")
    world.new_member("Vic", role="viewer")
    world.new_member("Other", role="admin", workspace=world.new_workspace("Other"))
    deal = assistant.create("deal", name="Renewal")
    blake = save(form(person(world, "blake"), deal), {"Name": "Upsell"})
    change = link(blake, "Undo…")
    assert ["Undo…" in entry for entry in history(blake)] == [True, False]

    for who in ("vic", "other"):
        browser = person(world, who)
        csrf = browser.page.select_one("[name=csrf]")["value"]
        assert browser.open(change).status == 404
        assert browser.http.post(change, data={"csrf": csrf}).status_code == 404
        assert browser.http.post(f"/records/{deal}/archive", data={"csrf": csrf}).status_code == 404
    viewer = person(world, "vic")
    assert link(viewer.open("/lists/deal"), "New deal") is None
    assert viewer.open("/lists/deal/new").status == 404
    assert not {"Undo…", "Archive"} & set(viewer.open(f"/records/{deal}").text.split())

    person(world).open(change).submit("Undo")
    assert names(blake.open("/lists/deal")) == ["Renewal"]
    world.clock.advance(days=8)
    assert link(person(world).open(f"/records/{deal}"), "Undo…") is None


def test_every_new_form_saves_with_only_what_it_requires(world):
    world.configure(modules={"signal.property": True})
    typed = {"date": "2031-05-01", "text": "1"}
    made = []
    for connector in ("signal", "gps"):
        browser = person(world, connector=connector)
        for kind in world.site(connector).connector.kind_named:
            if browser.open(f"/lists/{kind}/new").status == 404:
                continue
            required = browser.page.select("[required][name^=set]")
            browser.submit(
                "Save", **{one["name"]: typed.get(one.get("type"), "1") for one in required}
            )
            made += [kind] if "Saved. Creates" in browser.text else []
            assert kind in made or problems(browser), kind

    assert "file" not in made
    assert set(made) >= {"account", "contact", "deal", "task", "goal", "objective", "meeting"}
    assert control(browser.open("/lists/action/new"), "Status").get("required") is None
