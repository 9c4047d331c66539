"""Single sign-on against a real provider."""

import socket

import pytest
from joserfc.jwk import RSAKey
from msgspec.structs import replace

from countermand.adapters.pages.sign_on import Flow
from tests.support.chromium import chromium_page
from tests.support.oauth import App, Browser, query_of, signed_in
from tests.support.oidc import oidc_provider
from tests.support.process import free_ports, wait_until
from tests.support.smtp import drain, link_in, smtp_server, unsent
from tests.support.world import PASSWORD

BUTTON = "Continue with Acme ID"


@pytest.fixture(scope="module")
def _provider():
    with oidc_provider() as provider:
        provider.know("id-dana", "Dana@example.com", name="Dana Ito")
        provider.know("id-avery", "avery@example.com")
        yield provider


@pytest.fixture
def provider(_provider):
    yield _provider
    _provider.behave()


@pytest.fixture
def start(make_world, provider):
    def make(oidc=None, **settings):
        port = free_ports(2)
        registered = provider.register(f"http://127.0.0.1:{port}/sign-on/callback")
        return make_world(oidc=registered | (oidc or {}), port=port, **settings)

    return make


@pytest.fixture
def world(start):
    return start()


def begin(world, page="/settings/apps", button=BUTTON):
    return Browser(world.site().origin).open(page).submit(button)


def come_back(browser, provider, subject):
    return browser.open(provider.answer(browser.left_for, subject))


def sign_on(world, provider, subject, **where):
    return come_back(begin(world, **where), provider, subject)


def who(browser):
    found = browser.http.get("/settings/apps")
    return (
        browser.open("/settings/apps").page.select_one(".who span").text
        if found.is_success
        else None
    )


def add_dana(world):
    world.command("member", "add", "dana@example.com", "--sso")


def test_a_person_signs_on_in_the_middle_of_connecting_an_assistant(world, provider):
    add_dana(world)
    app = App(world, redirect_uri=f"http://127.0.0.1:{world.server.ports['gps']}/landed")

    with chromium_page() as page:
        page.goto(world.site().origin + app.authorization_path())
        page.get_by_role("button", name=BUTTON).click()
        page.locator("input[name=sub]").first.fill("id-dana")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Approve").click()
        page.wait_for_url("**/landed?*")
        answer = query_of(page.url)

    assert answer["state"] == "a state & more"
    tokens = app.redeem(answer["code"]).json()
    assert app.assistant(tokens).call("list_workspaces")["workspaces"][0]["role"] == "member"


def test_the_subject_is_the_identity_and_an_address_alone_opens_nothing(world, provider):
    add_dana(world)
    provider.know("id-unverified", "dana@example.com", email_verified=False)
    provider.know("id-successor", "dana@example.com")
    provider.know("id-stranger", "stranger@example.com")
    length = world.log_length()
    assert "did not confirm your email" in sign_on(world, provider, "id-unverified").text
    assert "no sign-in here yet" in sign_on(world, provider, "id-stranger").text
    assert "did not sign you in" in sign_on(world, provider, None).text
    assert world.log_length() == length

    browser = begin(world)
    world.restart()  # Nothing of the attempt is in the node that began it.
    assert who(come_back(browser, provider, "id-dana")) == "dana@example.com"

    successor = sign_on(world, provider, "id-successor")
    assert "tied to another identity" in successor.text
    assert who(successor) is None
    provider.behave(token={"email": "avery@example.com"})
    assert who(sign_on(world, provider, "id-dana")) == "dana@example.com"
    provider.behave()

    world.command("member", "reset-password", "dana@example.com")
    assert who(browser) is None
    assert "Enter its password once" in sign_on(world, provider, "id-dana").text
    assert world.settings["oidc"]["client_secret"].encode() not in world.stored_bytes()


def test_switching_takes_the_password_once_and_ends_it_and_its_resets(start, provider, tmp_path):
    with smtp_server(tmp_path) as mailbox:
        world = start(smtp=mailbox.settings)
        assistant, unattended = world.connect(), signed_in(world)
        come_back(unattended.open("/sign-in").submit(BUTTON), provider, "id-avery")
        assert "Enter its password once" in unattended.text
        unattended.open("/sign-in").submit(BUTTON)
        (cookie,) = (c for c in unattended.http.cookies.jar if c.name == "countermand-sign-on")
        cookie.value = replace(Flow.unpacked(cookie.value), links=world.admin.user).packed()
        come_back(unattended, provider, "id-avery")
        assert "Enter its password once" in unattended.text

        browser = sign_on(world, provider, "id-avery", page="/settings/password")
        assert browser.submit("Switch to Acme ID", password="not the password").status == 400
        come_back(browser.submit("Switch to Acme ID", password=PASSWORD), provider, "id-avery")

        assert "You sign in with Acme ID" in browser.text
        assert who(sign_on(world, provider, "id-avery")) == "avery@example.com"
        assert (who(unattended), who(signed_in(world))) == (None, None)
        assistant.call("list_workspaces")
        browser.open("/forgot-password").submit("Email me a link", email="avery@example.com")
        wait_until(lambda: not world.server._uvicorn.server_state.tasks)
        assert mailbox.take(world) == []


def test_an_invitation_admits_only_its_own_address_and_only_to_its_workspace(world, provider):
    world.new_workspace("Other")
    admin = signed_in(world, page="/settings/admin")
    admin.submit("Make a link", email="dana@example.com", role="viewer")
    link = admin.page.select_one("#invitation-link").text
    joining = {"page": link, "button": "Join with Acme ID"}
    provider.know("id-stranger", "stranger@example.com")

    assert query_of(link)["key"] not in begin(world, **joining).left_for
    assert "no sign-in here yet" in sign_on(world, provider, "id-dana").text
    assert "for another address" in sign_on(world, provider, "id-stranger", **joining).text
    assert "You have joined" in sign_on(world, provider, "id-dana", **joining).text

    assert "Dana Ito" in world.command("member", "list", "--workspace", "Main")
    assert "dana" not in world.command("member", "list", "--workspace", "Other")
    assert Browser(world.site().origin).open(link).status == 404


def test_an_answer_counts_once_in_time_and_in_the_browser_that_asked(world, provider):
    add_dana(world)
    browser, other = begin(world), begin(world)
    callback, state = (
        provider.answer(browser.left_for, "id-dana"),
        query_of(other.left_for)["state"],
    )

    assert "another browser" in other.open(callback).text
    assert "another browser" in Browser(world.site().origin).open(callback).text
    assert other.open(callback.replace(query_of(callback)["state"], state)).status == 403
    assert who(other) is None
    assert who(browser.open(callback)) == "dana@example.com"
    assert browser.open(callback).status == 403

    browser = begin(world)
    assert browser.open(f"{provider.answer(browser.left_for, 'id-dana')}&iss=other").status == 403
    browser = begin(world)
    world.clock.advance(minutes=10)
    assert "out of date" in come_back(browser, provider, "id-dana").text
    elsewhere = sign_on(world, provider, "id-dana", page="/sign-in?next=//app.example")
    assert elsewhere.response.url.path == "/settings/apps"


def test_an_id_token_that_is_not_right_in_every_way_is_refused(world, provider):
    add_dana(world)
    no_email = {"email": None}
    for fault in (
        {"token": {"nonce": "another"}},
        {"token": {"nonce": None}},
        {"token": {"aud": "another", "azp": world.settings["oidc"]["client_id"]}},
        {"token": {"iss": "https://id.example"}},
        {"token": {"exp": 1}},
        {"key": RSAKey.generate_key(2048)},
        {"token": no_email, "userinfo": {"sub": "another"}},
    ):
        provider.behave(**fault)
        browser = sign_on(world, provider, "id-dana")
        assert "provider's answer was refused" in browser.text, fault
        assert who(browser) is None

    provider.behave(token=no_email)
    assert who(sign_on(world, provider, "id-dana")) == "dana@example.com"


def test_a_provider_that_is_away_or_set_up_wrongly_is_named(world, provider, caplog):
    provider.behave(status=502)
    assert begin(world).status == 503
    provider.behave(metadata={"issuer": f"{provider.issuer}/"})
    assert begin(world).status == 403
    assert "COUNTERMAND_OIDC_ISSUER should be exactly" in caplog.text
    provider.behave(metadata={"token_endpoint": "http://id.example/token"})
    assert begin(world).status == 403

    with socket.create_server(("127.0.0.1", 0)) as silent:
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        world.settings["oidc"] |= {"issuer": issuer, "timeout_seconds": 0.05}
        world.restart()
        assert "could not be reached" in begin(world).text

    del world.settings["oidc"]
    world.restart()
    browser = Browser(world.site().origin)
    assert BUTTON not in browser.open("/sign-in").text
    assert browser.open("/sign-on/callback").status == 404


def test_erasure_leaves_neither_the_subject_nor_the_address(start, provider, tmp_path):
    with smtp_server(tmp_path) as mailbox:
        world = start(smtp=mailbox.settings)
        admin = signed_in(world, page="/settings/admin")
        admin.submit("Send an invitation", email="dana@example.com")
        (link,) = map(link_in, mailbox.take(world))
        sign_on(world, provider, "id-dana", page=link, button="Join with Acme ID")
        mailbox.to_data = "451 Later"
        world.connect(connector="gps").call("create_action", title="Call", owner="Dana Ito")
        drain(world)

        world.command("erase", "dana@example.com", "--yes")

        mailbox.to_data = None
        world.clock.advance(minutes=1)
        assert (mailbox.take(world), unsent(world)) == ([], [])
        assert "no sign-in here yet" in sign_on(world, provider, "id-dana").text
        stored = world.stored_bytes().lower()
        assert [text for text in (b"id-dana", b"dana@", b"dana ito") if text in stored] == []
