"""The admin page: its lists and its controls."""

from countermand.adapters.pages import admin
from tests.pages.helpers import follow, link
from tests.support.assistant import at_once
from tests.support.oauth import CLAUDE_CALLBACK, HOSTED_CALLBACK, App, signed_in


def listed(browser, section):
    return [one.text for one in browser.page.select(f"[aria-labelledby={section}] tbody th bdi")]


def test_lists_are_paged_and_searched_and_an_action_keeps_the_place(world, monkeypatch):
    monkeypatch.setattr(admin, "PAGE_SIZE", 2)
    for name in ("Blake", "Casey", "Dana", "Emery"):
        world.connect(world.new_member(name))
    browser = follow(signed_in(world), "Admin")
    assert link(signed_in(world, "blake@example.com"), "Admin") is None
    assert (listed(browser, "members"), link(browser, "Previous")) == (
        ["Avery Admin", "Blake"],
        None,
    )
    assert "Seats in use: 5" in browser.text
    assert "Connections 1 to 2 of 4" in browser.text

    follow(follow(browser, "Next"), "Next")
    assert listed(browser, "members") == ["Emery"]
    assert listed(browser.submit("Remove", within="Emery"), "members") == ["Casey", "Dana"]

    browser.open("/settings/admin?q=DANA@&members=%C2%B2")
    assert (listed(browser, "members"), listed(browser, "connections")) == (["Dana"], ["Test app"])


class TestAdminControls:
    def test_they_are_for_admins_of_that_workspace(self, world, admin_page):
        other = world.new_workspace("Other")
        strangers = world.connect(world.new_member(workspace=other))
        world.new_member("Blake")
        world.connect()

        assert signed_in(world, "blake@example.com", "/settings/admin").status == 403
        admin_page.open("/settings/admin")
        assert admin_page.submit("Disconnect", connection=strangers.connection).status == 404
        assert admin_page.open(f"/settings/admin?workspace={other.id}").status == 403

    def test_the_switch_and_the_lock(self, assistant, admin_page):
        admin_page.submit("Save", within="What they may do", assistants="read")
        assistant.refused("workspace_read_only", "list_change_actions")
        admin_page.submit("Lock the workspace")
        assistant.refused("workspace_locked", "list_deals")

        admin_page.submit("Unlock the workspace")

        assert assistant.call("list_deals")["total_matching"] == 0

    def test_allowed_apps_are_told_apart_by_where_their_codes_go(self, world, admin_page):
        apps = [
            App(world, uri, client_name="Claude")
            for uri in (CLAUDE_CALLBACK, HOSTED_CALLBACK, "http://localhost/")
        ]
        assistants = [app.assistant(app.connect()) for app in apps]

        def codes():
            return [assistant.attempt("list_deals").get("code") for assistant in assistants]

        admin_page.submit("Save", within="Allowed apps", apps="listed", app="claude")
        assert codes() == [None, "client_not_allowed", "client_not_allowed"]
        admin_page.submit("Save", within="Allowed apps", other_apps="App.example")
        assert codes() == [None, None, "client_not_allowed"]
        admin_page.submit("Save", within="Allowed apps", apps="any")
        assert codes() == [None, None, None]

    def test_a_list_of_apps_that_would_not_do_what_it_seems_to_is_refused(
        self, assistant, admin_page
    ):
        for fields, problem in [
            ({"apps": "any", "app": "claude"}, "Only these"),
            ({"apps": "any", "other_apps": "vscode.dev"}, "Only these"),
            ({"apps": "listed", "other_apps": "https://vscode.dev/"}, "a host such as"),
            ({"apps": "listed", "other_apps": "cursor"}, "a host such as"),
        ]:
            admin_page.submit("Save", within="Allowed apps", **fields)
            assert problem in admin_page.page.select_one("[role=alert], [role=status]").text

        assert assistant.call("list_deals")["total_matching"] == 0

    def test_changing_disconnecting_and_removing_a_member(self, world):
        blake = world.new_member("Blake")
        first, second = world.connect(blake), world.connect(blake)
        page = signed_in(world, page="/settings/admin")

        page.submit("Save", within="blake@example.com", role="viewer")
        first.refused("permission_denied", "list_change_actions")
        page.submit("Disconnect", connection=first.connection)
        assert (first.is_connected(), second.is_connected()) == (False, True)
        page.submit("Remove", within="blake@example.com")

        assert not second.is_connected()

    def test_an_admin_who_steps_down_is_told_that_it_worked(self, world, admin_page):
        world.new_member("Blake", role="admin")

        admin_page.submit("Save", within="avery@example.com", role="member")

        assert (admin_page.status, "no longer an admin" in admin_page.text) == (200, True)

    def test_a_mistake_names_only_what_the_form_shows(self, admin_page):
        admin_page.submit("Make a link", email="casey@example")

        assert admin_page.page.select_one("[role=alert]").text.strip() == (
            "Email: should be an email address."
        )

    def test_two_admins_cannot_demote_each_other_into_none(self, world):
        world.new_member("Blake", role="admin")
        emails = ["avery@example.com", "blake@example.com"]
        pages = [signed_in(world, email, "/settings/admin") for email in emails]

        at_once(
            [
                lambda p=p, e=e: p.submit("Save", within=e, role="member")
                for p, e in zip(pages, emails, strict=True)
            ]
        )

        assert world.command("member", "list").count(" admin ") == 1
        assert any("without an admin" in page.text for page in pages)
