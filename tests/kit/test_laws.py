import itertools

import pytest

from countermand import kit
from countermand.testing import Sandbox
from tests.support.examples import CONNECTORS, GROUNDWORK, SEEDS, example

NOTE = kit.Kind("note", [kit.Text("name", required=True)], plural="notes")


@pytest.mark.parametrize(
    ("connector", "action"),
    [(name, a.name) for name, c in CONNECTORS.items() for a in c.actions if a.listed],
)
def test_every_action_keeps_the_laws(tmp_path, connector, action):
    with Sandbox(CONNECTORS[connector], tmp_path) as box:
        ids = {"person": next(id_ for id_ in box.records() if id_.startswith("person:"))}
        for kind, seeding, fields in SEEDS[connector]:
            box.advance(seconds=1)
            ids[kind] = box.change(seeding, **fields).records[0]
        if action in GROUNDWORK:
            box.change(GROUNDWORK[action][0], **GROUNDWORK[action][1])

        box.check_laws(action, **example(action, ids))


def notes_with(plan):
    actions = [kit.Action("write", "Writes a note.", kit.Inputs, plan)]
    return kit.standard_connector("notes", "Notes", kinds=[NOTE], actions=actions)


def note_called(name, records, **plan):
    return kit.Plan([kit.Create(records.new_id(NOTE), {"name": name})], **plan)


def test_an_impure_plan_and_an_empty_example_are_caught(tmp_path):
    serials = itertools.count()
    for plan, law in [
        (lambda _, records: note_called(f"Note {next(serials)}", records), "the same plan"),
        (lambda _, records: kit.Plan([]), "must change something"),
    ]:
        with Sandbox(notes_with(plan), tmp_path) as box, pytest.raises(AssertionError, match=law):
            box.check_laws("write")


def test_a_rewind_leaves_an_irreversible_change_and_lists_it(tmp_path):
    connector = notes_with(lambda _, records: note_called("Sent", records, irreversible="Posted."))
    with Sandbox(connector, tmp_path) as box:
        (note,) = box.change("write").records

        (leftover,) = box.change("rewind_changes").card.rewind.leftovers

        assert leftover.why["untrusted"] == "This change cannot be undone, as its card said."
        assert note in box.records()


def test_a_field_whose_key_is_not_repeatable_fails_the_rebuild(tmp_path):
    serials = itertools.count()

    class Unsteady(kit.Text):
        def key(self, stored):
            return f"{stored} {next(serials)}"

    kind = kit.Kind("note", [Unsteady("name", required=True)], plural="notes")
    connector = kit.standard_connector(
        "notes", "Notes", kinds=[kind], actions=[kit.creates(kind, "")]
    )

    with (
        Sandbox(connector, tmp_path) as box,
        pytest.raises(AssertionError, match="a rebuild is equal"),
    ):
        box.check_laws("create_note", name="One")


def test_a_change_that_cannot_be_undone_says_so_and_is_not(tmp_path):
    why = "It is sent at once."
    with Sandbox(
        notes_with(lambda _, r: note_called("Sent", r, irreversible=why)), tmp_path
    ) as box:
        receipt = box.change("write")

        assert (receipt.card.undoable, receipt.undo_until) == (False, None)
        assert receipt.card.summary.endswith(why)
        with pytest.raises(kit.Refusal, match="cannot be undone"):
            box.undo(receipt)
