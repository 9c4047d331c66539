"""What a connector declares: what is refused, and what is asked of a workspace."""

import pytest

from countermand import kit
from countermand.testing import Sandbox
from tests.support.examples import CONNECTORS


def test_a_declaration_that_cannot_work_is_refused_with_the_reason(tmp_path):
    name = kit.Text("name", required=True)
    taken = kit.Kind("deal", [name], plural="deals")
    clashing = kit.standard_connector("mine", "Mine", kinds=[taken], actions=[])
    in_an_area = kit.Kind("note", [name], plural="notes", need=kit.Need(area="notes"))
    for declare, problem in [
        (lambda: kit.Kind("note", [], plural="notes"), "needs a Title"),
        (lambda: kit.Kind("change", [name], plural="changes"), "cannot be called"),
        (lambda: kit.Kind("note", [name, kit.Text("id")], plural="notes"), "cannot be called"),
        (lambda: kit.standard_connector("My notes", "", kinds=[], actions=[]), "one word"),
        (
            lambda: kit.standard_connector("notes", "", kinds=[in_an_area], actions=[]),
            "not among its areas",
        ),
        (lambda: Sandbox(clashing, tmp_path, beside=[CONNECTORS["signal"]]), "is taken"),
    ]:
        with pytest.raises(ValueError, match=problem):
            declare()


def test_a_plan_or_a_module_that_an_action_needs_is_asked_of_the_workspace(make_world):
    extra = kit.Need(module=kit.Module("notes.extra", on_by_default=False))
    note = kit.Kind("note", [kit.Text("name", required=True)], plural="notes")
    actions = [
        kit.creates(note, "", need=kit.Need(plan="drive")),
        kit.updates(note, "", need=extra),
    ]
    world = make_world(
        connectors=[kit.standard_connector("notes", "Notes", kinds=[note], actions=actions)]
    )
    assistant = world.connect(connector="notes")
    world.configure(plan="launch")

    assert assistant.offered() == {"rewind_changes"}
    assistant.refused_preview("plan_feature", "create_note")
    assistant.refused_preview("module_disabled", "update_note")
    world.configure(plan="drive", modules={"notes.extra": True})
    assert assistant.offered() == {"rewind_changes", "create_note", "update_note"}
