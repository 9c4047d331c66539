"""What `countermand change` and `countermand undo` print."""

import json
import re


def test_a_card_shows_lists_by_name_and_the_items_that_a_batch_leaves_out(world):
    def batch(*items, **how):
        given = f"items={json.dumps(items)}"
        return world.command("change", "create_actions_batch", given, "--yes", **how)

    world.new_member("Blake Buyer")
    meeting = "title=Review", "date=2027-02-01", 'attendees=["Avery Admin", "Blake Buyer"]'
    good, bad = {"title": "Call"}, {"title": "Write", "objective": "Unknown"}

    shown = world.command("change", "create_meeting", *meeting, "--yes")

    assert "attendees: Avery Admin; Blake Buyer\n" in shown
    assert "Item 1 is left out: There is no such objective.\nCreates 1 action." in batch(good, bad)
    assert "Changes nothing, with 1 item left out." in batch(bad, exit_code=1)


def test_mistakes_are_refused_with_what_would_help(world):
    twice = world.command("change", "create_account", "name=A", "name=B", exit_code=2)
    assert "'name' is given twice" in twice
    assert "form FIELD=VALUE" in world.command("change", "create_account", "name=", exit_code=2)
    rows = "kind=deal", "csv=name,amount\nA,x\nB,y"
    assert "\n  Line 3, column" in world.command("change", "import_records", *rows, exit_code=1)
    assert "`countermand activity`" in world.command("undo", world.workspace.id, exit_code=1)


def test_an_imported_owner_who_has_joined_stays_and_no_impossible_undo_is_advised(world):
    person = "kind=person", "csv=name,email\nBo Beech,bo@example.com"
    imported = world.command("change", "import_records", *person, "--yes")
    world.new_member("Bo Beech")

    refusal = world.command("undo", re.search("Applied as (.*)", imported)[1], exit_code=1)

    assert '"Bo Beech" was changed' in refusal
    assert refusal.endswith("\nPreview a new change.\n")
