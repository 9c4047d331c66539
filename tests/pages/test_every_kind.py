"""What holds for every kind of both connectors."""

from itertools import product

import pytest

from tests.pages.helpers import (
    follow,
    form,
    history,
    link,
    names,
    person,
    save,
    words,
)
from tests.support.examples import CONNECTORS
from tests.support.seeding import one_of_each_kind

pytestmark = pytest.mark.parametrize("connector", CONNECTORS)
MARKUP = "<i>\"'&amp;</i></textarea>"
ODD = ["\0", "-1", "1e999", "%_'\"\\", "x" * 300, "a\nb", "[[", "deal:" + "0" * 24, "\U0010ffff"]


def editable(connector, ids):
    return {k: id_ for k, id_ in ids.items() if f"update_{k}" in CONNECTORS[connector].action_named}


def test_the_navigation_leads_to_each_list_and_on_to_its_records(world, connector):
    ids = one_of_each_kind(world, connector)
    browser = follow(person(world, connector=connector), "Records")

    assert (link(browser, "Import") is not None) == bool(CONNECTORS[connector].importers)
    for name, kind in CONNECTORS[connector].kind_named.items():
        follow(browser, kind.plural.capitalize())
        listed = names(browser)
        assert browser.page.select(f'tbody a[href="/records/{ids[name]}"]')
        for sort_by in [one["value"] for one in browser.page.select("[name=sort_by] option")]:
            assert ids[name] in browser.http.get(f"/lists/{name}?sort_by={sort_by}").text
        browser.open(f"/records/{ids[name]}")
        assert browser.page.h1.text in listed
        assert history(browser)[-1].startswith("Created by")
        assert (link(browser, "Edit") is not None) == (name in editable(connector, ids))


def test_a_form_changes_only_what_was_typed_and_markup_stays_text(world, connector):
    ids = one_of_each_kind(world, connector)
    browser = person(world, connector=connector)

    for name, record in editable(connector, ids).items():
        length = world.log_length()
        assert "nothing was saved" in save(form(browser, record)).text
        assert world.log_length() == length

        label = CONNECTORS[connector].kind_named[name].field("name").public_name.capitalize()
        save(form(browser, record), {label: MARKUP})
        (changed,) = browser.page.select_one(".history > li:has(del)").select("li")
        assert words(changed) == f"{label}: Seed to {MARKUP}"
    for name, record in editable(connector, ids).items():
        for path in (f"/records/{record}", f"/records/{record}/edit", f"/lists/{name}"):
            assert (MARKUP in browser.open(path).text, browser.page.i) == (True, None), path


def test_another_workspace_sees_nothing(world, connector):
    ids = one_of_each_kind(world, connector)
    world.new_member("Casey", workspace=world.new_workspace("Other"), role="admin")
    browser = person(world, "casey", connector)

    for kind, record in ids.items():
        assert record not in browser.open(f"/lists/{kind}").response.text
        for path in (
            f"/lists/{kind}?workspace={world.workspace.id}",
            f"/records/{record}",
            f"/records/{record}/edit",
        ):
            assert (browser.open(path).status, "Seed" in browser.text) == (404, False), path


def test_a_member_who_sees_only_their_own_sees_no_others(world, connector):
    ids = one_of_each_kind(world, connector)
    world.new_member("Owen", sees="own")
    browser = person(world, "owen", connector)

    for name, kind in CONNECTORS[connector].kind_named.items():
        is_seen = kind.owner_field is None
        assert (ids[name] in browser.open(f"/lists/{name}").response.text) == is_seen, name
        assert browser.open(f"/records/{ids[name]}").status == (200 if is_seen else 404), name
        if not is_seen:
            assert names(browser.open(f"/lists/{name}?q=seed")) == []
            assert form(browser, ids[name]).status == 404


def test_a_viewer_or_a_member_with_no_seat_gets_no_form(world, connector):
    ids = one_of_each_kind(world, connector)
    world.new_member("Val", role="viewer")
    world.new_member("Sid", has_seat=False)
    browsers = [person(world, who, connector) for who in ("val", "sid")]

    for browser, record in product(browsers, editable(connector, ids).values()):
        browser.open(f"/records/{record}")
        assert (browser.status, link(browser, "Edit"), link(browser, "Import")) == (200, None, None)
        csrf = browser.page.select_one("[name=csrf]")["value"]
        assert browser.http.post(f"/records/{record}/edit", data={"csrf": csrf}).status_code == 403
        assert form(browser, record).status == 403


def test_what_is_turned_off_is_neither_offered_nor_shown(world, connector):
    ids = one_of_each_kind(world, connector)
    whole, *parts = CONNECTORS[connector].modules
    world.configure(modules={module.name: False for module in parts})
    browser = person(world, connector=connector)

    for name, kind in CONNECTORS[connector].kind_named.items():
        status = 403 if kind.need.module else 200
        assert browser.open(f"/records/{ids[name]}").status == status
        assert browser.open(f"/lists/{name}").status == status
        assert (link(browser, kind.plural.capitalize()) is None) == (status == 403)

    world.configure(modules={whole.name: False})
    assert browser.open("/records").status == 404


def test_a_consultant_reaches_a_client_only_where_the_connector_does(world, connector):
    ids = one_of_each_kind(world, connector)
    world.new_member("Con", via_portal=True)
    browser = person(world, "con", connector)

    status = 200 if connector == "gps" else 404
    record = next(iter(ids.values()))
    for path in ("/records", f"/records/{record}", f"/records/{record}/edit"):
        assert browser.open(path).status == status


def test_odd_queries_and_forms_are_answered(world, connector):
    ids = one_of_each_kind(world, connector)
    browser = person(world, connector=connector)
    kind, role = {"signal": ("deal", "owner"), "gps": ("meeting", "organizer")}[connector]
    page = f"/records/{ids[kind]}"

    for odd in ODD:
        for name in ("workspace", "q", "sort_by", "order", "archived", "cursor", "refers_to"):
            query = {"field": "owner", name: odd}
            assert browser.http.get(f"/lists/{kind}", params=query).status_code < 500, query
        assert browser.http.get(page, params={"cursor": odd}).status_code == 400
        controls = form(browser, ids[kind]).page.select('[name^="set."]')
        assert browser.submit("Save", **{one["name"]: odd for one in controls}).status == 400
        assert form(browser, ids[kind]).submit("Save", shown=odd).status == 400
    for version in (-1, 0, 1, 10**30):
        for name in ("nothing", kind, "currency", "add_tags", "tag.x", "custom.", "clear"):
            shown = f'{{"version": {version}, "digests": {{"{name}": ""}}}}'
            assert form(browser, ids[kind]).submit("Save", shown=shown).status < 500, shown
    lost = browser.http.get(f"/lists/{kind}", params={"field": role, "refers_to": "Nobody"})
    assert "There is no such person. Open the list without that filter." in lost.text
    assert browser.open("/lists/nothing").status == browser.open("/records/deal:1").status == 404
