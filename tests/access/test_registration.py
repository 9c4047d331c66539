from datetime import timedelta

import pytest

from tests.support.oauth import CLAUDE_CALLBACK, HOSTED_CALLBACK, App, error_of, register
from tests.support.process import wait_until

ACCEPTED = [
    "https://app.example/callback?tenant=1",
    "https://app.example:8443/callback",
    "http://localhost/callback",
    "http://127.0.0.1:33418",
    "http://[::1]:8080/callback",
    "com.example.app:/callback",
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://app.example/" + "a" * 2028,
]
REFUSED = [
    "http://app.example/callback",
    "http://localhost.app.example/callback",
    "http://127.0.0.2/callback",
    "https://localhost/callback",
    "https://intranet/callback",
    "https://printer.local/callback",
    "https://10.0.0.1/callback",
    "https://[::1]/callback",
    "https://0x7f.1/callback",
    "https://app.example/callback#",
    "https://user:secret@app.example/callback",
    "https://claude.ai@app.example/callback",
    "https://claude.ai\\.app.example/callback",
    "https://APP.example/callback",
    "https://app.example:443/callback",
    "https://app.example/a/../callback",
    "https://app.example/call back",
    "https://app.example/callback\n",
    "https://app.example/" + "a" * 2029,
    "javascript:alert(1)",
    "data:text/html,hello",
    "myapp://callback",
    "/callback",
    "",
]


def test_redirect_uris_must_be_canonical_and_of_an_accepted_kind(world):
    for uri in ACCEPTED:
        assert register(world, redirect_uris=[uri]).status_code == 201, uri
    for uri in REFUSED:
        answer = register(world, redirect_uris=[HOSTED_CALLBACK, uri])
        assert error_of(answer) == (400, "invalid_redirect_uri"), uri


def test_the_accepted_app_schemes_are_a_setting(make_world):
    world = make_world(app_schemes="myapp")

    assert register(world, redirect_uris=["myapp://callback"]).status_code == 201
    assert register(world, redirect_uris=["cursor://callback"]).status_code == 400


def test_ten_uris_and_a_name_of_a_hundred_characters_are_the_most(world):
    uris = [f"{HOSTED_CALLBACK}/{number}" for number in range(11)]

    assert register(world, redirect_uris=uris[:10], client_name="n" * 100).status_code == 201
    assert error_of(register(world, redirect_uris=uris)) == (400, "invalid_redirect_uri")
    assert error_of(register(world)) == (400, "invalid_redirect_uri")
    too_long = register(world, redirect_uris=uris[:1], client_name="n" * 101)
    assert error_of(too_long) == (400, "invalid_client_metadata")


@pytest.mark.parametrize(
    "metadata",
    [{"grant_types": ["client_credentials"]}, {"response_types": ["token"]}, {"client_name": 5}],
)
def test_metadata_that_cannot_work_is_refused(world, metadata):
    answer = register(world, redirect_uris=[HOSTED_CALLBACK], **metadata)

    assert error_of(answer) == (400, "invalid_client_metadata")


def test_a_body_that_is_not_small_json_is_refused_and_writes_nothing(world, assistant):
    length = world.log_length()
    for body in (
        b"",
        b"[]",
        b"\xff",
        b'{"client_name": "\\ud800"}',
        b'{"a":' + b"[" * 50_000,
        b" " * 70_000,
    ):
        assert (
            assistant.http.post(f"{world.site().origin}/oauth/register", content=body).status_code
            == 400
        )

    assert world.log_length() == length


def test_a_client_that_prefers_a_secret_or_other_grants_is_registered_as_public(world):
    answer = register(
        world,
        redirect_uris=[CLAUDE_CALLBACK],
        token_endpoint_auth_method="client_secret_post",
        grant_types=[
            "authorization_code",
            "refresh_token",
            "urn:ietf:params:oauth:grant-type:device_code",
        ],
        application_type="web",
    )

    client = answer.json()
    assert (answer.status_code, answer.headers["cache-control"]) == (201, "no-store")
    assert (client["token_endpoint_auth_method"], "client_secret" in client) == ("none", False)
    assert client["grant_types"] == ["authorization_code", "refresh_token"]
    assert client["client_id"].startswith("signalc_")


def test_a_registration_that_is_never_used_lapses_after_thirty_days(world):
    unused, used = App(world), App(world)
    tokens = used.connect()
    world.clock.advance(days=29, hours=23)
    assert unused.authorize().response.url.path == "/sign-in"
    tokens = used.refresh(tokens).json()
    world.clock.advance(hours=1)

    assert "not registered" in unused.authorize().text
    assert error_of(unused.redeem("any")) == (401, "invalid_client")
    assert used.refresh(tokens).status_code == 200

    world.restart()  # A server looks for them as it starts, and then every hour.
    wait_until(lambda: "client.removed" in world.command("activity", "--format", "jsonl"))
    later = world.clock.now + timedelta(days=365)
    assert world.run(world.engine.store.read(lambda v: v.access.lapsed_clients(later, 9))) == []
    assert "not registered" in App(world, client_id=unused.client_id).authorize().text
    assert App(world, client_id=used.client_id).authorize().response.url.path == "/sign-in"
