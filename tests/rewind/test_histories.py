"""A rewind leaves exactly what others did and the leftovers that it listed."""

from random import Random

import msgspec
import pytest

from countermand.application.changes import applying
from countermand.domain.changes.cards import Leftover
from countermand.domain.refusals import Refusal
from tests.rewind.stories import Story, by_hand, change, snapshot, undo


def test_300_changes_are_rewound_around_20_edits_by_a_person(world, assistant):
    person = by_hand(world, world.new_member("Morgan"))
    story, made, edits = Story(world, by_hand(world), Random(7)), [], {}
    for name in ("Alder", "Birch"):
        story.note(change(world, person, "create_account", name=name).change_id)
        story.note(change(world, person, "create_deal", name=name, account=name).change_id)
    since = world.clock.now.isoformat()

    def as_the_assistant(action, fields):
        token = assistant.attempt("preview_change", action=action, fields=fields).get("token")
        return token and assistant.call("apply_change", token=token)["change_id"]

    for step in range(1, 301):
        made.append(story.step(as_the_assistant))
        touched = (write.record for id_ in reversed(made) for write in story.writes[id_])
        if step % 15 == 0:
            now = story.values()
            deal = next(
                record.id
                for record in touched
                if record.kind == "deal" and record.id not in edits
                if "archived" not in now[record.id]
            )
            edits[deal] = f"{1000 + step}.00 USD"
            story.note(
                change(world, person, "update_deal", deal=deal, amount=1000 + step).change_id
            )
    before = snapshot(world, story.admin)

    preview = assistant.preview("rewind_changes", since=since)
    receipt = assistant.call("apply_change", token=preview["token"])

    report = preview["card"]["rewind"]
    leftovers = msgspec.convert(report["leftovers"], list[Leftover])
    assert "leftovers_not_shown" not in report
    assert 20 <= len(leftovers) < 100
    assert [taken["at"] for taken in report["changes"]] == sorted(
        (taken["at"] for taken in report["changes"]), reverse=True
    )
    assert (after := story.values()) == story.expected(made, leftovers)
    assert {deal: after[deal]["amount"] for deal in edits} == edits
    assert len(edits) == 20

    assistant.undo(receipt)
    assert snapshot(world, story.admin) == before
    world.command("projections", "verify")


@pytest.mark.parametrize("connector", ["signal", "gps"])
def test_any_history_is_rewound_exactly_and_reinstated_exactly(world, database_url, connector):
    met = set()
    for seed in range(100, 103) if database_url else range(8):
        workspace = world.new_workspace(f"Seed {seed}")
        admin = world.new_member(workspace=workspace, role="admin")
        person, bot = (by_hand(world, admin, connector, workspace, app) for app in ("Hand", "Bot"))
        met |= check_history(world, person, bot, Random(seed))

    assert met == {"whole", "in part", "left"}


def check_history(world, person, bot, random):
    story = Story(world, person, random)

    def act(steps, share_of_bot):
        """The bot's changes among them."""
        made = []
        for _ in range(steps):
            call = bot if random.random() < share_of_bot else person
            change_id = story.step(lambda a, f, c=call: change(world, c, a, **f).change_id)
            made += [change_id] * (call is bot)
            # Undoing an old creation could leave a later edit with nothing to go back to.
            edits = [
                c for c, made in story.writes.items() if all(w.record.version > 1 for w in made)
            ]
            if random.random() < 0.15 and can_undo(target := random.choice([*edits, change_id])):
                del story.writes[target]
        return made

    def can_undo(change_id):
        try:
            return undo(world, person, change_id)
        except Refusal:
            return None

    act(5, 0.5)
    asked = {"app": "Bot", "since": world.clock.now}
    rewound = act(18, 0.75)
    asked["until"] = world.clock.now
    act(2, 0.5)
    before = snapshot(world, person)

    preview, report = world.run(applying.preview_rewind(person, asked))
    receipt = world.run(applying.apply(person, preview.token))

    assert story.values() == story.expected(rewound, report.leftovers)
    # Nothing was left that could have gone.
    _, again = world.run(applying.preview_rewind(person, asked))
    assert again.changes == []
    assert not any(can_undo(id_) for id_ in {left.change_id for left in report.leftovers})

    if report.changes:
        undo(world, person, receipt.change_id)
    assert snapshot(world, person) == before
    # Any mix of rewinds and plain undos, newest first, leads back to the start.
    for change_id in reversed(story.writes):
        if change_id not in rewound or random.random() < 0.5:
            undo(world, person, change_id)
        else:
            at = world.run(person.read(lambda lens, c=change_id: lens.view.log.at({c: 2})))[0].at
            change(world, person, "rewind_changes", app="Bot", since=at)
    assert snapshot(world, person) == story.start
    return {"in part" if taken.in_part else "whole" for taken in report.changes} | {
        "left" for _ in report.leftovers
    }
