"""Widgets in Chromium, under the official host bridge, against a real server."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.chromium import chromium_page
from tests.support.node import NODE_PROJECT, run_node, tool_path

_PAGE = "<style>body { margin: 0 } iframe { display: block; width: 100%; border: 0 }</style><body>"


class Host:
    def __init__(self, page):
        self.page = page
        self.view = page.frame_locator("iframe")
        self.main = self.view.locator("main")
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda said: said.type == "error" and self._log(said))
        page.on("request", self._check_is_the_hosts)

    def draw(self, assistant, tool, /, host=(), **arguments):
        """Returns the tool's result. `host` may hold `context`, `capabilities` or a `result`."""
        call = {"url": assistant.url, "token": assistant.token, "tool": tool, "input": arguments}
        usual = {"context": {"theme": "light", "locale": "en-US", "timeZone": "UTC"}}
        result = self.page.evaluate("draw", call | usual | dict(host))
        expect(self.view.locator(".skeleton")).to_have_count(0)
        return result

    def button(self, name):
        return self.view.get_by_role("button", name=name, exact=True)

    def press(self, name):
        """With the keyboard. Returns once the widget has finished with it."""
        self.button(name).press("Enter")
        self.settle()

    def settle(self):
        expect(self.main).not_to_have_attribute("aria-busy", "true")

    def shows(self, words):
        expect(self.main).to_contain_text(words)

    def seen(self, what):
        return self.page.evaluate("what => seen[what]", what)

    def _log(self, said):
        # The client asks for a stream, which the server rightly refuses with 405.
        if not said.location["url"].endswith(("/mcp", "/favicon.ico")):
            self.faults.append(said.text)

    def _check_is_the_hosts(self, request):
        if request.frame is not self.page.main_frame:
            self.faults.append(f"A widget asked for {request.url}.")


@contextmanager
def apps_host(world, folder, width=720, **options):
    bundle = folder / "host.js"
    source = NODE_PROJECT / "apps-host.js"
    built = run_node(tool_path("rolldown"), source, "-f", "iife", "-o", bundle, home=folder)
    assert built.returncode == 0, built.stderr
    with chromium_page(viewport={"width": width, "height": 900}, **options) as page:
        host = Host(page)
        # Any page of the server's gives the host an origin that the server accepts.
        page.goto(f"{world.site().origin}/.well-known/oauth-protected-resource")
        page.set_content(_PAGE)
        page.evaluate(bundle.read_text())
        yield host
