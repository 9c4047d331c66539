"""Rewinding from the pages and the command line."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from countermand.application.access.connections import manage
from countermand.domain.access import connections
from tests.pages.helpers import follow, link, person
from tests.support.assistant import text
from tests.support.chromium import chromium_page
from tests.support.world import PASSWORD

MARKUP = "<img src=x onerror=alert(1)><b>Pilot</b>"


def pause(world, assistant):
    actor = world.system.as_operator(world.site().connector, world.workspace).actor
    stop = lambda connection: connections.pause(connection, "It ran away.")  # noqa: E731
    world.run(manage(world.engine, actor, assistant.connection, stop))


@pytest.mark.only_on("sqlite", "postgres")
def test_a_paused_connection_is_one_click_from_its_rewind_and_markup_stays_text(world, assistant):
    reader = world.connect()
    deal = world.edit_by_hand("create_deal", name=MARKUP, amount=1).records[0]
    assistant.change("update_deal", deal=deal, amount=2, product=MARKUP)
    assistant.create("account", name=MARKUP)
    world.edit_by_hand("update_deal", deal=deal, amount=3)
    pause(world, assistant)

    with chromium_page(viewport={"width": 375, "height": 700}) as page:
        page.goto(f"{world.site().origin}/settings/apps")
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("listitem").first).to_contain_text(f"Creates 1 account. {MARKUP}")
        assert page.locator("main img, bdi b").count() == 0

        page.get_by_role("link", name="Preview a rewind").click()
        stays = page.get_by_role("region", name="What stays, and why")
        expect(stays).to_contain_text(f'"{MARKUP}" was changed (amount) by the operator')
        expect(page.get_by_role("region", name="The records")).to_contain_text(f"Remove {MARKUP}")
        assert page.locator("main img, bdi b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert text(reader.fetch(deal)["product"]) == MARKUP

        page.get_by_role("button", name="Rewind").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Rewind applied")
        assert page.locator("main img, bdi b").count() == 0
        assert (reader.fetch(deal)["amount"], "product" in reader.fetch(deal)) == ("3.00", False)

        page.get_by_role("button", name="Undo the rewind").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Rewind undone")

    assert text(reader.fetch(deal)["product"]) == MARKUP


def test_an_admin_rewinds_anyone_in_each_connector_and_a_member_only_themselves(world, assistant):
    member = world.new_member("Morgan")
    signal, gps = world.connect(member), world.connect(member, connector="gps")
    deal, goal = signal.create("deal", name="Pilot"), gps.call("create_goal", title="Grow")["id"]
    assistant.create("deal", name="Secret")
    morgan, avery = person(world, "morgan"), person(world)

    assert morgan.open(f"/settings/rewind?person={world.admin.user}").status == 403
    assert morgan.open(f"/settings/rewind?connection={assistant.connection}").status == 404
    assert "Secret" not in morgan.open("/settings/rewind?app=Test+app").text
    assert "Avery" not in morgan.text
    assert morgan.open("/settings/rewind?app=Test+app&since=noon").status == 400
    assert "Grow" in morgan.open(f"/settings/rewind?connection={gps.connection}").text
    assert "Anyone" not in follow(morgan, "Rewind").text
    form = morgan.page.select("main form [type=hidden], main button")
    morgan.open("/settings/rewind?" + urlencode({one["name"]: one["value"] for one in form}))
    assert ("Pilot" in morgan.text, "Secret" in morgan.text) == (True, False)
    assert "give a connection, a person" in avery.open("/settings/rewind?preview=yes").text
    for path in ("/settings/rewind/change?id=", "/import/change?id=", "/changes/"):
        assert "under Settings, in AI activity" in avery.open(f"{path}change:0").text
    world.new_member("Vic", role="viewer")
    assert link(person(world, "vic"), "Rewind") is None

    avery.open(f"/settings/rewind?person={member.user}&since=2000-01-01")
    in_gps = link(avery, "Preview that rewind")
    signal.change("update_deal", deal=deal, amount=5)
    assert "changed after the preview" in avery.submit("Rewind").text
    assert "Rewinds 2 changes." in avery.submit("Rewind").text
    signal.refused("not_found", "fetch", id=deal)
    assert "Rewinds 1 change." in avery.open(in_gps).submit("Rewind").text
    gps.refused("not_found", "fetch", id=goal)

    avery.open("/settings/admin")
    assert "Secret" in follow(avery, "Rewind…").text


def test_the_command_shows_asks_and_rewinds_in_each_connector(world, assistant):
    world.clock.advance(hours=-3)
    assistant.create("deal", name="Before")
    world.clock.advance(hours=2)
    deal = assistant.create("deal", name="Pilot")
    assistant.create("deal", name="Passing")
    world.connect(connector="gps").call("create_goal", title="Grow")
    world.edit_by_hand("update_deal", deal=deal, amount=3)
    asked = "rewind", "--person", "avery@example.com", "--since", "2h"
    assert "Give a member's email" in world.command("rewind", "--person", "me", exit_code=1)

    shown = world.command(*asked, input="n\n", exit_code=1)
    assert "Leave create_deal: Pilot" in shown
    assert '"Pilot" was changed (amount) by the operator' in shown
    assert assistant.call("list_deals")["total_matching"] == 3

    done = world.command(*asked, "--yes")
    assert re.findall("In (.*):|Remove (.*)  ", done) == [
        ("Signal", ""),
        ("", "Passing"),
        ("GPS", ""),
        ("", "Grow"),
    ]
    assert assistant.call("list_deals")["total_matching"] == 2
    world.command("undo", re.search("Applied as (.*)", done)[1])
    assert assistant.call("list_deals")["total_matching"] == 3

    assert "00:00:00 UTC to" in world.command("rewind", "--app", "A", "--since", "0:00")
    assert "nothing to rewind" in world.command("rewind", "--app", "Unknown")
    assert "Give --connection" in world.command("rewind", exit_code=2)
    assert "14:00" in world.command("rewind", "--app", "A", "--since", "noon", exit_code=2)
