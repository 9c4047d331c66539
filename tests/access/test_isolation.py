"""Generated from the registries: nothing reaches across workspaces, scopes or connectors."""

import json
from copy import deepcopy

import pytest

from countermand.application.connector import ToolKind
from countermand.application.schemas import input_schema
from tests.support.assistant import code_of
from tests.support.examples import (
    CONNECTORS,
    SEEDS,
    UNCONNECTED,
    example,
    tool_example,
)
from tests.support.oauth import App, error_of, signed_in
from tests.support.seeding import seed

WORKSPACE_INPUTS = ("workspace_id", "organization_id")


def calls_of(connector, ids):
    """Each tool and action: its name, its input schema, working inputs, and how to send them."""
    for tool in connector.tools:
        yield (
            tool.name,
            input_schema(tool.inputs),
            tool_example(tool, ids),
            lambda given, t=tool: (t.name, given),
        )
    if "preview_change" in connector.tool_named:
        for action in (action for action in connector.actions if action.listed):
            send = lambda given, a=action: ("preview_change", {"action": a.name, "fields": given})  # noqa: E731
            yield action.name, input_schema(action.inputs), example(action.name, ids), send


def ids_taken(connector, name, field, foreign):
    """The foreign ids of every kind that an input of this name can take."""
    kinds = connector.kind_named
    targets = {f.to for kind in kinds.values() for f in kind.references if f.name == field}
    if field in ("token", "preview_token"):
        return [foreign[name]]
    if field == "record":
        targets = {"account", "contact", "deal", "prospect", "task"}
    elif field in ("keep", "duplicate"):
        targets = {"deal"}
    elif field == "id":
        targets = {*kinds, "change"}
    elif field == "change_id":
        targets = {"change"}
    elif field in kinds and name != "preview_change":
        targets.add(field)
    return [foreign[kind] for kind in sorted(targets) if kind in foreign]


def variations(connector, name, schema, arguments, foreign):
    is_batch = "items" in schema["properties"]
    fields = (schema["properties"]["items"]["items"] if is_batch else schema)["properties"]
    for field, about in fields.items():
        for id_ in ids_taken(connector, name, field, foreign):
            varied = deepcopy(arguments)
            (varied["items"][0] if is_batch else varied)[field] = (
                [id_] if about["type"] == "array" else id_
            )
            if name == "list_records":
                varied["kind"] = next(k.name for k in connector.kinds if field in k.declared)
            yield field, varied


def code_in(answer):
    """A batch refuses item by item."""
    return code_of(answer["items"][0] if "items" in answer else answer)


@pytest.mark.parametrize(("name", "at_least"), [("signal", 40), ("gps", 60)])
def test_another_workspaces_id_reads_as_not_found_in_every_input(world, name, at_least):
    connector, other = CONNECTORS[name], world.new_workspace("Other")
    own = seed(world, name, world.workspace, world.admin)
    world.edit_by_hand("create_deal", name="Twin")
    foreign = seed(world, name, other, world.new_member(workspace=other, role="admin"))
    assistant, tried = world.connect(connector=name), 0

    for target, schema, arguments, send in calls_of(connector, own):
        for field, varied in variations(connector, target, schema, arguments, foreign):
            tool, given = send(varied)
            assert code_in(assistant.attempt(tool, **given)) == "not_found", (target, field)
            tried += 1
        for field in schema["properties"].keys() & WORKSPACE_INPUTS:
            code = code_in(assistant.attempt(target, **arguments, **{field: other.id}))
            assert code == ("workspace_not_found" if name == "signal" else "not_found"), target

    assert tried >= at_least


@pytest.mark.parametrize("name", CONNECTORS)
def test_a_view_only_token_reads_only_its_own_workspace_and_changes_nothing(world, name):
    connector, other = CONNECTORS[name], world.new_workspace("Other")
    foreign = seed(world, name, other, world.new_member(workspace=other, role="admin"))
    own = seed(world, name, world.workspace, world.admin)
    world.new_member("Avery", workspace=world.new_workspace("Client"), via_portal=True)
    viewer = world.connect(connector=name, may_write=False)
    length = world.log_length()

    for target, _, arguments, send in calls_of(connector, own):
        tool, given = send(arguments)
        answer = viewer.attempt(tool, **given)
        reads = connector.tool_named[tool].kind is ToolKind.READ and tool != "list_change_actions"
        assert code_in(answer) == (UNCONNECTED.get(tool) if reads else "insufficient_scope"), target
        assert not any(id_ in json.dumps(answer) for id_ in foreign.values()), target

    assert world.log_length() == length


def test_one_connectors_tokens_clients_and_changes_mean_nothing_to_another(world):
    signal, gps = App(world), App(world, connector="gps")
    tokens, code = signal.connect(), signal.code()
    receipt = signal.assistant(tokens).change("create_account", name="Alder")

    assert not gps.works(tokens)
    assert error_of(gps.refresh(tokens)) == error_of(gps.redeem(code)) == (400, "invalid_grant")
    assert error_of(gps.refresh(tokens, client_id=signal.client_id)) == (401, "invalid_client")
    gps.post("/oauth/revoke", token=tokens["refresh_token"])
    assert signal.works(tokens)
    planner = gps.assistant(gps.connect())
    planner.refused_undo("not_found", receipt)
    planner.refused("not_found", "fetch", id=receipt["records"][0])


@pytest.mark.parametrize("name", CONNECTORS)
def test_each_kinds_link_opens_its_page_for_those_who_may_see_it(world, name):
    ids = seed(world, name, world.workspace, world.admin)
    world.new_member("Casey", workspace=world.new_workspace("Other"), role="admin")
    assistant = world.connect(connector=name)
    admin, stranger = (
        signed_in(world, f"{who}@example.com", connector=name) for who in ("avery", "casey")
    )

    for kind, *_ in SEEDS[name]:
        url = assistant.call("fetch", id=ids[kind])["url"]
        assert (admin.open(url).status, admin.page.h1.text) == (200, "Seed")
        assert (stranger.open(url).status, "Seed" in stranger.text) == (404, False)
