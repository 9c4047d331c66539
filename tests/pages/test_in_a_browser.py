from playwright.sync_api import expect

from tests.support.assistant import text
from tests.support.chromium import chromium_page
from tests.support.world import PASSWORD


def test_a_person_finds_a_deal_edits_it_and_is_told_of_a_clash(world, assistant):
    deal = assistant.create("deal", name="Pilot", amount=100, description="One\nTwo\r\nThree")
    assistant.create("deal", name="Renewal")
    with chromium_page(viewport={"width": 375, "height": 700}) as page:
        page.goto(f"{world.site().origin}/records")
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Deals").click()
        page.get_by_label("Search deals").fill("pil")
        page.keyboard.press("Enter")
        expect(page.get_by_role("rowheader")).to_have_text(["Pilot"])
        assert page.evaluate("document.documentElement.scrollWidth") == 375

        page.get_by_role("link", name="Pilot").click()
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Amount").fill("250")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved.")
        assert assistant.call("list_changes")["changes"][0]["fields"] == ["amount"]

        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Product").fill("Drill")
        assistant.change("update_deal", deal=deal, product="Saw")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text("by Avery Admin through Test app")
        expect(page.get_by_label("Product")).to_have_value("Drill")

    assert text(assistant.fetch(deal)["product"]) == "Saw"
