"""A person at a browser that fills in the real forms, and the app that sends them there."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from bs4 import BeautifulSoup

from tests.support.assistant import http_client, send
from tests.support.world import PASSWORD

LOOPBACK_CALLBACK = "http://127.0.0.1:1/callback"
HOSTED_CALLBACK = "https://app.example/callback"
CLAUDE_CALLBACK = "https://claude.ai/api/mcp/auth_callback"


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def challenge_for(verifier):
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


class Browser:
    """Follows redirects within the site. One that leads elsewhere is noted, and never followed."""

    def __init__(self, origin, headers=None):
        self.origin = origin
        self.http = http_client(base_url=origin, headers=headers)

    def open(self, url):
        return self._land(self.http.get(url))

    def submit(self, button, within=None, **fields):
        """Presses a button, in the section or row that holds the text `within`."""
        scopes = [self.page]
        if within:
            scopes = [s for s in self.page.select("section, tr") if within in s.get_text()][::-1]
        pressed = next(b for s in scopes for b in s.select("button") if b.get_text() == button)
        form = pressed.find_parent("form")
        data = self._values(form) | (
            {pressed["name"]: pressed["value"]} if pressed.get("name") else {}
        )
        return self._land(self.http.post(form["action"], data=data | fields))

    def sign_in(self, email="avery@example.com", password=PASSWORD):
        return self.submit("Sign in", email=email, password=password)

    @property
    def text(self):
        return " ".join(self.page.get_text().split())

    def _values(self, form):
        values = {}
        for control in (*form.select("[name]"), *self.page.select(f'[form="{form.get("id")}"]')):
            if control.name == "select":
                option = control.select_one("[selected]") or control.option
                values[control["name"]] = option.get("value", option.get_text())
            elif control.get("type") in ("radio", "checkbox"):
                if control.has_attr("checked"):
                    values.setdefault(control["name"], []).append(control.get("value", "on"))
            elif control.name == "input":
                values[control["name"]] = control.get("value", "")
            elif control.name == "textarea":
                values[control["name"]] = "\r\n".join(control.get_text().splitlines())
        return values

    def _land(self, response):
        location = response.headers.get("location", "")
        if location.startswith("/"):
            return self.open(location)
        self.response, self.status, self.left_for = response, response.status_code, location or None
        self.page = BeautifulSoup(response.text, "html.parser")
        return self


def signed_in(world, email="avery@example.com", page="/settings/apps", connector="signal"):
    return Browser(world.site(connector).origin).open(page).sign_in(email)


class App:
    def __init__(
        self, world, redirect_uri=LOOPBACK_CALLBACK, client_id=None, connector="signal", **metadata
    ):
        self.world = world
        self.connector = connector
        self.redirect_uri = redirect_uri
        self.verifier = secrets.token_urlsafe(48)
        self.browser = Browser(self.site.origin)
        metadata = {"client_name": "Notebook", "redirect_uris": [redirect_uri]} | metadata
        self.client_id = client_id or register(world, connector, **metadata).json()["client_id"]

    @property
    def site(self):
        return self.world.site(self.connector)

    def authorize(self, **overrides):
        return self.browser.open(self.authorization_path(**overrides))

    def authorization_path(self, **overrides):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": "a state & more",
            "scope": " ".join(self.site.connector.scopes),
            "code_challenge": challenge_for(self.verifier),
            "code_challenge_method": "S256",
            "resource": self.site.mcp_url,
        } | overrides
        given = {name: value for name, value in query.items() if value is not None}
        return f"/oauth/authorize?{urlencode(given, doseq=True)}"

    def consent_screen(self, email="avery@example.com", **overrides):
        browser = self.authorize(**overrides)
        return browser.sign_in(email) if browser.response.url.path == "/sign-in" else browser

    def code(self, choices=None, **overrides):
        screen = self.consent_screen(**overrides)
        screen.submit("Approve", **{"access": "write"} | (choices or {}))
        return query_of(screen.left_for)["code"]

    def post(self, path, **form):
        given = {name: value for name, value in form.items() if value is not None}
        return send("POST", self.site.origin + path, data=given)

    def redeem(self, code, **overrides):
        form = {
            "grant_type": "authorization_code",
            "client_id": self.client_id,
            "code": code,
            "code_verifier": self.verifier,
            "redirect_uri": self.redirect_uri,
            "resource": self.site.mcp_url,
        }
        return self.post("/oauth/token", **form | overrides)

    def refresh(self, tokens, **overrides):
        form = {
            "grant_type": "refresh_token",
            "client_id": self.client_id,
            "refresh_token": tokens["refresh_token"],
        }
        return self.post("/oauth/token", **form | overrides)

    def connect(self, choices=None, **overrides):
        return self.redeem(self.code(choices, **overrides)).raise_for_status().json()

    def assistant(self, tokens):
        return self.world.assistant(tokens["access_token"], self.connector)

    def works(self, tokens):
        return self.assistant(tokens).is_connected()


def register(world, connector="signal", headers=None, **metadata):
    url = f"{world.site(connector).origin}/oauth/register"
    return send("POST", url, json=metadata, headers=headers)


def error_of(response):
    return response.status_code, response.json()["error"]
