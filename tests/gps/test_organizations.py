"""Which organization a call acts in, and what a consultant reaches of their clients'."""

import pytest

from tests.gps.helpers import total
from tests.support.oauth import App, signed_in

PORTAL_TOOLS = {"list_client_accounts", "list_client_objectives_at_risk"}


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
