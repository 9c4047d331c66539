"""The limits on OAuth's endpoints and on signing in."""

import pytest

from tests.support.oauth import CLAUDE_CALLBACK, HOSTED_CALLBACK, App, Browser, register


@pytest.fixture
def world(make_world):
    return make_world(limit_scale=1)


class TestOAuthEndpoints:
    def statuses(self, count, request):
        return [request().status_code for _ in range(count)]

    def test_the_token_endpoint_is_limited_per_client_and_per_address(self, world):
        for app in (App(world) for _ in range(5)):
            assert self.statuses(61, lambda app=app: app.redeem("unknown")) == [400] * 60 + [429]

        refused = App(world).redeem("unknown")

        assert (refused.status_code, refused.headers["retry-after"]) == (429, "60")

    def test_revocation_is_limited_per_address(self, world):
        app = App(world)

        assert self.statuses(301, lambda: app.post("/oauth/revoke", token="x")) == [200] * 300 + [
            429
        ]

    def test_a_limited_authorization_is_redirected_to_an_error_page(self, world):
        app = App(world)

        pages = [app.authorize().response.url.path for _ in range(61)]

        assert pages == ["/sign-in"] * 60 + ["/oauth/error"]
        assert "Wait 60 seconds" in app.browser.text

    def test_registration_is_limited_per_address_and_in_total_but_brands_apart(self, make_world):
        world = make_world(limit_scale=1, trusted_proxies="127.0.0.1")

        def from_address(address, uri=HOSTED_CALLBACK):
            return register(world, headers={"X-Forwarded-For": address}, redirect_uris=[uri])

        for host in range(20):
            assert self.statuses(11, lambda h=host: from_address(f"192.0.2.{h}")) == [201] * 10 + [
                429
            ]
        assert from_address("192.0.2.99").headers["retry-after"] == "86400"
        branded = [
            from_address(f"192.0.2.{n % 200}", CLAUDE_CALLBACK).status_code for n in range(601)
        ]
        assert branded == [201] * 600 + [429]
        assert from_address("198.51.100.1", CLAUDE_CALLBACK).status_code == 201

    def test_a_forwarded_address_counts_only_from_a_named_proxy(self, make_world):
        world = make_world(limit_scale=1, oauth={"register_per_address": 2})

        answers = [
            register(
                world,
                headers={"X-Forwarded-For": f"192.0.2.{host}"},
                redirect_uris=[HOSTED_CALLBACK],
            )
            for host in range(3)
        ]

        assert [answer.status_code for answer in answers] == [201, 201, 429]

    def test_an_ipv6_host_is_counted_by_its_64_and_a_mapped_one_as_ipv4(self, make_world):
        world = make_world(
            limit_scale=1, trusted_proxies="127.0.0.1", oauth={"register_per_address": 1}
        )
        addresses = [
            "2001:db8::1",
            "2001:db8::2",
            "2001:db8:0:1::1",
            "192.0.2.1",
            "::ffff:c000:201",
        ]

        answers = [
            register(world, headers={"X-Forwarded-For": address}, redirect_uris=[HOSTED_CALLBACK])
            for address in addresses
        ]

        assert [answer.status_code for answer in answers] == [201, 429, 201, 201, 429]


@pytest.mark.parametrize(
    ("address", "email"), [("192.0.2.{}", "avery@example.com"), ("192.0.2.1", "{}@example.com")]
)
def test_fifty_sign_ins_may_fail_for_one_account_or_from_one_address(make_world, address, email):
    browser = Browser(make_world(limit_scale=1, trusted_proxies="127.0.0.1").site().origin).open(
        "/"
    )

    def fail(number):
        browser.http.headers["X-Forwarded-For"] = address.format(number)
        return browser.sign_in(email.format(number), "wrong").status

    assert [fail(number) for number in range(51)] == [400] * 50 + [429]
