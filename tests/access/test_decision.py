"""The access decision, through HTTP: each code, each filtered list, and how soon it bites."""

import asyncio

import pytest

from countermand.adapters.bootstrap import operator
from countermand.application.access.members import remove_member
from tests.support.assistant import text

CHANGE_TOOLS = {"list_change_actions", "preview_change", "apply_change", "undo_change"}
NEW_DEAL = {"action": "create_deal", "fields": {"name": "Pilot"}}


@pytest.mark.parametrize(
    ("command", "code", "can_still_read"),
    [
        ("workspace set --lock", "workspace_locked", False),
        ("workspace set --subscription inactive", "subscription_inactive", False),
        ("workspace set --disable signal", "connector_not_included", False),
        ("workspace set --assistants off", "workspace_assistants_off", False),
        ("workspace set --allow-app claude", "client_not_allowed", False),
        ("workspace set --assistants read", "workspace_read_only", True),
        ("member set blake@example.com --role viewer", "permission_denied", True),
        ("member set blake@example.com --role auditor", "permission_denied", True),
        ("member set blake@example.com --no-seat", "permission_denied", True),
    ],
)
def test_access_is_decided_again_at_apply_at_undo_and_on_a_replay(
    world, command, code, can_still_read
):
    assistant = world.connect(world.new_member("Blake"))
    used, unused = (assistant.call("preview_change", **NEW_DEAL)["token"] for _ in range(2))
    receipt = assistant.call("apply_change", token=used)

    world.command(*command.split())

    assistant.refused(code, "preview_change", **NEW_DEAL)
    assistant.refused(code, "apply_change", token=unused)
    assistant.refused(code, "apply_change", token=used)
    assistant.refused_undo(code, receipt)
    assert assistant.attempt("list_deals").get("code") == (None if can_still_read else code)
    assert not CHANGE_TOOLS & assistant.tools().keys()
    assert ("list_deals" in assistant.tools()) == can_still_read
    (listed,) = assistant.call("list_workspaces")["workspaces"]
    assert (listed["usable"], listed["can_change"], listed["why_not"]) == (
        can_still_read,
        False,
        code,
    )


def test_a_view_only_connection_is_offered_a_reconnect(world):
    assistant = world.connect(may_write=False)

    result = assistant.result("preview_change", **NEW_DEAL)

    assert result["structuredContent"]["code"] == "insufficient_scope"
    (challenge,) = result["_meta"]["mcp/www_authenticate"]
    assert 'error="insufficient_scope"' in challenge
    assert "signal:write" in challenge
    assert world.connect().tools().keys() - assistant.tools().keys() == CHANGE_TOOLS


def test_an_area_that_was_not_ticked_is_neither_listed_read_nor_changed(world, assistant):
    account = assistant.create("account", name="Alder")
    deal = assistant.change("create_deal", name="Alder pilot", account=account)
    narrow = world.connect(areas=("accounts",))

    assert {"create_account", "assign_record"} <= narrow.offered()
    assert not {"create_deal", "update_contact", "create_task"} & narrow.offered()
    assert "list_deals" not in narrow.tools()
    assert [found["id"] for found in narrow.call("search", query="alder")["results"]] == [account]
    assert "pilot" not in str(narrow.call("list_changes", response_format="detailed"))
    assign = {"action": "assign_record", "fields": {"record": deal["records"][0], "owner": "me"}}
    for tool, arguments in [
        ("fetch", {"id": deal["records"][0]}),
        ("list_records", {"kind": "contact"}),
        ("preview_change", NEW_DEAL),
        ("preview_change", assign),
        ("undo_change", {"change_id": deal["change_id"]}),
    ]:
        narrow.refused("toolset_not_granted", tool, **arguments)
    assert world.connect(areas=("deals",)).fetch(deal["records"][0])["account"] == {"id": account}


def test_a_call_acts_in_the_workspace_it_names_or_else_the_default(world, assistant):
    other, strangers = world.new_workspace("Other"), world.new_workspace("Strangers")
    world.new_member("Avery", workspace=other)
    token = assistant.call("preview_change", workspace_id=other.id, **NEW_DEAL)["token"]

    assistant.refused("not_found", "apply_change", token=token, workspace_id=world.workspace.id)
    assistant.call("apply_change", token=token)

    assert assistant.call("list_deals")["total_matching"] == 0
    assert assistant.call("list_deals", workspace_id=other.id)["total_matching"] == 1
    assistant.refused("workspace_not_found", "list_deals", workspace_id=strangers.id)
    world.connect(workspace=None).refused("workspace_required", "list_deals")


def test_leaving_a_workspace_ends_its_connections_and_closes_it_to_the_others(world):
    other = world.new_workspace("Other")
    here, there = (
        world.connect(world.new_member("Blake", workspace=w)) for w in (world.workspace, other)
    )
    there.call("list_deals", workspace_id=world.workspace.id)

    world.command("member", "remove", "blake@example.com", "--workspace", "main")

    assert not here.is_connected()
    there.refused("workspace_not_found", "list_deals", workspace_id=world.workspace.id)
    world.new_member("Blake")
    assert not here.is_connected()


class TestSeeingOnlyOwnRecords:
    @pytest.fixture
    def blake(self, world):
        return world.connect(world.new_member("Blake", sees="own"))

    def test_a_hidden_record_reads_the_same_as_a_missing_one(self, assistant, blake):
        hidden = assistant.create("deal", name="Pilot secret", amount=5)
        missing = hidden[:-5] + "fffff"

        assert blake.refused("not_found", "fetch", id=hidden) == blake.refused(
            "not_found", "fetch", id=missing
        )
        for reference in (hidden, "Pilot secret"):
            blake.refused(
                "not_found", "preview_change", action="update_deal", fields={"deal": reference}
            )
        assert blake.call("search", query="secret")["results"] == []
        assert blake.call("list_deals", owner="Avery Admin")["total_amount"] == "0.00"

    def test_a_hidden_record_makes_no_name_ambiguous_and_lends_no_name(self, assistant, blake):
        assistant.create("deal", name="Pilot")
        account = assistant.create("account", name="Secret")
        own = assistant.create("deal", name="Pilot", owner="Blake", account=account)

        preview = blake.preview("update_deal", deal="Pilot", clear=["account"])

        assert preview["card"]["changes"][0]["id"] == own
        assert "Secret" not in str(
            [preview, blake.fetch(own), blake.call("list_deals", response_format="csv")]
        )

    def test_they_can_undo_their_handover_but_not_edit_what_was_taken_from_them(
        self, assistant, blake
    ):
        deal = blake.create("deal", name="Pilot")
        edit = blake.change("update_deal", deal=deal, amount=5)
        blake.undo(blake.change("assign_record", record=deal, owner="Avery Admin"))
        assert text(blake.fetch(deal)["owner"]["name"]) == "Blake"
        assistant.change("assign_record", record=deal, owner="me")

        blake.refused_undo("not_found", edit)


def test_leaving_the_last_two_workspaces_at_once_ends_a_gps_connection(world):
    other = world.new_workspace("Other")
    blake = world.new_member("Blake")
    world.new_member("Blake", workspace=other)
    assistant = world.connect(blake, connector="gps")

    async def leave_both():
        await asyncio.gather(
            *(
                remove_member(world.engine, operator(w.id), blake.user)
                for w in (world.workspace, other)
            )
        )

    world.run(leave_both())

    assert not assistant.is_connected()
