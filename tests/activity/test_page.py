"""Settings, AI activity."""

import csv
import io

from playwright.sync_api import expect

from countermand.domain.access.connections import App
from tests.pages.helpers import follow, link, person, words
from tests.support.chromium import chromium_page
from tests.support.world import PASSWORD

PAGE = "/settings/activity"
MARKUP = '<img src=x onerror="document.title=1"><b>Bold</b>'


def entries(browser):
    return [words(entry) for entry in browser.page.select(".entries > li")]


def test_an_admin_traces_a_change_undoes_it_and_exports_with_markup_staying_text(world):
    assistant = world.connect(world.new_member(MARKUP, email="m@example.com"), app=App("a", MARKUP))
    world.clock.advance(minutes=1)
    deal = assistant.create("deal", name=MARKUP, amount=100)
    assistant.preview("update_deal", deal=deal, product=MARKUP)
    world.clock.advance(hours=1)
    preview = assistant.preview("update_deal", deal=deal, amount=200)
    assistant.call("apply_change", token=preview["token"], edits={"amount": 250})
    assistant.fetch(deal)

    with chromium_page(viewport={"width": 375, "height": 700}) as page:
        page.goto(world.site().origin + PAGE)
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_label("App", exact=True).select_option(MARKUP)
        page.get_by_role("button", name="Filter").click()
        lines = page.locator(".entries > li")
        expect(lines).to_contain_text(
            [
                f"Read Fetch Read 1 record. {world.clock.now:%Y-%m-%d %H:%M:%S} UTC · {MARKUP}",
                f"Edit deal {MARKUP} Amount: 100.00 USD to 250.00 USD Edited at apply: Amount: 250",
                "Never applied Update deal",
                "Applied Create deal",
            ]
        )
        expect(page.locator(".legend li")).to_have_text(
            ["Changes: 2", "Reads: 1", "Refusals: 0", "Other: 0"]
        )
        page.get_by_text("The card as it was shown").click()
        expect(lines.nth(1).locator("details")).to_contain_text("100.00 USD to 200.00 USD")

        lines.first.locator(".written").get_by_role("link").click()
        expect(page.get_by_role("region", name="Assistants that read it")).to_contain_text(MARKUP)
        assert page.locator("main img, main b:text('Bold')").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375

        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("status")).to_have_text("Undone.")
        expect(page.get_by_text("Undone since")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        rows = list(csv.DictReader(io.StringIO(download.value.path().read_text())))

        page.get_by_role("link", name="Rewind…").click()
        expect(page.get_by_role("main")).to_contain_text("Create deal")

    assert assistant.fetch(deal)["amount"] == "100.00"
    assert [row["outcome"] for row in rows] == ["applied", "previewed", "applied", "read"]


def test_a_member_sees_their_own_an_auditor_changes_nothing_and_both_connectors_are_there(world):
    sam, _ = world.new_member("Sam"), world.new_member("Audrey", role="auditor")
    sams, admins = world.connect(sam, connector="gps"), world.connect(connector="gps")
    admins.call("create_goal", title="Secret")
    made = [sams.call("create_action", title=f"Action {number}") for number in range(26)]
    world.clock.advance(days=1)

    browser = person(world, "sam").open(f"{PAGE}?connection={sams.connection}")
    assert (len(entries(browser)), "Action 25" in entries(browser)[0]) == (25, True)
    assert "Action 0" in entries(follow(browser, "Older"))[0]
    assert link(browser, "Older") is None
    admins.call("update_action", action=made[0]["id"], title="Renamed")
    assert "Nothing was undone" in browser.submit("Undo").text
    assert "Renamed" not in browser.submit("JSON Lines").text
    assert browser.response.text.count('"outcome":"applied"') == 26
    assert browser.open(f"{PAGE}?person={world.admin.user}").status == 403
    assert "Since: should be like" in browser.open(f"{PAGE}?since=noon").text

    auditor = person(world, "audrey").open(f"{PAGE}?outcome=applied")
    assert "Renamed" not in auditor.text
    follow(auditor, "GPS in Main")
    assert "Exported the activity as jsonl." in auditor.text
    assert "Renamed" in auditor.text
    assert not auditor.page.select(".undo button")
    forced = {"csrf": auditor.page.find(attrs={"name": "csrf"})["value"]}
    forced["change"] = made[1]["change_id"]
    assert auditor.http.post(f"{PAGE}?connector=gps", data=forced).status_code == 403

    auditor.open(f"{PAGE}?record={made[0]['id']}&field=title")
    assert "Avery Admin through Test app" in entries(auditor)[0]
    assert "Title: Action 0 to Renamed" in entries(auditor)[0]
    auditor.open(f"{PAGE}?record={made[0]['id']}&until={world.clock.now:%Y-%m-%dT00:00}")
    assert "Title Action 0" in " ".join(map(words, auditor.page.select("dl.fields > *")))
