"""Organizations, annotations, pages and refusals."""

import pytest

from countermand.domain.refusals import unavailable
from tests.gps.helpers import total
from tests.support.oauth import App, signed_in

PORTAL_TOOLS = {"list_client_accounts", "list_client_objectives_at_risk"}


@pytest.fixture
def other(world):
    workspace = world.new_workspace("Other")
    world.new_member("Avery", workspace=workspace)
    return workspace


def test_a_call_acts_where_it_says_or_where_its_item_is_or_in_the_default(world, gps, other):
    there = gps.call("create_objective", title="Revenue", target=10, organization_id=other.id)

    assert (
        gps.call("record_objective_progress", objective=there["id"], add=1)["organization_id"]
        == other.id
    )
    assert (
        gps.call("create_action", title="Call", objective=there["id"])["organization_id"]
        == other.id
    )
    assert gps.call("fetch", id=there["id"])["current_value"] == 1
    assert gps.call("create_goal", title="Grow")["organization_id"] == world.workspace.id
    gps.refused("not_found", "fetch", id=there["id"], organization_id=world.workspace.id)
    gps.refused("not_found", "list_goals", organization_id=world.new_workspace("Strangers").id)


def test_without_its_default_a_connection_uses_the_only_organization_or_asks(world, other):
    blake = world.connect(world.new_member("Blake"), connector="gps")
    world.new_member("Blake", workspace=other)
    world.command("member", "remove", "blake@example.com", "--workspace", "Main")
    assert blake.call("list_goals")["organization_id"] == other.id
    world.new_member("Blake", workspace=world.new_workspace("Third"))

    refusal = blake.refused("ambiguous_reference", "list_goals")

    assert [found["label"] for found in refusal["candidates"]] == ["Other", "Third"]


class TestMyPortal:
    @pytest.fixture
    def client(self, world):
        client = world.new_workspace("Client")
        admin = world.connect(
            world.new_member("Casey", workspace=client, role="admin"), connector="gps"
        )
        admin.call("create_objective", title="Late", target=5, period_start="2020-01-01")
        admin.call("create_objective", title="Fine", target=5)
        return client

    def add_consultant(self, world):
        world.command(
            "member",
            "add",
            "avery@example.com",
            "--workspace",
            "Client",
            "--consultant",
            "--no-seat",
        )

    def test_its_tools_are_for_consultants_alone(self, world, gps, client):
        assert not PORTAL_TOOLS & gps.tools().keys()
        gps.refused("forbidden", "list_client_accounts")

        self.add_consultant(world)

        assert gps.tools().keys() >= PORTAL_TOOLS
        (account,) = gps.call("list_client_accounts")["client_accounts"]
        assert (account["id"], account["objectives_by_status"]) == (
            client.id,
            {"on_track": 1, "missed": 1},
        )
        (late,) = gps.call("list_client_objectives_at_risk")["objectives"]
        assert (late["title"], late["organization"]) == ("Late", "Client")
        gps.refused("no_seat", "update_objective", objective=late["id"], target=1)

    def test_a_clients_switch_holds_for_its_consultant(self, world, gps, client):
        self.add_consultant(world)
        world.configure(client, assistants="off")

        listed = gps.call("list_organizations")["organizations"]

        assert [(o["name"], o["role"], o["is_client_account"], o["ai_switch"]) for o in listed] == [
            ("Client", "member", True, "off"),
            ("Main", "admin", False, "full"),
        ]
        assert gps.call("list_client_accounts")["client_accounts"] == [
            {"id": client.id, "name": "Client", "why_not": "org_disabled"}
        ]
        assert total(gps, "list_client_objectives_at_risk") == 0

    def test_a_consultant_does_not_reach_the_clients_crm_nor_the_client_their_crm_connection(
        self, world, client
    ):
        self.add_consultant(world)

        world.connect().refused("workspace_not_found", "list_deals", workspace_id=client.id)
        assert "Client" not in App(world).consent_screen().text
        assert "on signal" not in signed_in(world, "casey@example.com", "/settings/admin").text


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


def test_a_view_only_connection_sees_no_preview_or_write_and_is_challenged(world, gps):
    viewer = world.connect(connector="gps", may_write=False)

    assert all(
        name.startswith(("list_", "get_")) or name in ("search", "fetch") for name in viewer.tools()
    )
    for tool in gps.tools().keys() - viewer.tools().keys():
        result = viewer.result(tool)
        assert result["structuredContent"]["error"]["code"] == "insufficient_scope"
        assert "gps:write" in result["_meta"]["mcp/www_authenticate"][0]


@pytest.mark.parametrize(
    ("tool", "key"),
    [("list_actions", "actions"), ("search", "results"), ("list_changes", "changes")],
)
def test_a_page_says_how_much_there_is_and_how_to_see_the_rest(gps, tool, key):
    for number in range(26):
        gps.call("create_action", title=f"Call {number}")
    filters = {"query": "call"} if tool == "search" else {}

    first = gps.call(tool, **filters)
    last = gps.call(tool, cursor=first["next_cursor"], **filters)
    whole = gps.call(tool, limit=100, **filters)

    assert [
        (len(p[key]), p["total_matching"], p["truncated"], "hint" in p)
        for p in (first, last, whole)
    ] == [
        (25, 26, True, True),
        (1, 26, True, True),
        (26, 26, False, False),
    ]
    assert (last["next_cursor"], first[key] + last[key]) == (None, whole[key])


def test_a_cursor_is_bound_to_its_tool_organization_and_filters(gps, other):
    for title in "ab":
        gps.call("create_objective", title=title, target=1)
    cursor = gps.call("list_objectives", status="on_track", limit=1)["next_cursor"]

    assert len(gps.call("list_objectives", status="on_track", cursor=cursor)["objectives"]) == 1
    gps.refused("invalid_input", "list_objectives", cursor=cursor)
    gps.refused(
        "invalid_input",
        "list_objectives",
        cursor=cursor,
        status="on_track",
        organization_id=other.id,
    )
    gps.refused("invalid_input", "list_goals", cursor=cursor)
    for limit in (0, 101):
        gps.refused("invalid_input", "list_goals", limit=limit)


def test_a_read_is_refused_for_size_and_a_write_never_is(gps):
    def items(length):
        return [{"title": "Call", "description": "x" * length}] * 25

    def size(tool, **arguments):
        return len(gps.result(tool, **arguments)["content"][0]["text"])

    longest = 1 + (90_000 - size("preview_actions_batch", items=items(1))) // 25
    gps.refused("too_large", "preview_actions_batch", items=items(longest + 1))
    token = gps.call("preview_actions_batch", items=items(longest))["preview_token"]

    assert size("create_actions_batch", preview_token=token) > 90_000
    gps.call("create_action", title="One more", description="x" * 10_000, due_date="2020-01-01")
    assert "limit" in gps.refused("too_large", "list_actions", response_format="detailed")["hint"]
    assert "description" not in gps.call("list_actions")["actions"][0]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("workspace set --assistants read", "org_read_only"),
        ("workspace set --assistants off", "org_disabled"),
        ("workspace set --lock", "org_disabled"),
        ("workspace set --disable gps.meetings", "module_disabled"),
        ("workspace set --disable gps", "module_disabled"),
        ("workspace set --allow-app claude", "forbidden"),
        ("member set blake@example.com --role viewer", "forbidden"),
        ("member set blake@example.com --no-seat", "no_seat"),
    ],
)
def test_each_access_refusal_has_gpss_code_and_words(world, command, code):
    blake = world.connect(world.new_member("Blake"), connector="gps")
    world.command(*command.split())

    refusal = blake.refused(code, "create_meeting", title="Review", date="2030-01-01")

    assert "workspace" not in str(refusal).lower()
    assert "create_meeting" not in blake.tools()


def test_a_fault_is_answered_with_a_reference_and_never_the_error(world, gps, monkeypatch, caplog):
    async def broken(append):
        raise RuntimeError("the secret cause")

    monkeypatch.setattr(world.system.store, "append", broken)

    refusal = gps.refused("internal", "create_goal", title="Grow")

    reference = refusal["message"].partition("reference ")[2].rstrip(").")
    assert (len(reference), "secret" in str(refusal)) == (12, False)
    assert (reference in caplog.text, "the secret cause" in caplog.text) == (True, True)

    async def busy(append):
        raise unavailable("The store is busy.")

    monkeypatch.setattr(world.system.store, "append", busy)
    words, _, reference = gps.refused("internal", "create_goal", title="Grow")["message"].partition(
        "("
    )
    assert (words, reference[:22] in caplog.text, len(reference)) == (
        "The store is busy ",
        True,
        24,
    )


def test_a_runaway_is_paused_on_one_call_and_forbidden_until_it_is_resumed(make_world):
    world = make_world(limit_scale=1)
    gps = world.connect(connector="gps")

    codes = [gps.attempt("list_goals").get("error", {}).get("code") for _ in range(361)]

    assert codes == [None] * 120 + ["rate_limited"] * 240 + ["connection_paused"]
    refused = gps.request("tools/list")
    assert (refused.status_code, refused.json()["error"]) == (403, "connection_paused")
    call = gps.request("tools/call", name="create_goal", arguments={"title": "Grow"})
    assert (call.status_code, gps.post(content="{").status_code) == (403, 403)
    signed_in(world).submit("Resume")
    world.clock.advance(minutes=1)
    assert total(gps, "list_goals") == 0
    (attempt,) = gps.call("get_activity", action="create_goal")["entries"]
    assert attempt["code"] == "connection_paused"


def test_it_has_oauth_of_its_own(world):
    app = App(world, connector="gps")

    tokens = app.connect()

    assert (app.client_id[:5], tokens["scope"]) == ("gpsc_", "gps:read gps:write offline_access")
    assert app.assistant(app.refresh(tokens).json()).call("create_goal", title="Grow")


def test_a_deals_id_given_as_an_external_id_does_not_choose_the_organization(world, gps, other):
    crm = world.connect()
    deal = crm.call(
        "preview_change", action="create_deal", fields={"name": "Won"}, workspace_id=other.id
    )
    (deal,) = crm.call("apply_change", token=deal["token"])["records"]
    for organization in (world.workspace, other):
        gps.call("create_objective", title="Revenue", target=9, organization_id=organization.id)

    made = gps.call("record_objective_progress", objective="Revenue", add=1, external_id=deal)

    assert made["organization_id"] == world.workspace.id


def test_a_refusal_repeats_a_wrong_input_as_given_and_advises_only_what_gps_can_do(gps, revenue):
    for name in ("workspace_id", "workspace"):
        refusal = gps.refused("invalid_input", "list_goals", **{name: "Main"})
        assert refusal["message"].startswith(f"{name}: not a field")

    first, _ = (gps.call("update_objective", objective=revenue, target=n) for n in (1, 2))
    hint = gps.refused("conflict", "undo_change", change_id=first["change_id"])["hint"]
    assert hint.endswith("or make a new change.")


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


@pytest.mark.parametrize("module", ["meetings", "org_chart", "timesheets"])
def test_a_disabled_module_is_out_of_every_read_and_undo(world, gps, module):
    item = {"title": "Secret", "date": "2020-01-01"}
    kind, previewing, applying, fields = {
        "meetings": ("meeting", None, "create_meeting", item),
        "org_chart": (
            "position",
            "preview_org_chart_positions",
            "create_org_chart_positions",
            {"items": [{"title": "Secret"}]},
        ),
        "timesheets": (
            "timesheet_entry",
            "preview_timesheet_entries",
            "fill_timesheet",
            {"items": [item | {"hours": 1}]},
        ),
    }[module]
    if previewing:
        fields = {"preview_token": gps.call(previewing, **fields)["preview_token"]}
    change = gps.call(applying, **fields)["change_id"]
    (found,) = gps.call("search", query="secret")["results"]

    world.configure(modules={f"gps.{module}": False})

    assert applying not in gps.tools()
    assert total(gps, "search", query="secret") == 0
    gps.refused("module_disabled", "search", query="secret", types=[kind])
    gps.refused("module_disabled", "fetch", id=found["id"])
    gps.refused("module_disabled", applying, **fields)
    gps.refused("module_disabled", "undo_change", change_id=change)
    assert "Secret" not in str(gps.call("list_changes", response_format="detailed"))
    assert "Secret" not in str(gps.call("fetch", id=change))
