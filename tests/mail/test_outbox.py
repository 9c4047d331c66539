"""Retries, and what the operator sees."""

from countermand.application.mail import letters
from tests.support.oauth import signed_in
from tests.support.serving import metric
from tests.support.smtp import SMTP_PASSWORD, drain, unsent


def test_a_refused_email_backs_off_fails_visibly_and_can_be_retried(mailbox, make_world, caplog):
    world = make_world(smtp=mailbox.settings, monitor_port=0)
    mailbox.to_recipient = "450 4.2.0 <dana@example.com> is greylisted"
    admin = signed_in(world, page="/settings/admin")
    admin.submit("Send an invitation", email="dana@example.com")

    for attempts, minutes in enumerate((1, 5, 15, 60, 240, 720), start=1):
        drain(world)
        world.clock.advance(minutes=minutes, seconds=-1)
        drain(world)
        assert [(e.status, e.attempts) for e in unsent(world)] == [("waiting", attempts)]
        world.clock.advance(seconds=1)
    drain(world)

    why = "The mail server refused the address (450 4.2.0)."
    (email,) = unsent(world)
    assert email.id in world.command("email", "list", exit_code=1)
    assert f"The email failed. {why}" in signed_in(world, page="/settings/admin").text
    assert f"{email.id} failed: {why}" in caplog.messages
    monitor = f"http://127.0.0.1:{world.server.monitor_port}"
    assert metric(monitor, "emails_total", outcome="deferred") == 6
    assert not any("dana@" in r.message for r in caplog.records if "countermand" in r.name)

    mailbox.to_recipient = None
    world.command("email", "retry", email.id)
    assert [message["To"] for message in mailbox.take(world)] == ["dana@example.com"]
    assert email.id not in world.command("email", "list")
    assert "no such unsent email" in world.command("email", "retry", email.id, exit_code=1)
    assert SMTP_PASSWORD.encode() not in world.stored_bytes()


def test_what_is_old_no_longer_true_or_restored_is_not_sent(world, mailbox, tmp_path):
    world.new_member("Dana")
    assistant, admin = world.connect(connector="gps"), signed_in(world, page="/settings/admin")
    mailbox.to_data = "451 Later"
    admin.submit("Send an invitation", email="kim@example.com")
    undone = assistant.call("create_action", title="Undone", owner="Dana")
    drain(world)
    admin.submit("Withdraw")
    assistant.undo(undone)
    assistant.call("create_action", title="Rewound", owner="Dana")
    drain(world)
    rewind = assistant.call("preview_rewind")
    assistant.call("rewind_changes", preview_token=rewind["preview_token"])
    assistant.call("create_action", title="Taken over", owner="Dana")
    assistant.call("create_meeting", title="Called off", date="2099-01-01", attendees=["Dana"])
    drain(world)
    assistant.call("update_action", action="Taken over", owner="me")
    assistant.call("update_meeting", meeting="Called off", status="cancelled")
    drain(world)
    mailbox.to_data = None
    world.clock.advance(minutes=1)
    assert [m["Subject"].split(": ")[1] for m in mailbox.take(world)] == ["A meeting was cancelled"]
    assert unsent(world) == []

    mailbox.to_data = "451 Later"
    assistant.call("create_action", title="Old news", owner="Dana")
    drain(world)
    world.command("backup", tmp_path / "backup")
    mailbox.to_data = None
    world.clock.advance(days=3)
    assert mailbox.take(world) == []
    assert [email.problem for email in unsent(world)] == ["It waited for more than 2 days."]

    world.stop()
    world.clock.advance(days=-2)
    world.folder = tmp_path / "restored"
    said = world.command("restore", tmp_path / "backup")
    world.start()
    assert mailbox.take(world) == []
    assert "Held back 1 email" in said
    assert "may have been delivered" in unsent(world)[0].problem


def test_an_email_that_cannot_be_written_does_not_hold_up_the_rest(world, mailbox, monkeypatch):
    monkeypatch.setitem(letters._WRITERS, "invitation", lambda _: 1 / 0)
    world.new_member("Dana")
    signed_in(world, page="/settings/admin").submit("Send an invitation", email="kim@example.com")
    world.clock.advance(seconds=1)
    world.connect(connector="gps").call("create_action", title="Call", owner="Dana")

    assert [message["To"] for message in mailbox.take(world)] == ["dana@example.com"]
    assert "went wrong in the server (reference" in unsent(world)[0].problem


def test_the_operator_can_check_the_settings(world, mailbox, monkeypatch):
    assert "Email is off" in world.command("email", "check", "me@example.com", exit_code=1)
    for name, value in mailbox.settings.items():
        monkeypatch.setenv(f"COUNTERMAND_SMTP_{name.upper()}", str(value))

    world.command("email", "check", "me@example.com")

    assert [message.recipients for message in mailbox.messages] == [["me@example.com"]]
