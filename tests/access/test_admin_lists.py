"""The admin page's lists, and who is shown the way to it."""

from countermand.adapters.pages import admin
from tests.pages.helpers import follow, link
from tests.support.oauth import signed_in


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
