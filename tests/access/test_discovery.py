import pytest

from tests.support.assistant import http_client


@pytest.fixture
def http():
    with http_client() as client:
        yield client


def test_a_client_finds_everything_from_the_connector_url(world, http):
    for name, site in world.server.sites.items():
        scopes = [f"{name}:read", f"{name}:write", "offline_access"]
        refused = http.post(site.mcp_url, json={})
        metadata_url = f"{site.origin}/.well-known/oauth-protected-resource/mcp"
        assert (refused.status_code, refused.headers["www-authenticate"]) == (
            401,
            f'Bearer resource_metadata="{metadata_url}", scope="{" ".join(scopes)}"',
        )
        resource = {
            "resource": f"{site.origin}/mcp",
            "authorization_servers": [site.origin],
            "scopes_supported": scopes,
            "bearer_methods_supported": ["header"],
            "resource_name": f"Countermand {site.connector.title}",
        }
        server = {
            "issuer": site.origin,
            "authorization_endpoint": f"{site.origin}/oauth/authorize",
            "token_endpoint": f"{site.origin}/oauth/token",
            "registration_endpoint": f"{site.origin}/oauth/register",
            "revocation_endpoint": f"{site.origin}/oauth/revoke",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "code_challenge_methods_supported": ["S256"],
            "scopes_supported": scopes,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
        for path, document in {
            "protected-resource": resource,
            "authorization-server": server,
        }.items():
            for suffix in ("", "/mcp"):
                found = http.get(f"{site.origin}/.well-known/oauth-{path}{suffix}")
                assert (found.json(), found.headers["cache-control"]) == (
                    document,
                    "public, max-age=300",
                )


def test_other_discovery_paths_answer_a_json_404(world, http):
    response = http.get(f"{world.site().origin}/.well-known/openid-configuration")

    assert (response.status_code, response.json()["error"]) == (404, "not_found")


def test_a_token_that_is_not_accepted_gets_the_challenge_with_an_error(world):
    response = world.assistant("signal_at_nonsense").request("tools/list")

    assert (response.status_code, response.json()["error"]) == (401, "invalid_token")
    assert response.headers["www-authenticate"].endswith('offline_access", error="invalid_token"')


def test_a_token_counts_only_in_the_header(world, assistant, http):
    url = f"{assistant.url}?access_token={assistant.token}"

    assert (
        http.post(url, json={}, headers={"Cookie": f"token={assistant.token}"}).status_code == 401
    )


def test_the_public_address_and_the_brand_are_settings(make_world, http):
    world = make_world(url={"signal": "https://CRM.example:443/mcp"}, brand="Acme")
    local = f"http://127.0.0.1:{world.server.ports['signal']}"

    found = http.get(
        f"{local}/.well-known/oauth-protected-resource", headers={"Host": "crm.example"}
    )
    cookie = http.get(f"{local}/sign-in").headers["set-cookie"]

    assert (found.json()["resource"], found.json()["resource_name"]) == (
        "https://crm.example/mcp",
        "Acme Signal",
    )
    assert cookie.startswith("__Host-")
    assert "Secure" in cookie


@pytest.mark.parametrize("path", ["/mcp", "/oauth/token", "/oauth/register", "/oauth/revoke"])
def test_a_browsers_preflight_is_answered_before_authentication(world, http, path):
    headers = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}

    response = http.options(world.site().origin + path, headers=headers)

    assert (response.status_code, response.headers["access-control-allow-origin"]) == (
        204,
        "https://app.example",
    )
    assert {"Authorization", "Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version"} <= set(
        response.headers["access-control-allow-headers"].split(", ")
    )
    assert "access-control-allow-credentials" not in response.headers


def test_a_browser_can_read_the_challenge_but_not_the_pages(world, http):
    origin = {"Origin": "http://localhost:6274"}

    challenge = http.post(world.site().mcp_url, headers=origin)
    page = http.get(f"{world.site().origin}/sign-in", headers=origin)

    assert (challenge.status_code, challenge.headers["access-control-allow-origin"]) == (
        401,
        origin["Origin"],
    )
    assert "WWW-Authenticate" in challenge.headers["access-control-expose-headers"]
    assert "access-control-allow-origin" not in page.headers


@pytest.mark.parametrize("path", ["//mcp", "/oauth//revoke"])
def test_extra_slashes_do_not_get_round_the_origin_check(world, http, path):
    response = http.post(world.site().origin + path, headers={"Origin": "null"})

    assert (response.status_code, response.json()["error"]) == (403, "origin_not_allowed")


def test_a_wrong_method_is_told_the_right_one(world, http):
    response = http.get(f"{world.site().origin}/oauth/token")

    assert (response.status_code, "POST" in response.headers.get("allow", "")) == (405, True)


def test_no_oauth_answer_may_be_stored_whatever_the_method(world, http):
    paths = ("authorize", "consent", "error", "register", "revoke", "token", "unknown")

    assert {
        http.request(method, f"{world.site().origin}/oauth/{path}").headers.get("cache-control")
        for path in paths
        for method in ("GET", "HEAD", "POST", "OPTIONS")
    } == {"no-store"}
