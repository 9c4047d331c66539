"""The import page, as an admin uses it and as anyone else is turned away."""

import zlib
from base64 import b64encode

from playwright.sync_api import expect

from countermand.adapters.web.uploads import MAX_UPLOAD_BYTES
from tests.support.chromium import chromium_page
from tests.support.oauth import signed_in
from tests.support.world import PASSWORD

DEALS = "Deal Name,Amount,Close Date,Secret\n<b>Pilot</b>,900,01/02/2026,hush-hush\n"


def upload(browser, content, **fields):
    data = {"csrf": browser.page.select_one("[name=csrf]")["value"], "kind": "deal"} | fields
    return browser._land(
        browser.http.post("/import", data=data, files={"file": ("d.csv", content)})
    )


def test_an_admin_settles_a_doubt_applies_follows_the_job_and_undoes(desk, world):
    desk.file.write_text(DEALS + "Another,1,,\n" * 2_000)
    with chromium_page() as page:
        page.goto(f"{world.site().origin}/import")
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_label("File").set_input_files(desk.file)
        page.get_by_role("button", name="Upload").click()
        page.get_by_label("Read Secret as").select_option("#4=skip")
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_label("What is wrong")).to_contain_text("with “Dates” day-first")
        page.get_by_label("Dates").select_option("day-first")
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_text("Create <b>Pilot</b>")).to_be_visible()
        page.get_by_role("button", name="Apply").click()
        page.get_by_role("heading", name="Import applied").wait_for()
        assert desk.values("name close_date")[0] == "<b>Pilot</b>,2026-02-01"
        page.get_by_role("button", name="Undo").click()
        page.get_by_role("heading", name="Import undone").wait_for()

    assert desk.rows() == []
    assert b"hush-hush" not in world.stored_bytes()


def test_a_file_over_the_stated_limit_is_refused(world):
    browser = signed_in(world, page="/import")
    assert "up to 25 MB" in browser.text
    for excess in (1, 1_000_000):
        refusal = upload(browser.open("/import"), bytes(MAX_UPLOAD_BYTES + excess))
        assert "at most 25,000,000 bytes" in refusal.text


def test_forged_forms_and_members_are_refused(world):
    assert upload(signed_in(world, page="/import"), DEALS, csrf="stale").status == 403
    world.new_member("Max Member")
    member = signed_in(world, "max@example.com")
    assert upload(member, DEALS).status == member.open("/import").status == 403


def test_a_form_whose_file_was_altered_is_refused(world):
    browser = signed_in(world)
    for packed, cause in [
        (zlib.compress(DEALS.encode())[:-9], "did not arrive whole"),
        (DEALS.encode(), "did not arrive whole"),
        (zlib.compress(bytes(2 * MAX_UPLOAD_BYTES), 1), "at most 25,000,000 bytes"),
    ]:
        columns = upload(browser.open("/import"), DEALS)
        assert cause in columns.submit("Preview", packed=b64encode(packed).decode()).text
