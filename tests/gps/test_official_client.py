"""GPS as other people's clients meet it. They cannot tell one database from the other."""

import asyncio
import json

import pytest
from mcp import Client
from mcp.client.oauth import BearerAuth

from tests.support.node import run_node, tool_path
from tests.support.oauth import App

pytestmark = pytest.mark.only_on("sqlite")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_quarter_is_planned_checked_in_and_the_check_ins_undone(gps, mode):
    async def plan():
        async with Client(gps.url, auth=BearerAuth(gps.token), mode=mode) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.structured_content
                return result.structured_content

            async def previewed(preview_tool, tool, skip=None, **arguments):
                token = (await call(preview_tool, **arguments))["preview_token"]
                return await call(tool, preview_token=token, skip=skip)

            await previewed(
                "preview_strategy_template", "apply_strategy_template", template="quarterly_growth"
            )
            positions = [
                {"title": "Chief", "holder": "me"},
                {"title": "Sales", "reports_to": "Chief"},
            ]
            await previewed(
                "preview_org_chart_positions", "create_org_chart_positions", items=positions
            )
            week = [
                {"title": "Calls", "date": f"2030-01-0{day}", "hours": 7.5} for day in range(1, 6)
            ]
            await previewed("preview_timesheet_entries", "fill_timesheet", items=week)
            totals = [
                (await call(tool))["total_matching"]
                for tool in ("list_positions", "list_timesheet_entries")
            ]
            earlier = await call("get_plan_scorecard")
            leads = [{"objective": "Qualified leads", "add": number} for number in range(25)]
            batch = await previewed(
                "preview_progress_batch", "record_progress_batch", [3, 20], items=leads
            )
            later = await call("get_plan_scorecard")
            await call("undo_change", change_id=batch["change_id"])
            return totals, earlier, later, await call("get_plan_scorecard")

    totals, earlier, later, restored = asyncio.run(plan())

    leads = later["goals"][0]["objectives"][0]
    assert totals == [2, 5]
    assert (leads["current_value"], leads["status"]) == (sum(range(25)) - 23, "achieved")
    assert restored == earlier != later


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_the_inspector_finds_no_fault_in_a_schema_and_checks_in(gps, revenue, tmp_path, era):
    def inspect(*arguments):
        run = run_node(
            tool_path("mcp-inspector"),
            *("--cli", gps.url, "--transport", "http", "--format", "json", "--protocol-era", era),
            *("--header", f"Authorization: Bearer {gps.token}", "--stored-auth-only", *arguments),
            home=tmp_path,
        )
        assert (run.returncode, run.stderr) == (0, "")
        return json.loads(run.stdout)["result"]

    listed = inspect("--method", "tools/list", "--strict")["tools"]
    checked_in = inspect(
        *("--method", "tools/call", "--tool-name", "record_objective_progress"),
        *("--tool-args-json", json.dumps({"objective": revenue, "add": 2.5})),
    )

    assert [tool["name"] for tool in listed] == list(gps.tools())
    assert checked_in["structuredContent"]["current_value"] == 2.5


def test_it_has_oauth_of_its_own(world):
    app = App(world, connector="gps")

    tokens = app.connect()

    assert (app.client_id[:5], tokens["scope"]) == ("gpsc_", "gps:read gps:write offline_access")
    assert app.assistant(app.refresh(tokens).json()).call("create_goal", title="Grow")["change_id"]
