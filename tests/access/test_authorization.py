import pytest

from tests.support.oauth import CLAUDE_CALLBACK, HOSTED_CALLBACK, App, query_of

BROKEN_REQUESTS = [
    ({"response_type": "token"}, "unsupported_response_type"),
    ({"response_type": None}, "invalid_request"),
    ({"code_challenge": None}, "invalid_request"),
    ({"code_challenge": "short"}, "invalid_request"),
    ({"code_challenge_method": "plain"}, "invalid_request"),
    ({"code_challenge_method": None}, "invalid_request"),
    ({"scope": ["signal:read", "signal:write"]}, "invalid_request"),
    ({"resource": "https://other.example/mcp"}, "invalid_target"),
]


def test_approval_redirects_back_with_the_code_the_state_and_the_issuer(world):
    app = App(world, f"{HOSTED_CALLBACK}?tenant=1")

    browser = app.consent_screen().submit("Approve")

    answer = query_of(browser.left_for)
    assert (browser.status, browser.left_for.partition("&")[0]) == (303, app.redirect_uri)
    assert (answer["state"], answer["iss"]) == ("a state & more", world.site().origin)
    assert app.redeem(answer["code"]).json()["scope"] == "signal:read offline_access"


def test_until_the_client_and_its_uri_pass_an_error_is_sent_nowhere(world):
    app = App(world, CLAUDE_CALLBACK)
    for overrides in [
        {"client_id": None},
        {"client_id": "signalc_unknown"},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": f"{CLAUDE_CALLBACK}/"},
        {"redirect_uri": CLAUDE_CALLBACK.replace("auth_", "AUTH_")},
        {"redirect_uri": CLAUDE_CALLBACK.replace("_", "%5F")},
        {"redirect_uri": CLAUDE_CALLBACK.replace(".ai", ".ai:8443")},
    ]:
        browser = app.authorize(**overrides)

        links = browser.page.select("main a")
        assert (browser.status, browser.left_for, links) == (400, None, []), overrides


@pytest.mark.parametrize("uri", ["http://localhost:1/callback", CLAUDE_CALLBACK])
def test_errors_go_straight_back_to_a_loopback_client_or_a_verified_brand(world, uri):
    app = App(world, uri)
    for overrides, error in BROKEN_REQUESTS:
        answer = query_of(app.authorize(**overrides).left_for)
        assert (answer["error"], answer["state"], answer["iss"]) == (
            error,
            "a state & more",
            app.site.origin,
        )

    assert query_of(app.consent_screen().submit("Deny").left_for)["error"] == "access_denied"


@pytest.mark.parametrize("uri", [HOSTED_CALLBACK, "com.example.app:/callback"])
def test_any_other_client_gets_its_errors_only_through_a_link(world, uri):
    app = App(world, uri)
    for overrides, error in [*BROKEN_REQUESTS, (None, "access_denied")]:
        browser = app.authorize(**overrides) if overrides else app.consent_screen().submit("Deny")

        link = browser.page.select_one("main a")["href"]
        assert (browser.left_for, link.startswith(uri)) == (None, True)
        assert (query_of(link)["error"], query_of(link)["iss"]) == (error, app.site.origin)


def test_state_is_optional_but_must_be_printable_ascii(world):
    app = App(world)

    assert "state" not in query_of(app.consent_screen(state=None).submit("Approve").left_for)
    for state in ("caf\u00e9", "a\r\nSet-Cookie: b"):
        answer = query_of(app.authorize(state=state).left_for)
        assert (answer["error"], "state" in answer) == ("invalid_request", False)


def test_a_loopback_port_is_free_at_sign_in_and_then_bound_to_the_code(world):
    app = App(world, "http://localhost/callback")
    used = "http://localhost:58135/callback"
    code = app.code(redirect_uri=used)

    assert app.redeem(code).status_code == 400
    assert app.redeem(code, redirect_uri=used).status_code == 200
    for other in ("http://localhost:58135/other", "http://127.0.0.1:58135/callback"):
        assert app.authorize(redirect_uri=other).status == 400


def test_the_resource_is_compared_once_normalised_and_may_be_left_out(world):
    app, url = App(world), world.site().mcp_url
    for resource in (None, f"{url}/", f"{url}?from=config", url.replace("http", "HTTP")):
        assert app.redeem(app.code(resource=resource), resource=resource).status_code == 200


@pytest.mark.parametrize(
    ("asked", "granted"),
    [
        (None, "signal:read signal:write offline_access"),
        ("", "signal:read signal:write offline_access"),
        ("openid email profile", "signal:read signal:write offline_access"),
        ("signal:write openid", "signal:read signal:write"),
        ("signal:read offline_access", "signal:read offline_access"),
        ("signal:read", "signal:read"),
    ],
)
def test_unknown_scopes_are_dropped_and_the_granted_ones_reported(world, asked, granted):
    app = App(world, scope="signal:read")

    tokens = app.connect({"access": "write"}, scope=asked)

    assert (tokens["scope"], "refresh_token" in tokens) == (granted, "offline_access" in granted)
    assert ("apply_change" in app.assistant(tokens).tools()) == ("write" in granted)


def test_the_person_chooses_the_workspace_the_access_and_the_areas(world):
    other = world.new_workspace("Other")
    world.new_member("Avery", workspace=other)
    app = App(world)

    assistant = app.assistant(
        app.connect({"workspace": other.id, "access": "read", "area": "accounts"})
    )

    assert [
        w["id"] for w in assistant.call("list_workspaces")["workspaces"] if w["is_default"]
    ] == [other.id]
    assistant.refused("toolset_not_granted", "list_deals")
    assistant.refused("insufficient_scope", "list_change_actions")


def test_no_area_or_a_strangers_workspace_is_refused_on_the_screen(world):
    screen = App(world).consent_screen()

    assert "choose at least one" in screen.submit("Approve", area=[]).text
    assert (
        "not a member" in screen.submit("Approve", workspace=world.new_workspace("Other").id).text
    )
    assert screen.left_for is None


def test_a_person_has_ten_minutes_to_sign_in_and_approve(world):
    in_time, late = App(world).authorize(), App(world).authorize()
    world.clock.advance(minutes=9, seconds=58)
    assert in_time.sign_in().submit("Approve").left_for
    late.sign_in()
    world.clock.advance(seconds=2)

    assert "more than 10 minutes old" in late.submit("Approve").text
    assert late.left_for is None
    old, fresh = (
        query_of(str(b.response.url))["started"] for b in (late, App(world).consent_screen())
    )
    address = str(late.response.url)
    for started in (f"{fresh.partition('.')[0]}.{old.partition('.')[2]}", fresh, "", "é"):
        assert "incomplete or altered" in late.open(address.replace(old, started)).text


@pytest.mark.parametrize(
    ("uris", "is_verified"),
    [
        ([CLAUDE_CALLBACK, "https://claude.com/api/mcp/auth_callback"], True),
        (["https://chatgpt.com/connector_platform_oauth_redirect"], True),
        ([CLAUDE_CALLBACK, HOSTED_CALLBACK], False),
        (["https://claude.ai.app.example/callback"], False),
        (["http://localhost/callback"], False),
    ],
)
def test_the_badge_follows_where_the_code_goes_never_the_name(world, uris, is_verified):
    screen = App(world, uris[0], redirect_uris=uris, client_name="Claude").consent_screen()

    assert ("Verified" in screen.text) == is_verified
    assert uris[0].split("/")[2] in screen.text


def test_an_unverified_apps_changes_are_labelled_with_where_its_code_went(world):
    app = App(world, HOSTED_CALLBACK, client_name="Claude\u202e")
    assistant = app.assistant(app.connect())
    assistant.create("account", name="Alder")

    (change,) = assistant.call("list_changes")["changes"]

    assert change["app"] == {"untrusted": "Claude (app.example)"}


def test_the_consent_page_does_not_limit_where_its_form_may_lead(world):
    policy = App(world).consent_screen().response.headers["content-security-policy"]

    assert "form-action" not in policy
    assert "frame-ancestors 'none'" in policy


def test_a_refused_consent_form_keeps_what_was_chosen(world):
    other = world.new_workspace("Other")
    world.new_member("Avery", workspace=other)
    app = App(world)
    screen = app.consent_screen().submit("Approve", workspace="gone", area="accounts")
    assert [box["value"] for box in screen.page.select("[name=area][checked]")] == ["accounts"]
    screen.submit("Approve", workspace=other.id, access="write", area=[])

    tokens = app.redeem(query_of(screen.submit("Approve").left_for)["code"]).json()

    listed = app.assistant(tokens).call("list_workspaces")["workspaces"]
    assert [(w["id"], w["can_change"]) for w in listed if w["is_default"]] == [(other.id, True)]
