import json

import pytest

from tests.support.assistant import at_once
from tests.support.oauth import App, error_of
from tests.support.world import PASSWORD

INVALID_GRANT = (400, "invalid_grant")


@pytest.fixture
def app(world):
    return App(world)


def test_a_code_gives_an_opaque_pair_that_must_not_be_cached(app):
    response = app.redeem(app.code())

    tokens = response.json()
    assert response.headers["cache-control"] == "no-store"
    assert (tokens["token_type"], tokens["expires_in"]) == ("Bearer", 3600)
    assert app.assistant(tokens).create("account", name="Alder")


def test_a_broken_token_request_is_refused_and_leaves_the_code_good(world, app):
    code = app.code()
    for overrides, error in [
        ({"code": "signal_code_unknown"}, INVALID_GRANT),
        ({"code_verifier": "x" * 43}, INVALID_GRANT),
        ({"code_verifier": "caf\u00e9" * 11}, INVALID_GRANT),
        ({"client_id": App(world).client_id}, INVALID_GRANT),
        ({"client_id": "https://app.example/client.json"}, INVALID_GRANT),
        ({"redirect_uri": "http://127.0.0.1:1/other"}, INVALID_GRANT),
        ({"code_verifier": None}, (400, "invalid_request")),
        ({"code": [code, code]}, (400, "invalid_request")),
        ({"grant_type": None}, (400, "invalid_request")),
        ({"grant_type": "password"}, (400, "unsupported_grant_type")),
        ({"resource": "https://other.example/mcp"}, (400, "invalid_target")),
        ({"client_id": "signalc_gone\0"}, (401, "invalid_client")),
        ({"client_id": None}, (401, "invalid_client")),
    ]:
        assert error_of(app.redeem(**{"code": code} | overrides)) == error, overrides

    assert app.redeem(code).status_code == 200


def test_a_code_lives_sixty_seconds(world, app):
    early, late = app.code(), app.code()
    world.clock.advance(seconds=59)
    assert app.redeem(early).status_code == 200
    world.clock.advance(seconds=1)

    assert error_of(app.redeem(late)) == INVALID_GRANT


def test_a_code_presented_again_revokes_every_token_that_came_of_it(world, app):
    code = app.code()
    refreshed = app.refresh(app.redeem(code).json()).json()
    world.clock.advance(minutes=5)

    assert error_of(app.redeem(code, code_verifier="x" * 43)) == INVALID_GRANT
    assert not app.works(refreshed)
    assert error_of(app.refresh(refreshed)) == INVALID_GRANT


def test_of_simultaneous_redemptions_one_is_answered_and_its_tokens_are_revoked(app):
    code = app.code()

    answers = at_once([lambda: app.redeem(code)] * 10)

    (won,) = (answer.json() for answer in answers if answer.status_code == 200)
    assert not app.works(won)


def test_a_code_does_not_outlive_a_password_or_a_membership(world, app):
    world.new_member("Blake")
    other = App(world)
    admins, blakes = app.code(), other.code(email="blake@example.com")
    world.command("member", "reset-password", "avery@example.com")
    world.command("member", "remove", "blake@example.com")

    assert error_of(app.redeem(admins)) == error_of(other.redeem(blakes)) == INVALID_GRANT


def test_an_access_token_lasts_an_hour(world, app):
    tokens = app.connect()
    world.clock.advance(minutes=59, seconds=59)
    assert app.works(tokens)
    world.clock.advance(seconds=1)

    assert not app.works(tokens)
    assert app.works(app.refresh(tokens).json())


def test_each_rotation_restarts_the_thirty_days_and_keeps_the_scopes(world, app):
    tokens = first = app.connect({"access": "read"})
    for _ in range(3):
        world.clock.advance(days=29, hours=23)
        tokens = app.refresh(tokens, scope="signal:write").json()
        assert tokens["scope"] == first["scope"]
        assert tokens["refresh_token"] != first["refresh_token"]
    world.clock.advance(days=30)

    assert error_of(app.refresh(tokens)) == INVALID_GRANT


def test_simultaneous_refreshes_and_a_retry_within_thirty_seconds_get_siblings(world, app):
    tokens = app.connect()
    siblings = [answer.json() for answer in at_once([lambda: app.refresh(tokens)] * 10)]
    world.restart()
    world.clock.advance(seconds=30)
    siblings.append(app.refresh(tokens).json())

    assert len({sibling["refresh_token"] for sibling in siblings}) == 11
    assert all(app.works(app.refresh(sibling).json()) for sibling in siblings)


@pytest.mark.parametrize("reuse", ["late", "after its successor", "by another client"])
def test_any_other_reuse_of_a_rotated_token_revokes_the_family(world, app, reuse):
    bystander, first = app.connect(), app.connect()
    latest = app.refresh(first).json()
    if reuse == "late":
        world.clock.advance(seconds=31)
    if reuse == "after its successor":
        latest = app.refresh(latest).json()
    presenter = App(world) if reuse == "by another client" else app

    assert error_of(presenter.refresh(first)) == INVALID_GRANT

    assert (app.works(first), app.works(latest), app.works(bystander)) == (False, False, True)
    assert error_of(app.refresh(latest)) == INVALID_GRANT


def test_retries_do_not_stretch_the_grace_and_its_length_is_a_setting(make_world):
    app = App(world := make_world(refresh_grace_seconds=300))
    tokens = app.connect()
    statuses = []
    for _ in range(3):
        statuses.append(app.refresh(tokens).status_code)
        world.clock.advance(seconds=200)

    assert statuses == [200, 200, 400]


def test_a_token_is_good_only_for_its_own_use_and_client(world, app):
    tokens = app.connect()

    assert not app.works({"access_token": tokens["refresh_token"]})
    assert error_of(app.refresh({"refresh_token": tokens["access_token"]})) == INVALID_GRANT
    assert error_of(App(world).refresh(tokens)) == INVALID_GRANT
    assert app.refresh(tokens).status_code == 200


def test_revoking_an_access_token_ends_it_and_a_refresh_token_ends_the_connection(app):
    first = app.connect()
    assert app.works(first)

    assert app.post("/oauth/revoke", token=first["access_token"]).status_code == 200
    assert not app.works(first)
    second = app.refresh(first).json()
    assert app.works(second)
    app.post("/oauth/revoke", token=second["refresh_token"], token_type_hint="access_token")

    assert not app.works(second)
    assert error_of(app.refresh(second)) == INVALID_GRANT


def test_revoking_an_unknown_token_succeeds_and_writes_nothing(world, app):
    length = world.log_length()

    assert app.post("/oauth/revoke", token="unknown").status_code == 200
    assert error_of(app.post("/oauth/revoke", other="x")) == (400, "invalid_request")
    assert world.log_length() == length


def test_issuance_rotation_and_revocation_are_events_and_no_secret_is_stored(world, app, caplog):
    code = app.code()
    first = app.redeem(code).json()
    preview = app.assistant(first).preview("create_account", name="Alder")
    second = app.refresh(first).json()
    app.post("/oauth/revoke", token=second["refresh_token"])

    trail = world.command("activity", "--format", "jsonl")

    entries = [json.loads(line) for line in trail.splitlines()]
    assert {e["type"] for e in entries if e["app"] == "Notebook (loopback)"} >= {
        "consent.given",
        "connection.opened",
        "access_token.issued",
        "refresh_token.issued",
        "refresh_token.rotated",
        "connection.ended",
    }
    kept = world.stored_bytes() + (trail + caplog.text).encode()
    tokens = [pair[name] for pair in (first, second) for name in ("access_token", "refresh_token")]
    for secret in (
        code,
        app.verifier,
        preview["token"],
        PASSWORD,
        *app.browser.http.cookies.values(),
        *tokens,
    ):
        assert secret.encode() not in kept


def test_revoking_a_connections_only_token_ends_the_connection(world, assistant):
    app = App(world)
    refreshable = app.connect()

    for token in (assistant.token, refreshable["access_token"]):
        app.post("/oauth/revoke", token=token)

    listed = app.browser.open("/settings/apps").text
    assert ("Test app" in listed, "Notebook" in listed) == (False, True)


def test_a_spent_code_or_token_revokes_even_under_a_client_id_that_is_not_registered(app):
    code = app.code()
    redeemed, rotated = app.redeem(code).json(), app.connect()
    latest = app.refresh(rotated).json()

    assert error_of(app.refresh(latest, client_id="nobody")) == (401, "invalid_client")
    assert error_of(app.redeem(code, client_id="nobody")) == INVALID_GRANT
    assert error_of(app.refresh(rotated, client_id="nobody")) == INVALID_GRANT

    assert (app.works(redeemed), app.works(latest)) == (False, False)
