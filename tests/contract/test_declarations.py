"""The parts of a contract that are declared, and not derived, are held to what really happens."""

import pytest

from countermand import kit
from countermand.adapters.contract.describing import items_of
from countermand.testing import Sandbox
from tests.support.examples import CONNECTORS
from tests.support.seeding import one_of_each_kind

TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array"}


def type_of(value):
    if isinstance(value, dict):
        return "fenced text" if "untrusted" in value else "object"
    return "null" if value is None else TYPES[type(value)]


@pytest.mark.parametrize("name", CONNECTORS)
def test_each_kind_of_record_is_answered_as_its_contract_says(world, name):
    items, assistant = items_of(CONNECTORS[name]), world.connect(connector=name)

    for kind, record in one_of_each_kind(world, name).items():
        promised = items["tool fetch"].outputs | items[f"record {kind}"].outputs
        for field, value in assistant.fetch(record).items():
            assert type_of(value) in promised[field]["type"].replace("integer", "number"), field


def test_every_action_says_what_it_touches():
    actions = [action for c in CONNECTORS.values() for action in c.actions if action.listed]

    assert [action.name for action in actions if not action.touches] == []


@pytest.mark.parametrize(
    ("touches", "irreversible", "undeclared"),
    [(kit.editing(), None, "create note"), (kit.creating(), "It is sent.", "cannot be undone")],
)
def test_a_plan_that_goes_beyond_them_gets_no_preview(tmp_path, touches, irreversible, undeclared):
    note = kit.Kind("note", [kit.Text("name", required=True)], plural="notes")

    def plan(inputs, records):
        step = kit.Create(records.new_id(note), {"name": "New"})
        return kit.Plan([step], irreversible=irreversible)

    write = kit.Action("write", "", kit.Inputs, plan, touches=touches)
    notes = kit.standard_connector("notes", "Notes", kinds=[note], actions=[write])

    with Sandbox(notes, tmp_path) as box, pytest.raises(ValueError, match=undeclared):
        box.change("write")
