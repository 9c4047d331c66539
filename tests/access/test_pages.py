"""A person's own pages: signing in, their password, their apps, and joining a workspace."""

import pytest

from countermand.adapters.bootstrap import operator
from countermand.application.access.users import find_user, set_password
from tests.support.assistant import at_once
from tests.support.oauth import HOSTED_CALLBACK, App, Browser, signed_in
from tests.support.world import PASSWORD

NEW_PASSWORD = {"password": "another long phrase", "again": "another long phrase"}
MARKUP = '<img src="x">'


def is_signed_in(browser):
    return browser.open("/settings/apps").response.url.path == "/settings/apps"


def reset_while_hashing(world, monkeypatch, email):
    """Has the operator reset a password to PASSWORD whenever a request stops to hash one."""
    hash_password = world.system.passwords.hash

    async def interrupted(password):
        user = await find_user(world.engine, email)
        await set_password(world.engine, operator(), user, await hash_password(PASSWORD))
        return await hash_password(password)

    monkeypatch.setattr(world.system.passwords, "hash", interrupted)


class TestSignIn:
    def test_a_wrong_password_and_an_unknown_email_read_the_same(self, world):
        browser = Browser(world.site().origin).open("/")

        wrong = browser.sign_in(password="wrong").text

        assert (browser.status, "do not match" in wrong) == (400, True)
        assert browser.sign_in("nobody@example.com").text == wrong
        assert is_signed_in(browser.sign_in("AVERY@example.com"))

    def test_five_failures_stop_even_the_right_password_for_fifteen_minutes(self, make_world):
        world = make_world(limit_scale=1, trusted_proxies="127.0.0.1")
        browsers = [Browser(world.site().origin).open("/") for _ in range(10)]

        statuses = at_once([lambda b=b: b.sign_in(password="wrong").status for b in browsers])

        assert sorted(statuses) == [400] * 5 + [429] * 5
        assert "Wait 900 seconds" in browsers[0].sign_in().text
        assert is_signed_in(
            Browser(world.site().origin, {"X-Forwarded-For": "192.0.2.1"}).open("/").sign_in()
        )
        world.clock.advance(minutes=15)
        assert all(is_signed_in(browser.sign_in()) for browser in browsers)

    def test_the_cookie_is_safe_and_is_replaced_at_sign_in(self, world):
        browser = Browser(world.site().origin).open("/sign-in")
        cookie, planted = browser.response.headers["set-cookie"], dict(browser.http.cookies)
        browser.sign_in()

        assert ("HttpOnly" in cookie, "SameSite=lax" in cookie) == (True, True)
        thief = Browser(world.site().origin)
        thief.http.cookies.update(planted)
        assert not is_signed_in(thief)

    def test_a_session_ends_at_sign_out_or_after_twelve_hours(self, world):
        leaving, idle, copy = signed_in(world), signed_in(world), Browser(world.site().origin)
        copy.http.cookies.update(leaving.http.cookies)
        leaving.submit("Sign out")
        assert (is_signed_in(copy), is_signed_in(idle)) == (False, True)
        world.clock.advance(hours=12)

        assert not is_signed_in(idle)

    @pytest.mark.parametrize(
        "target", ["https://app.example/", "//app.example", "/%5Capp.example", "/%09/app.example"]
    )
    def test_signing_in_leads_only_to_this_site(self, world, target):
        browser = Browser(world.site().origin).open(f"/sign-in?next={target}").sign_in()

        assert (browser.left_for, browser.response.url.path) == (None, "/settings/apps")


def test_every_form_refuses_a_forged_post(world, assistant):
    browser = signed_in(world)
    csrf = browser.page.select_one("[name=csrf]")["value"]
    strangers = Browser(browser.origin).open("/sign-in").page.select_one("[name=csrf]")["value"]
    form = {"action": "disconnect", "connection": assistant.connection}
    for path in (
        "/sign-in",
        "/sign-out",
        "/invitation",
        "/oauth/consent",
        *(f"/settings/{p}" for p in ("apps", "password", "admin")),
    ):
        for data, headers in [
            ({}, {}),
            ({"csrf": strangers}, {}),
            ({"csrf": csrf}, {"Origin": "http://127.0.0.1:1"}),
        ]:
            assert browser.http.post(path, data=form | data, headers=headers).status_code == 403

    assert assistant.is_connected()


def test_pages_cannot_be_framed_or_cached_and_show_peoples_text_as_text(world):
    world.configure(name=MARKUP)
    world.new_member(MARKUP, email="markup@example.com")
    app = App(world, HOSTED_CALLBACK, client_name=MARKUP)
    app.connect()
    for visit in (
        app.consent_screen,
        lambda: app.browser.open("/settings/apps"),
        lambda: app.browser.open("/settings/admin"),
    ):
        browser = visit()
        headers = browser.response.headers
        assert (MARKUP in browser.text, browser.page.select("img, script")) == (True, [])
        assert (headers["x-frame-options"], headers["cache-control"]) == ("DENY", "no-store")
        assert headers["content-security-policy"].startswith("default-src 'none'")


def test_changing_the_password_ends_every_connection_and_other_session(world, assistant):
    elsewhere, browser = signed_in(world), signed_in(world, page="/settings/password")
    for fields, problem in [
        (NEW_PASSWORD | {"current": "wrong"}, "not your current password"),
        (NEW_PASSWORD | {"current": PASSWORD, "again": "different"}, "differ"),
        ({"current": PASSWORD, "password": "short", "again": "short"}, "from 10 to 200"),
    ]:
        assert problem in browser.submit("Change password", **fields).text
    assert assistant.is_connected()

    browser.submit("Change password", current=PASSWORD, **NEW_PASSWORD)

    assert (assistant.is_connected(), is_signed_in(elsewhere), is_signed_in(browser)) == (
        False,
        False,
        True,
    )
    assert elsewhere.sign_in().status == 400
    assert is_signed_in(elsewhere.sign_in(password=NEW_PASSWORD["password"]))


def test_a_password_change_under_way_does_not_overwrite_a_reset(world, monkeypatch):
    browser = signed_in(world, page="/settings/password")
    reset_while_hashing(world, monkeypatch, "avery@example.com")

    browser.submit("Change password", current=PASSWORD, **NEW_PASSWORD)

    assert (is_signed_in(browser), is_signed_in(signed_in(world))) == (False, True)


def test_a_reset_under_way_does_overwrite_a_password_change(world):
    found = world.run(find_user(world.engine, "avery@example.com"))
    browser = signed_in(world, page="/settings/password")
    browser.submit("Change password", current=PASSWORD, **NEW_PASSWORD)

    world.run(set_password(world.engine, operator(), found, found.password_hash))

    assert (is_signed_in(browser), is_signed_in(signed_in(world))) == (False, True)


class TestConnectedApps:
    def test_narrowing_bites_on_the_next_call_survives_a_refresh_and_cannot_widen(self, world):
        app = App(world)
        tokens = app.connect()
        token = app.assistant(tokens).preview("create_account", name="Alder")["token"]
        page = app.browser.open("/settings/apps")

        page.submit("Save", access="read", area="accounts")
        page.submit("Save", access="write", area=["accounts", "deals"])

        for assistant in (app.assistant(tokens), app.assistant(app.refresh(tokens).json())):
            assistant.refused("insufficient_scope", "apply_change", token=token)
            assistant.refused("toolset_not_granted", "list_deals")

    def test_disconnecting_ends_every_token_of_that_app_alone(self, world, assistant):
        app = App(world)
        tokens = app.connect()

        page = app.browser.open("/settings/apps").submit("Disconnect", within="Notebook")

        assert (app.works(tokens), app.refresh(tokens).status_code) == (False, 400)
        assert ("Notebook" in page.text, assistant.is_connected()) == (False, True)

    def test_not_even_an_admin_manages_anothers_connection_here(self, world, assistant):
        others = world.connect(world.new_member())

        assert signed_in(world).submit("Disconnect", connection=others.connection).status == 404
        assert others.is_connected()

    def test_an_app_whose_tokens_have_all_run_out_is_no_longer_listed(self, world):
        App(world).connect()
        world.clock.advance(days=29)
        assert "Notebook" in signed_in(world).text
        world.clock.advance(days=1)

        assert "No apps are connected" in signed_in(world).text


class TestInvitations:
    def invite(self, page, email="casey@example.com", **fields):
        return (
            page.submit("Make a link", email=email, **fields)
            .page.select_one("#invitation-link")
            .text
        )

    def test_a_new_person_chooses_a_password_and_the_link_works_once(self, world, admin_page):
        link = self.invite(admin_page, role="auditor")
        casey = Browser(world.site().origin).open(link)

        casey.submit("Join", name="Casey", **NEW_PASSWORD)

        assert "You have joined" in casey.text
        assert "casey@example.com Casey auditor" in " ".join(
            world.command("member", "list").split()
        )
        assert casey.open(link).status == 404

    def test_a_spare_link_does_not_let_a_removed_member_back_in(self, world, admin_page):
        spare = self.invite(admin_page, "Casey@example.com", role="admin")
        others = self.invite(admin_page, "dana@example.com")
        casey = Browser(world.site().origin).open(self.invite(admin_page))
        casey.submit("Join", name="Casey", **NEW_PASSWORD)

        world.command("member", "remove", "casey@example.com")

        assert (casey.open(spare).status, casey.open(others).status) == (404, 200)

    def test_the_link_does_not_open_an_existing_persons_account(self, world, admin_page):
        world.new_member("Casey", workspace=world.new_workspace("Other"))
        link = self.invite(admin_page)
        csrf = admin_page.page.select_one("[name=csrf]")["value"]

        admin_page.http.post(link, data={"csrf": csrf, "name": "Taken", **NEW_PASSWORD})

        assert "casey" not in world.command("member", "list", "--workspace", "Main")
        casey = Browser(world.site().origin).open(link).sign_in("casey@example.com")
        assert "You have joined" in casey.submit("Join").text

    def test_joining_does_not_carry_a_session_past_a_reset(self, world, admin_page, monkeypatch):
        world.new_member("Casey", workspace=world.new_workspace("Other"))
        casey = Browser(world.site().origin).open(self.invite(admin_page))
        casey.sign_in("casey@example.com")
        reset_while_hashing(world, monkeypatch, "casey@example.com")

        casey.submit("Join", **NEW_PASSWORD)

        assert not is_signed_in(casey)

    def test_it_ends_when_withdrawn_after_seven_days_or_with_its_admin(self, world, admin_page):
        def status(link):
            return Browser(world.site().origin).open(link).status

        withdrawn, expiring = self.invite(admin_page, "a@example.com"), self.invite(admin_page)
        admin_page.submit("Withdraw", within="a@example.com")
        world.clock.advance(days=6)
        orphaned = self.invite(signed_in(world, page="/settings/admin"))
        assert [status(withdrawn), status(expiring)] == [404, 200]
        world.clock.advance(days=1)
        assert [status(expiring), status(orphaned)] == [404, 200]
        world.new_member(role="admin")
        world.command("member", "remove", "avery@example.com")

        assert status(orphaned) == 404

    def test_it_cannot_take_a_seat_that_is_not_there(self, world, admin_page):
        world.configure(seats=1)
        casey = Browser(world.site().origin).open(self.invite(admin_page))

        assert "no free seat" in casey.submit("Join", name="Casey", **NEW_PASSWORD).text

    def test_the_operator_does_not_add_an_address_that_was_merely_claimed(self, world, admin_page):
        Browser(world.site().origin).open(self.invite(admin_page)).submit(
            "Join", name="C", **NEW_PASSWORD
        )
        world.new_workspace("Other")
        add = ("member", "add", "casey@example.com", "--workspace", "Other")

        assert "made from an invitation" in world.command(*add, exit_code=1)
        world.command("member", "reset-password", "casey@example.com")
        assert "Added" in world.command(*add)
