"""Fills a workspace with a record of every kind."""

from msgspec.structs import replace

from countermand.application.changes import applying
from countermand.application.connector import Call
from countermand.domain.access.authority import Authority
from countermand.domain.events import Actor
from tests.support.examples import (
    CONNECTORS,
    PREVIEW_TOOLS,
    SEEDS,
    example,
)


def seed(world, connector, workspace, member):
    """The ids of one record of each kind, and of a change and a preview for each applying tool."""
    world.configure(workspace, modules={"signal.property": True})
    actor = Actor("Seeding", member.user, None, connector, workspace.id)
    call = Call(
        world.engine,
        CONNECTORS[connector],
        Authority(replace(workspace, modules={"signal.property": True}), member),
        actor,
    )
    ids = {"person": member.person, "workspace": workspace.id}
    for kind, action, fields in SEEDS[connector]:
        world.clock.advance(seconds=1)
        preview = world.run(applying.preview(call, call.connector.action_named[action], fields))
        receipt = world.run(applying.apply(call, preview.token))
        ids |= {kind: receipt.records[0], "change": receipt.change_id}
    assistant = world.connect(member, connector=connector)
    if connector == "signal":
        return ids | {"apply_change": assistant.preview("create_deal", name="New")["token"]}
    for tool, action in PREVIEW_TOOLS.items():
        ids[action] = assistant.call(tool, **example(action, ids))["preview_token"]
    return ids


def one_of_each_kind(world, connector):
    """The id of a record of every kind that the connector declares."""
    ids = seed(world, connector, world.workspace, world.admin)
    assistant = world.connect(connector=connector)
    if connector == "signal":
        report = assistant.finished(assistant.change("create_sales_report"))
        ids["report"] = report["results"][0]["id"]
    else:
        assistant.call("record_objective_progress", objective="Seed", add=1)
        ids["check_in"] = assistant.call("list_check_ins")["check_ins"][0]["id"]
    return {kind: ids[kind] for kind in world.site(connector).connector.kind_named}
