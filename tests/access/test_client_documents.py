"""Client ID metadata documents, served over TLS from loopback under a name that is injected."""

import json
import threading
from ipaddress import ip_address

import pytest

from countermand.adapters.oauth import documents
from countermand.adapters.oauth.documents import TIMEOUT_SECONDS, PublicDocuments
from countermand.domain.access.clients import client_described_by
from countermand.domain.access.redirects import is_public_address
from tests.support.assistant import PATIENCE_SECONDS
from tests.support.internet import Answer, MockInternet
from tests.support.oauth import HOSTED_CALLBACK, App

HOST = "client.example"


class Host(MockInternet):
    def __init__(self):
        super().__init__(HOST)
        self.url = f"https://{HOST}:{self.server_port}/client.json"
        self.document = {
            "client_id": self.url,
            "client_name": "Notebook",
            "redirect_uris": [HOSTED_CALLBACK],
        }
        self.status, self.headers, self.size = 200, {}, 0
        self.may_answer = threading.Event()
        self.may_answer.set()

    def answer(self, request):
        self.may_answer.wait()
        return Answer(
            json.dumps(self.document).encode().ljust(self.size), self.status, self.headers
        )


@pytest.fixture
def host():
    with Host() as server:
        yield server
        server.may_answer.set()


@pytest.fixture
def app(make_world, host, monkeypatch):
    monkeypatch.setattr(documents, "TIMEOUT_SECONDS", PATIENCE_SECONDS)
    return App(
        make_world(documents=PublicDocuments(host.open)), HOSTED_CALLBACK, client_id=host.url
    )


def test_a_client_connects_and_refreshes_by_its_documents_url(host, app):
    host.document |= {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        "grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
    }
    host.size = 5 * 1024

    assert "Connect Notebook" in app.consent_screen().text
    assert app.works(app.refresh(app.connect()).json())
    assert host.connections == 1


def test_a_name_that_resolves_to_a_private_address_is_never_connected_to(make_world, host):
    world = make_world(documents=PublicDocuments(host.guarded))

    for url in (host.url, host.url.replace(HOST, "127.0.0.1"), host.url.replace(HOST, "localhost")):
        browser = App(world, HOSTED_CALLBACK, client_id=url).authorize()
        assert (browser.status, "public" in browser.text) == (400, True)

    assert host.connections == 0


def test_only_addresses_of_the_internet_count_as_public():
    private = (
        "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.8 192.168.0.1"
        " 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1"
        " 2002:a00:1:: fc00::1 fe80::1 fec0::1 ff0e::1"
    )
    public = "11.0.0.1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2a00::1"

    judged = [text for text in f"{private} {public}".split() if is_public_address(ip_address(text))]

    assert judged == public.split()


def test_a_document_that_breaks_a_rule_is_refused_with_the_reason(host, app):
    good = host.document
    for change, reason in [
        ({"client_id": "https://other.example/client.json"}, "not the URL it is served from"),
        ({"client_secret": "secret"}, "declares a secret"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "public client"),
        ({"token_endpoint_auth_method": "client_secret_basic"}, "public client"),
        ({"client_name": None}, "no client_name"),
        ({"client_name": "n" * 101}, "client_name"),
        ({"redirect_uris": [HOSTED_CALLBACK] * 11}, "from 1 to 10"),
        ({"redirect_uris": ["http://app.example/callback"]}, "http is only for"),
        ({"logo_uri": "x" * 5 * 1024}, "larger than 5 KiB"),
    ]:
        host.document = good | change
        browser = app.authorize()
        assert (browser.status, reason in browser.text) == (400, True), change


def test_a_redirect_is_not_followed(host, app):
    host.status, host.headers = 302, {"Location": host.url}

    assert "answered 302" in app.authorize().text
    assert host.connections == 1


def test_a_certificate_for_another_name_is_refused(host, app):
    host.document["client_id"] = app.client_id = host.url.replace(HOST, "other.example")

    assert "could not be read" in app.authorize().text
    assert (host.connections, host.requests) == (1, [])


def test_a_slow_host_is_given_up_on_after_three_seconds(host, app, monkeypatch):
    monkeypatch.setattr(documents, "TIMEOUT_SECONDS", TIMEOUT_SECONDS / 100)
    host.may_answer.clear()

    assert "within 0.03 seconds" in app.authorize().text


def test_a_url_with_no_path_or_not_in_canonical_form_is_not_fetched(host, app):
    for url in (
        host.url.removesuffix("client.json"),
        f"{host.url}#a",
        host.url.replace("/client.j", "/a/../client.j"),
    ):
        assert "URL is refused" in app.authorize(client_id=url).text

    assert host.connections == 0


@pytest.mark.parametrize(
    ("cache_control", "seconds"),
    [
        (None, 3600),
        ("public, max-age=900", 900),
        ("max-age=1", 300),
        ("no-store", 300),
        ("max-age=999999", 86400),
    ],
)
def test_a_document_is_kept_as_its_host_says_within_bounds(host, app, cache_control, seconds):
    host.headers = {"Cache-Control": cache_control} if cache_control else {}
    fetches = []
    for wait in (0, seconds - 1, 1):
        app.world.clock.advance(seconds=wait)
        app.authorize()
        fetches.append(host.connections)

    assert fetches == [1, 1, 2]


def test_a_document_on_a_brands_domain_is_verified_unless_the_code_goes_to_loopback():
    url, uris = (
        "https://claude.ai/oauth/client.json",
        [HOSTED_CALLBACK, "http://localhost/callback"],
    )
    document = {"client_id": url, "client_name": "Claude Code", "redirect_uris": uris}

    client = client_described_by(url, json.dumps(document).encode(), ())

    assert [(client.as_app(uri).id, client.as_app(uri).verified) for uri in uris] == [
        ("claude", True),
        ("loopback", False),
    ]
