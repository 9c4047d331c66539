import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.chromium import chromium_page
from tests.support.oauth import App, query_of
from tests.support.world import PASSWORD


class Callback(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"Connected")


@pytest.fixture
def callback_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Callback) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/callback"
        server.shutdown()


def test_a_person_signs_in_consents_narrows_and_disconnects(world, callback_url):
    app, origin = App(world, callback_url, client_name="<b>Notebook</b>"), world.site().origin
    with chromium_page() as page:
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))

        page.goto(origin + app.authorization_path())
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading")).to_have_text("Connect <b>Notebook</b> to Signal?")
        page.get_by_label("View and make changes").check()
        page.get_by_label("Contacts").uncheck()
        page.get_by_role("button", name="Approve").click()
        page.wait_for_url(f"{callback_url}?*")
        tokens = app.redeem(query_of(page.url)["code"]).json()
        assistant = app.assistant(tokens)
        assistant.create("account", name="Alder")
        assistant.refused("toolset_not_granted", "list_records", kind="contact")

        page.goto(origin)
        page.get_by_text("Narrow its access").click()
        page.get_by_label("View only").check()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assistant.refused("insufficient_scope", "list_change_actions")

        page.get_by_role("button", name="Disconnect").click()
        expect(page.get_by_text("No apps are connected")).to_be_visible()
        assert not app.works(tokens)

    own = (origin, callback_url.removesuffix("callback"))
    assert ([url for url in requested if not url.startswith(own)], complaints) == ([], [])
