"""What `tools/list` promises, and the liberties that real clients take with arguments."""

import json
import re
from typing import Literal

import msgspec
import pytest
from jsonschema import Draft202012Validator

from countermand.application.schemas import output_schema
from countermand.domain.changes.cards import Problem

MAX_LIST_CHARACTERS = 25_000
CHANGE_TOOLS = {"list_change_actions", "preview_change", "apply_change", "undo_change"}


def within(schema):
    """A schema and every schema inside it."""
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for each in [*inner, schema.get("items"), schema.get("additionalProperties")]:
        if each not in (None, False):
            yield from within(each)


def test_the_input_schemas_of_tools_and_actions_are_portable(world, assistant):
    schemas = {name: tool["inputSchema"] for name, tool in assistant.tools().items()}
    for name in assistant.offered():
        (action,) = assistant.call("list_change_actions", actions=[name])["actions"]
        schemas[action["name"]] = action["fields"]

    gps = world.connect(connector="gps").tools()
    schemas |= {f"gps {name}": tool["inputSchema"] for name, tool in gps.items()}

    assert {"list_deals", "update_stage", "gps preview_actions_batch"} <= schemas.keys()
    for name, root in schemas.items():
        Draft202012Validator.check_schema(root)
        assert root["type"] == "object"
        for schema in within(root):
            assert isinstance(schema["type"], str), name
            assert not schema.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf", "const"}, name
            assert ("items" in schema) == (schema["type"] == "array"), name
            assert set(schema.get("required", ())) <= schema.get("properties", {}).keys(), name


@pytest.mark.parametrize("connector", ["signal", "gps"])
def test_output_schemas_are_open_objects_that_admit_a_refusal_but_not_anything(world, connector):
    assistant = world.connect(connector=connector)
    refusal = assistant.attempt("fetch")

    for tool in assistant.tools().values():
        root = tool["outputSchema"]
        Draft202012Validator.check_schema(root)
        assert root["type"] == "object"
        assert not any(schema.keys() & {"additionalProperties", "$ref"} for schema in within(root))
        assert Draft202012Validator(root).is_valid(refusal)
        assert not Draft202012Validator(root).is_valid({})


@pytest.mark.parametrize("omit_defaults", [False, True])
def test_an_output_schema_admits_what_its_type_sends(omit_defaults):
    class Place(msgspec.Struct):
        name: str

    class Answer(msgspec.Struct, omit_defaults=omit_defaults):
        stars: Literal[1, 2]
        route: tuple[Place, Place]
        note: str | None = None
        code: int | str | None = None

    validator = Draft202012Validator(output_schema(Answer, Problem))
    sent = json.loads(msgspec.json.encode(Answer(1, (Place("A"), Place("B")))))

    validator.validate(sent)
    assert validator.is_valid(sent | {"note": None}) != omit_defaults
    assert not validator.is_valid(sent | {"stars": 3})


def test_annotations_say_that_only_apply_and_undo_change_anything(assistant):
    for name, tool in assistant.tools().items():
        writes = name in ("apply_change", "undo_change")
        assert re.fullmatch(r"[a-z_]{1,64}", name)
        assert tool["title"]
        assert tool["annotations"] == {
            "readOnlyHint": not writes,
            "destructiveHint": writes,
            "idempotentHint": True,
            "openWorldHint": name == "get_website_report",
        }


def test_the_list_is_small_keeps_its_order_and_depends_on_the_token(world, assistant):
    shown = list(assistant.tools())

    assert len(assistant.request("tools/list").text) < MAX_LIST_CHARACTERS
    assert set(shown) > CHANGE_TOOLS
    assert list(world.connect(may_write=False).tools()) == [
        name for name in shown if name not in CHANGE_TOOLS
    ]


def test_an_object_or_an_array_may_come_as_a_string_of_json(assistant):
    fields = {"name": "Pilot", "amount": 0.1, "custom_fields": json.dumps({"tier": "gold"})}
    preview = assistant.call("preview_change", action="create_deal", fields=json.dumps(fields))
    receipt = assistant.call("apply_change", token=preview["token"], edits='{"amount": 0.3}')

    (found,) = assistant.call("search", query="gold", kinds='["deal"]')["results"]

    assert (found["id"], found["amount"]) == (receipt["records"][0], "0.30")
    assert assistant.change("create_pipeline", name="New", stages='["Lead"]')["record_count"] == 4


def test_text_that_looks_like_json_stays_text(assistant):
    deal = assistant.create("deal", name='{"a": 1}', description="null")

    assert assistant.fetch(deal)["name"] == {"untrusted": '{"a": 1}'}
    assert assistant.fetch(deal)["description"] == {"untrusted": "null"}


def test_null_and_the_empty_string_are_absent(assistant):
    deal = assistant.create("deal", name="Pilot", amount=5, description="Kept")
    options = assistant.tools()["list_deals"]["inputSchema"]["properties"]
    (action,) = assistant.call("list_change_actions", actions=["update_deal"])["actions"]
    listing = assistant.call("list_deals")

    for blank in [None, ""]:
        assert assistant.call("list_deals", **dict.fromkeys(options, blank)) == listing
        unset = dict.fromkeys(action["optional"], blank)
        assert assistant.preview("update_deal", deal=deal, **unset)["card"]["changes"] == []
        assert "id: required" in assistant.refused("invalid_input", "fetch", id=blank)["message"]


def test_every_tool_takes_a_format_even_if_it_has_only_one(assistant):
    for tool in assistant.tools():
        for given, is_refused in [("detailed", False), ("verbose", True)]:
            message = assistant.attempt(tool, response_format=given).get("message", "")
            assert ("response_format: " in message) == is_refused, tool


def test_arguments_may_be_left_out(assistant):
    for params in [{}, {"arguments": None}]:
        result = assistant.request("tools/call", name="list_deals", **params).json()["result"]
        assert result["structuredContent"]["total_matching"] == 0


def test_arguments_that_are_no_object_are_a_refusal_and_not_a_protocol_error(assistant):
    for arguments in [[], 7, "text", False]:
        response = assistant.request("tools/call", name="list_deals", arguments=arguments)
        assert response.json()["result"]["structuredContent"]["code"] == "invalid_input"
