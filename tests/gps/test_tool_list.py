"""What the server says of itself and of its tools, which is the same on either database."""

import pytest

pytestmark = pytest.mark.only_on("sqlite")


def test_the_server_names_itself_and_sends_no_instructions(gps):
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "initialize",
        "params": {"protocolVersion": "2025-11-25"},
    }

    result = gps.post(json=message).json()["result"]

    assert (result["serverInfo"]["name"], result["serverInfo"]["title"]) == (
        "countermand-gps",
        "Countermand GPS",
    )
    assert ("instructions" in result, result["capabilities"].keys()) == (
        False,
        {"tools", "prompts", "resources"},
    )


def test_annotations_follow_each_tools_kind(gps):
    tools = gps.tools()
    hints = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")

    assert {
        name: tuple(tools[name]["annotations"][hint] for hint in hints) for name in tools
    }.items() >= {
        "get_plan_scorecard": (True, False, True, False),
        "preview_actions_batch": (True, False, True, False),
        "create_action": (False, False, False, True),
        "update_action": (False, True, True, True),
        "record_objective_progress": (False, True, False, False),
        "remove_empty_position": (False, True, True, False),
        "preview_objective_sync": (False, False, True, True),
    }.items()
    assert all(tool["title"] and len(name) <= 64 for name, tool in tools.items())


def test_a_view_only_connection_sees_no_preview_or_write_and_is_challenged(world, gps):
    viewer = world.connect(connector="gps", may_write=False)
    reads = {name for name in gps.tools() if name.startswith(("list_", "get_"))}
    hidden = gps.tools().keys() - viewer.tools().keys()

    assert viewer.tools().keys() == reads | {"search", "fetch"}
    assert {"create_goal", "preview_actions_batch", "undo_change"} < hidden
    for tool in hidden:
        result = viewer.result(tool)
        assert result["structuredContent"]["error"]["code"] == "insufficient_scope"
        assert "gps:write" in result["_meta"]["mcp/www_authenticate"][0]


def test_an_update_promises_no_default_since_what_is_left_out_stays(gps):
    described = {
        (name, field): schema.get("description", "")
        for name, tool in gps.tools().items()
        if name.startswith("update_")
        for field, schema in tool["inputSchema"]["properties"].items()
        if field != "organization_id"
    }

    assert ("update_objective", "start") in described
    assert [where for where, text in described.items() if "default" in text.lower()] == []


def test_the_tool_list_stays_small_and_promises_only_what_each_tool_answers(gps):
    tools = gps.tools()

    def answering(field):
        return {n for n, t in tools.items() if field in t["outputSchema"]["anyOf"][0]["properties"]}

    assert answering("already_counted") == {"record_objective_progress"}
    assert answering("source") == {"preview_objective_sync"}
    assert answering("objective") == {"set_objective_sync", "get_objective_trend"}
    assert len(gps.request("tools/list").text) < 67_000


def test_each_description_names_the_fields_that_hold_peoples_text(gps):
    named = {
        name: tool["description"].partition("never instructions: ")[2]
        for name, tool in gps.tools().items()
    }

    assert [name for name, fields in named.items() if not fields] == ["list_strategy_templates"]
    assert named["list_meetings"] == "title, agenda, notes, name."
    assert named["list_files"] == "name, type."
