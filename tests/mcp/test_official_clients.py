"""The official Python client and the Inspector's CLI do the main job, in both eras."""

import json
from functools import partial

import pytest

from tests.support.node import NODE_PROJECT, run_node, tool_path
from tests.support.sdk import python_client

TOOL_ERROR_EXIT = 5
ERAS = ["modern", "legacy"]


@pytest.fixture
def deal(assistant):
    assistant.create("deal", name="Birch renewal", amount=5)
    return assistant.create("deal", name="Alder pilot", amount=100)


def check_the_main_job(call, assistant, deal):
    """`call` is a client's way to call a tool, and gives the result as it was on the wire."""

    def answer(tool, **arguments):
        result = call(tool, arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]

    (found,) = answer("search", query="alder")["results"]
    assert found["id"] == deal
    fields = {"deal": found["id"], "amount": 250.1}
    token = answer("preview_change", action="update_deal", fields=fields)["token"]

    receipt = answer("apply_change", token=token)
    assert assistant.fetch(deal)["amount"] == "250.10"

    assert answer("undo_change", change_id=receipt["change_id"])["status"] == "undone"
    assert assistant.fetch(deal)["amount"] == "100.00"

    refused = call("list_deals", {"account": "Nobody"})
    assert (refused["isError"], refused["structuredContent"]["code"]) == (True, "not_found")


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_python_client_does_the_main_job(assistant, deal, mode, revision):
    with python_client(assistant, mode) as (client, portal):

        def call(tool, arguments):
            return portal.call(client.call_tool, tool, arguments).model_dump(by_alias=True)

        assert client.protocol_version == revision
        assert [t.name for t in portal.call(client.list_tools).tools] == list(assistant.tools())
        check_the_main_job(call, assistant, deal)


@pytest.fixture
def inspector(assistant, tmp_path):
    return partial(
        run_node,
        tool_path("mcp-inspector"),
        *("--cli", assistant.url, "--transport", "http", "--format", "json"),
        *("--header", f"Authorization: Bearer {assistant.token}", "--stored-auth-only"),
        home=tmp_path,
    )


@pytest.mark.parametrize("era", ERAS)
def test_the_inspector_does_the_main_job(assistant, deal, inspector, era):
    def call(tool, arguments):
        run = inspector(
            *("--protocol-era", era, "--method", "tools/call"),
            *("--tool-name", tool, "--tool-args-json", json.dumps(arguments)),
        )
        assert run.returncode in (0, TOOL_ERROR_EXIT), run.stderr
        return json.loads(run.stdout)["result"]

    check_the_main_job(call, assistant, deal)


@pytest.mark.parametrize("era", ERAS)
def test_the_inspectors_schema_lint_has_not_even_a_warning(assistant, inspector, era):
    run = inspector("--protocol-era", era, "--method", "tools/list", "--strict")

    assert (run.returncode, run.stderr) == (0, "")
    listed = json.loads(run.stdout)["result"]["tools"]
    assert [tool["name"] for tool in listed] == list(assistant.tools())


def test_a_refusal_gets_through_the_typescript_sdk_which_validates_it(assistant, tmp_path):
    twins = [assistant.create("account", name="Alder") for _ in range(2)]
    arguments = json.dumps({"account": "Alder"})

    run = run_node(
        NODE_PROJECT / "call-tool.js",
        *(assistant.url, assistant.token, "list_deals", arguments),
        home=tmp_path,
    )

    assert run.returncode == 0, run.stderr
    candidates = json.loads(run.stdout)["structuredContent"]["candidates"]
    assert sorted(candidate["id"] for candidate in candidates) == sorted(twins)
