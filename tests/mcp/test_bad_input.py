"""Bad values in every input of every tool and action, generated from Signal's registries.

Each starts from a call that works, so that only the bad value can be why it is refused.
"""

import random

import pytest

from countermand.application.schemas import input_schema
from countermand.application.signal.connector import SIGNAL
from tests.support.bad_input import (
    BAD_FOR_TYPE,
    HOLE,
    ODD_NUMBERS,
    ODD_TEXT,
    TOO_DEEP,
    UNREADABLE,
    answer_of,
    bad_values,
    nothing_written,
    send,
)
from tests.support.examples import GROUNDWORK, SEEDS, UNCONNECTED, example, tool_example
from tests.support.world import World

ACTIONS = [action for action in SIGNAL.actions if action.listed]


def seeded(world):
    """The id of a record of each kind."""
    world.configure(modules={"signal.property": True})
    assistant, ids = world.connect(), {"person": world.admin.person}
    for kind, action, fields in [*SEEDS["signal"], ("twin", *GROUNDWORK["merge_records"])]:
        world.clock.advance(seconds=1)
        ids[kind] = assistant.change(action, **fields)["records"][0]
    return ids


def working_arguments(assistant, ids):
    """Gives them for any tool or action. Using them leaves the seeded records as they were."""
    ids = ids | {
        "change": assistant.change("create_account", name="Spare")["change_id"],
        "apply_change": assistant.preview("create_deal", name="Cedar", amount=1)["token"],
    }
    return lambda target: (
        example(target.name, ids) if target in ACTIONS else tool_example(target, ids)
    )


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("store"))
    yield world, seeded(world)
    world.stop()


@pytest.mark.parametrize("target", [*SIGNAL.tools, *ACTIONS], ids=lambda target: target.name)
def test_a_bad_value_in_any_input_is_refused_and_writes_nothing(shared, target):
    world, ids = shared
    assistant = world.connect()
    arguments = working_arguments(assistant, ids)(target)

    with nothing_written(world):
        unknown = answer_of(send(assistant, target, arguments | {"colour": "red"}))
        assert unknown["message"].startswith("colour: not a field")
        for name, schema in input_schema(target.inputs)["properties"].items():
            for raw in bad_values(schema):
                answer = answer_of(send(assistant, target, arguments | {name: HOLE}, raw))
                assert answer.get("code") == "invalid_input", (name, raw[:60], answer)
                assert len(answer["message"]) < 1000
                # What `fields` and `edits` hold is named as the action's own input.
                assert name in ("fields", "edits", "set") or answer["message"].startswith(name)

    assert answer_of(send(assistant, target, arguments)).get("code") == UNCONNECTED.get(target.name)


def test_what_cannot_be_read_is_refused_before_any_tool_sees_it(assistant):
    for raw in [*UNREADABLE, TOO_DEEP]:
        response = send(assistant, SIGNAL.tool_named["search"], {"query": HOLE}, raw)

        code = -32600 if raw == TOO_DEEP else -32700
        assert (response.status_code, response.json()["error"]["code"]) == (400, code), raw[:60]


def odd_value(chance, schema, known):
    """Mostly of the right type, so that it gets past validation and into the engine."""
    type_ = schema["type"] if chance.random() < 0.9 else chance.choice(list(BAD_FOR_TYPE))
    if type_ == "string":
        return chance.choice(schema.get("enum") or chance.choice([ODD_TEXT, known]))
    if type_ in ("integer", "number"):
        return chance.choice(ODD_NUMBERS)
    if type_ == "boolean":
        return chance.random() < 0.5
    if properties := schema.get("properties"):
        chosen = [
            name for name in properties if name in schema["required"] or chance.random() < 0.5
        ]
        return {name: odd_value(chance, properties[name], known) for name in chosen}
    items = schema.get("items", {"type": "string"})
    values = [odd_value(chance, items, known) for _ in range(chance.randrange(3))]
    return values if type_ == "array" else {chance.choice(ODD_TEXT): value for value in values}


@pytest.mark.parametrize("seed", [1, 2])
def test_odd_calls_never_fail_and_leave_a_log_that_replays(world, assistant, seed):
    chance, good = random.Random(seed), working_arguments(assistant, seeded(world))
    known = ["Seed", "Sales", "name", "amount", "tag", "status"]
    applied = refused = 0

    for _ in range(600):
        world.clock.advance(milliseconds=1)  # Ids of one instant sort at random.
        target = chance.choice([*SIGNAL.tools, *ACTIONS])
        inputs = list(input_schema(target.inputs)["properties"].items())
        chosen = chance.sample(inputs, min(len(inputs), chance.randint(1, 2)))
        arguments = good(target) | {name: odd_value(chance, s, known) for name, s in chosen}
        length = world.log_length()
        answer = answer_of(send(assistant, target, arguments))
        if "code" in answer:
            assert answer["code"] not in ("tool_failed", "unavailable"), arguments
            assert world.log_length() == length
            refused += 1
        elif "token" in answer:
            receipt = assistant.call("apply_change", token=answer["token"])
            if receipt["status"] == "queued":
                assert assistant.finished(receipt)["status"] == "applied"
            known += [receipt["change_id"], *receipt["records"]]
            applied += 1
            if receipt["records"] and chance.random() < 0.8:
                assistant.undo(receipt)

    assert min(applied, refused) > 50
    world.command("projections", "verify")
