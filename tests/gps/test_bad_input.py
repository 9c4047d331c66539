"""Bad and odd values in every input of every tool, generated from GPS's registry."""

import random

import pytest

from countermand.application.gps.connector import GPS
from countermand.application.schemas import input_schema
from tests.support.bad_input import (
    HOLE,
    ODD_NUMBERS,
    ODD_TEXT,
    answer_of,
    bad_values,
    nothing_written,
    send,
)
from tests.support.examples import PREVIEW_TOOLS, SEEDS, example, tool_example

ODD_DAYS = ["0001-01-01", "0999-12-31", "2020-02-29", "9999-10-04", "9999-12-31"]
PREVIEWING = {applying: previewing for previewing, applying in PREVIEW_TOOLS.items()}


@pytest.fixture
def consultant(world):
    """An admin in a client account, who may call every tool."""
    return world.connect(world.new_member(role="admin", via_portal=True), connector="gps")


@pytest.fixture
def good(world, gps):
    """Arguments that work, for each tool."""
    ids = {"person": world.admin.person}
    for _, action, fields in SEEDS["gps"]:
        if action != "fill_timesheet":
            world.edit_by_hand(action, "gps", **fields)
    ids["change"] = gps.call("create_goal", title="Spare")["change_id"]
    for applying, previewing in PREVIEWING.items():
        ids[applying] = gps.call(previewing, **example(applying, ids))["preview_token"]
    return lambda tool: tool_example(tool, ids)


def holes(tool, arguments):
    """The arguments with a hole at each input, and at each input of a batch's first item."""
    for name, schema in input_schema(tool.inputs)["properties"].items():
        yield name, schema, arguments | {name: HOLE}
        for field, inner in schema.get("items", {}).get("properties", {}).items():
            yield f"{name}.0.{field}", inner, {name: [arguments[name][0] | {field: HOLE}]}


@pytest.mark.only_on("sqlite")
def test_a_bad_value_in_any_input_is_refused_by_name_and_writes_nothing(
    world, gps, consultant, good
):
    chance = random.Random(1)

    with nothing_written(world):
        for tool in GPS.tools:
            caller = consultant if tool.name.startswith("list_client_") else gps
            for path, schema, arguments in holes(tool, good(tool)):
                for raw in chance.sample(bad_values(schema), 6):
                    error = answer_of(send(caller, tool, arguments, raw)).get("error", {})
                    assert error.get("code") == "invalid_input", (tool.name, path, raw[:60], error)
                    assert {name[: len(path)] for name in error["fields"]} == {path}, error
                    assert len(error["message"]) < 1000


def odd_value(chance, schema, known):
    """Of the right type, so that it gets past validation and into the engine."""
    if schema["type"] == "object":
        return odd_arguments(chance, schema, known, schema.get("required", ()))
    if schema["type"] == "array":
        return [odd_value(chance, schema["items"], known) for _ in range(chance.randint(1, 3))]
    if schema["type"] != "string":
        return chance.choice([*ODD_NUMBERS, -999_999_999_999.9999, 2, 24])
    if schema.get("format") == "date":
        return chance.choice(ODD_DAYS)
    return chance.choice(schema.get("enum") or chance.choice([ODD_TEXT, known, ["Seed"], ["Seed"]]))


def odd_arguments(chance, schema, known, required=()):
    inputs = schema["properties"]
    names = [*required, *chance.sample(list(inputs), min(len(inputs), chance.randint(1, 2)))]
    return {name: odd_value(chance, inputs[name], known) for name in names}


def test_odd_calls_never_fail_and_leave_a_log_that_replays(world, gps, consultant, good):
    chance = random.Random(2 if world.database_url else 1)
    known = ["me", world.workspace.id]
    applied = refused = 0

    def attempt(name, arguments):
        nonlocal refused
        length = world.log_length()
        caller = consultant if name.startswith("list_client_") else gps
        answer = caller.attempt(name, **arguments)
        if "error" in answer:
            assert answer["error"]["code"] != "internal", (name, arguments)
            assert world.log_length() == length
            refused += 1
        return answer

    for _ in range(700):
        world.clock.advance(milliseconds=1)  # Ids of one instant sort at random.
        tool = chance.choice(GPS.tools)
        odd = odd_arguments(chance, input_schema(tool.inputs), known)
        answer = attempt(tool.name, good(tool) | odd)
        if token := answer.get("preview_token"):
            answer = attempt(PREVIEW_TOOLS[tool.name], {"preview_token": token})
        if answer.get("undo_until") and "replayed" in answer:
            applied += 1
            made = [item.get("id") for item in answer.get("items", [answer])]
            known += [answer["change_id"], *filter(None, made)]
            gps.call("get_plan_scorecard")
            if chance.random() < 0.8 and not answer["replayed"]:
                gps.undo(answer)

    assert min(applied, refused) > 50
    world.command("projections", "verify")
