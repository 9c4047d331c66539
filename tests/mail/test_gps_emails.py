"""The GPS writes that email people."""

import pytest

FINAL = "An email cannot be undone."


@pytest.fixture
def gps(world):
    world.new_member("Dana")
    world.new_member("Kim")
    return world.connect(connector="gps")


def news(world, mailbox):
    return sorted(
        (message["To"].partition("@")[0], message["Subject"].partition(": ")[2])
        for message in mailbox.take(world)
    )


def test_a_new_owner_is_told_and_the_answer_says_so(world, mailbox, gps):
    title = "=?utf-8?q?=0ABcc:_x@example.com?= <b>"
    made = gps.call("create_action", title=title, owner="Dana", due_date="2031-05-01")

    (message,) = mailbox.take(world)
    assert made["summary"] == f"Creates 1 action. Emails 1 owner. {FINAL}"
    assert (message.recipients, message.get_content_type()) == (["dana@example.com"], "text/plain")
    assert message["Subject"] == "Countermand GPS: An action was assigned to you"
    assert f"“{title}”\nDue date: 2031-05-01\n{made['url']}" in message.text
    assert "Avery Admin made this change in “Main”, through Test app." in message.text

    for quiet in ({"title": "Call"}, {"owner": "Dana"}, {"owner": "me"}):
        assert "mail" not in gps.call("update_action", action=made["id"], **quiet)["summary"]
    moved = gps.call("update_action", action=made["id"], owner="Kim")
    assert news(world, mailbox) == [("kim", "An action was assigned to you")]

    assert "stay sent" in gps.undo(moved)["card"]["summary"]
    assert gps.fetch(made["id"])["owner"]["name"] == "Avery Admin"
    assert mailbox.take(world) == []

    tools = gps.tools().values()
    emailing = [tool for tool in tools if "May email" in tool["description"]]
    assert {tool["name"] for tool in emailing} == {
        *("create_action", "update_action", "create_actions_batch"),
        *("create_meeting", "update_meeting"),
    }
    assert all(tool["annotations"]["openWorldHint"] for tool in emailing)


def test_a_batch_sends_each_person_one_email_once_it_is_applied(world, mailbox, gps):
    owners = ["Dana", "Dana", "Kim", "me"]
    items = [{"title": f"Step {index}", "owner": owner} for index, owner in enumerate(owners)]
    previews = [gps.call("preview_actions_batch", items=items) for _ in range(2)]
    assert previews[0]["summary"] == f"Creates 4 actions. Emails 2 owners. {FINAL}"
    assert mailbox.take(world) == []

    made = gps.call("create_actions_batch", preview_token=previews[0]["preview_token"], skip=[2])

    assert f"Emails 1 owner. {FINAL}" in made["summary"]
    assert news(world, mailbox) == [("dana", "An action was assigned to you, and 1 more")]

    del world.settings["smtp"]
    world.restart()
    gps.refused("conflict", "create_actions_batch", preview_token=previews[1]["preview_token"])


def test_attendees_hear_of_what_concerns_them_if_they_may_see_it(world, mailbox, gps):
    world.new_member("Lee", sees="own")
    made = gps.call("create_meeting", title="Kick-off", date="2031-05-01", attendees=["me", "Dana"])
    assert news(world, mailbox) == [("dana", "You are invited to a meeting")]

    def update(**fields):
        return gps.call("update_meeting", meeting=made["id"], **fields)["summary"]

    assert "Emails 2 attendees." in update(attendees=["Dana", "Kim", "Lee"], time="09:30")
    assert news(world, mailbox) == [
        ("dana", "A meeting was moved"),
        ("kim", "You are invited to a meeting"),
    ]
    assert update(notes="Bring figures.") == "Edits 1 meeting."
    update(status="cancelled")
    assert news(world, mailbox) == [(who, "A meeting was cancelled") for who in ("dana", "kim")]
