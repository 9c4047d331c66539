"""An email goes out once, whatever happens to the nodes and the read models."""

import asyncio
from dataclasses import replace

import pytest

from countermand.adapters.bootstrap import open_system
from countermand.application.mail import sending
from tests.support.smtp import drain, unsent


@pytest.fixture
def world(monkeypatch, mailbox, make_world):
    """Its server sends only when told to, or it could empty the outbox before a test's senders."""
    monkeypatch.setattr(sending, "POLL_SECONDS", 3600)
    return make_world(smtp=mailbox.settings)


def assign(assistant, title="Call Acme"):
    return assistant.call("create_action", title=title, owner="Dana")


def test_two_nodes_a_rebuild_and_a_restart_send_each_email_once(world, mailbox):
    world.new_member("Dana")
    assistant = world.connect(connector="gps")
    titles = [f"Action {number}" for number in range(4)]
    for title in titles * 2:  # The second round is replayed.
        assign(assistant, title)

    async def race(*senders):
        await asyncio.gather(*(sender.send_due() for sender in senders))

    with open_system(world.system.settings, clock=world.clock) as other:
        second = replace(world.server.sender, engine=other.engine)
        assert len(unsent(world)) == 4
        world.run(race(world.server.sender, second))
    assert sorted(m.text.split("“")[1][:8] for m in mailbox.take(world)) == titles

    world.command("projections", "rebuild")
    world.restart()
    world.clock.advance(hours=1)
    assert mailbox.take(world) == []
    assert unsent(world) == []


def test_an_attempt_that_a_node_died_in_is_left_to_the_operator(world, mailbox, monkeypatch):
    world.new_member("Dana")
    assign(world.connect(connector="gps"))

    def die(*_):
        raise SystemError

    with monkeypatch.context() as patch:
        patch.setattr(sending, "_settle", die)
        with pytest.raises(SystemError):
            world.run(world.server.sender.send_due())
    (email,) = unsent(world)
    assert "is being sent" in world.command("email", "retry", email.id, exit_code=1)

    world.clock.advance(minutes=5)
    drain(world)
    assert len(mailbox.messages) == 1
    assert "may have been delivered" in unsent(world)[0].problem

    world.command("email", "discard", email.id)
    assert unsent(world) == []
