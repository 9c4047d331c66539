"""Invitations, password resets and the pause notice, from the page to the mailbox and back."""

from tests.support.oauth import Browser, query_of, signed_in
from tests.support.process import wait_until
from tests.support.smtp import link_in
from tests.support.world import PASSWORD

NEW = "a new long password"


def stranger(world):
    return Browser(world.site().origin)


def ask(world, email):
    browser = stranger(world).open("/forgot-password").submit("Email me a link", email=email)
    # The address is looked up after the answer.
    wait_until(lambda: not world.server._uvicorn.server_state.tasks)
    return browser


def choose(browser, password=NEW, button="Change password", **fields):
    return browser.submit(button, password=password, again=password, **fields)


def test_an_emailed_invitation_works_once_and_proves_the_address(world, mailbox):
    admin = signed_in(world, page="/settings/admin")
    admin.submit("Send an invitation", email="dana@example.com", role="viewer")
    (message,) = mailbox.take(world)
    link = link_in(message)

    assert "on its way" in admin.text
    assert "key=" not in admin.response.text
    assert "Avery Admin has invited you to the workspace “Main”" in message.text
    assert stranger(world).open(link.replace("invitation", "reset-password")).status == 404
    assert "You have joined" in choose(stranger(world).open(link), NEW, "Join", name="Dana").text
    assert stranger(world).open(link).status == 404
    world.new_member(email="dana@example.com", workspace=world.new_workspace("Other"))
    assert query_of(link)["key"].encode() not in world.stored_bytes()


def test_a_reset_works_once_and_ends_sessions_connections_and_other_links(world, mailbox):
    assistant, elsewhere = world.connect(), signed_in(world)
    ask(world, "AVERY@example.com")
    ask(world, "avery@example.com")
    first, second = map(link_in, mailbox.take(world))
    assistant.call("list_workspaces")  # Asking alone changes nothing.
    assert stranger(world).open(first.replace("reset-password", "invitation")).status == 404

    browser, same_form = stranger(world).open(first), stranger(world).open(first)
    assert choose(browser, "short").status == 400
    assert "Sign in with the new one" in choose(browser).text

    assert choose(same_form, "yet another password").status == 404
    assert stranger(world).open(second).status == 404
    assert not assistant.is_connected()
    assert elsewhere.open("/settings/apps").response.url.path == "/sign-in"
    assert browser.sign_in(password=PASSWORD).status == 400
    assert browser.sign_in(password=NEW).response.url.path == "/settings/apps"

    ask(world, "avery@example.com")
    (late,) = map(link_in, mailbox.take(world))
    world.clock.advance(minutes=59)
    assert stranger(world).open(late).status == 200
    world.clock.advance(minutes=1)
    assert stranger(world).open(late).status == 404
    stored = world.stored_bytes()
    assert not any(query_of(link)["key"].encode() in stored for link in (first, second, late))


def test_asking_tells_nothing_about_an_address_and_is_limited(mailbox, make_world):
    world = make_world(smtp=mailbox.settings, limit_scale=1)
    length = world.log_length()
    unknown = [ask(world, "nobody@example.com") for _ in range(5)]
    assert world.log_length() == length
    known = [ask(world, "avery@example.com") for _ in range(15)]

    assert len({(browser.status, browser.text) for browser in known + unknown}) == 1
    assert [message["To"] for message in mailbox.take(world)] == ["avery@example.com"] * 3
    assert ask(world, "nobody@example.com").status == 429


def test_a_pause_tells_its_person_once(mailbox, make_world):
    world = make_world(smtp=mailbox.settings, limit_scale=0.01)
    assistant = world.connect()

    codes = [assistant.attempt("fetch")["code"] for _ in range(8)]

    (message,) = mailbox.take(world)
    assert codes[-2:] == ["connection_paused"] * 2
    assert (message["To"], link_in(message)) == ("avery@example.com", "/settings/apps")
    assert "“Test app” was paused. It went past" in message.text


def test_with_email_off_nothing_offers_or_claims_one(make_world):
    world = make_world()
    world.new_member("Dana")
    admin = signed_in(world, page="/settings/admin")

    made = world.connect(connector="gps").call("create_action", title="Call", owner="Dana")

    assert made["summary"] == "Creates 1 action."
    assert "Send an invitation" not in admin.text
    assert "Forgot" not in stranger(world).open("/sign-in").text
    assert stranger(world).open("/forgot-password").status == 404
    assert b"email.queued" not in world.stored_bytes()
