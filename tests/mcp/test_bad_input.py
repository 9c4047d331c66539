"""Bad values in every input of every tool and action, generated from Signal's registries.

Each starts from a call that works, so that only the bad value can be why it is refused.
"""

import json
import random
from contextlib import contextmanager

import pytest

from countermand.application.schemas import input_schema
from countermand.application.signal.connector import SIGNAL
from tests.support.examples import GROUNDWORK, SEEDS, UNCONNECTED, example, tool_example

HOLE = "<hole>"
ACTIONS = [action for action in SIGNAL.actions if action.listed]

# These are JSON as it is sent, since no encoder would write some of them.
UNREADABLE = ["NaN", "-Infinity", "9" * 5000, "1e" + "9" * 30, r'"\ud800"', r'"a\udc00"', "{"]
TOO_DEEP = "[" * 33 + "]" * 33
BAD_ANYWHERE = [r'"a\u0000b"', "1e999999", "-1e999999", "1e-999999", "9" * 4000, "[[]]"]
BAD_FOR_TYPE = {
    "string": ["7", "true", "{}", '" "', json.dumps("x" * 10_001)],
    "integer": ["true", "{}", "1.5", '"NaN"', '"1e999999"', json.dumps("9" * 5000)],
    "number": ["true", "{}", '"NaN"', '"sNaN"', '"Infinity"', '"1e999999"', '"1,5"', "0.00001"],
    "boolean": ["7", "{}", '"perhaps"'],
    "array": ["7", "true", "{}", '"{}"', json.dumps("[" * 5000)],
    "object": ["7", "true", '"[]"', r'{"a\u0000": "b"}', json.dumps(r'{"\ud800": "b"}')],
}


def bad_values(schema):
    values = [*BAD_ANYWHERE, *BAD_FOR_TYPE[schema["type"]]]
    if schema["type"] in ("array", "object"):
        wrapper = "[%s]" if schema["type"] == "array" else '{"name": %s}'
        values += [wrapper % value for value in BAD_ANYWHERE]
        hidden = [*UNREADABLE, TOO_DEEP, *BAD_ANYWHERE]
        values += [json.dumps(wrapper % value) for value in hidden]
    return values


@pytest.fixture
def good(world, assistant):
    """Arguments that work, for each tool and each action."""
    world.configure(modules={"signal.property": True})
    ids = {"person": world.admin.person}
    for kind, action, fields in [*SEEDS["signal"], ("twin", *GROUNDWORK["merge_records"])]:
        world.clock.advance(seconds=1)
        receipt = assistant.change(action, **fields)
        ids |= {kind: receipt["records"][0], "change": receipt["change_id"]}
    ids["apply_change"] = assistant.preview("create_deal", name="Cedar", amount=1)["token"]
    return lambda target: (
        example(target.name, ids) if target in ACTIONS else tool_example(target, ids)
    )


def send(assistant, target, arguments, raw="null"):
    """Calls a tool or previews an action, with `raw` where the arguments have a hole."""
    params = {"name": target.name, "arguments": arguments}
    if target in ACTIONS:
        params = {
            "name": "preview_change",
            "arguments": {"action": target.name, "fields": arguments},
        }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return assistant.post(content=body.replace(json.dumps(HOLE), raw))


def answer_of(response):
    assert response.status_code == 200, response.text
    return response.json()["result"]["structuredContent"]


@contextmanager
def nothing_written(world):
    length = world.log_length()
    yield
    assert world.log_length() == length


@pytest.mark.parametrize("target", [*SIGNAL.tools, *ACTIONS], ids=lambda target: target.name)
def test_a_bad_value_in_any_input_is_refused_and_writes_nothing(world, assistant, good, target):
    arguments = good(target)

    with nothing_written(world):
        unknown = answer_of(send(assistant, target, arguments | {"colour": "red"}))
        assert unknown["message"].startswith("colour: not a field")
        for raw in [*UNREADABLE, TOO_DEEP]:  # No input gets as far as being named.
            response = send(assistant, target, arguments | {"any": HOLE}, raw)
            code = -32600 if raw == TOO_DEEP else -32700
            assert (response.status_code, response.json()["error"]["code"]) == (400, code)
        for name, schema in input_schema(target.inputs)["properties"].items():
            for raw in bad_values(schema):
                answer = answer_of(send(assistant, target, arguments | {name: HOLE}, raw))
                assert answer.get("code") == "invalid_input", (name, raw[:60], answer)
                assert len(answer["message"]) < 1000
                # What `fields` and `edits` hold is named as the action's own input.
                assert name in ("fields", "edits", "set") or answer["message"].startswith(name)

    assert answer_of(send(assistant, target, arguments)).get("code") == UNCONNECTED.get(target.name)
    world.command("projections", "verify")


ODD_TEXT = ["me", "Won", "USD", "deal:", "change:", "%_", "' --", "=1", "ﷺ" * 60, "\U0010ffff", "-"]
ODD_TEXT += ["\u200b", "\u0301", "İ", "a@b.c", "0001-01-01", "2027-02-30", "a\nb", "null", "[]"]
ODD_NUMBERS = [0, -0.0, 1, -1, 100, 0.0001, 999_999_999_999.9999, 10**12, 2**63, "1e3", "0e999999"]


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
def test_odd_calls_never_fail_and_leave_a_log_that_replays(world, assistant, good, seed):
    chance = random.Random(seed)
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
