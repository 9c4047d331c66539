"""What the trail holds, who sees which part of it, and what it says about one record."""

import csv
import io
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest
from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from countermand.application.changes.activity import exporting
from countermand.application.changes.activity.formats import OCSF_VERSION, encoded
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.domain.access.connections import App
from countermand.domain.changes.activity import is_activity, subject_of, summary_of
from countermand.domain.events import Actor, Event, Recorded
from tests.activity.helpers import activity, exported, listed


def test_everyone_sees_their_own_acts_and_only_overseers_see_the_workspaces(world, assistant):
    sam, audrey = world.new_member("Sam Seller"), world.new_member("Audrey", role="auditor")
    sams, audreys = world.connect(sam, app=App("script", "Sam's app")), world.connect(audrey)
    outsider = world.connect(world.new_member(workspace=world.new_workspace("Other"), role="admin"))
    foreign = outsider.create("deal", name="Foreign")
    world.connect(connector="gps").call("create_goal", title="Of the other connector")

    def later(act, *arguments, **fields):
        world.clock.advance(seconds=1)
        return act(*arguments, **fields)

    start = world.clock.now + timedelta(seconds=1)
    deal = later(sams.create, "deal", name="Pilot")
    later(sams.preview, "update_deal", deal=deal, amount=5)
    later(sams.fetch, deal)
    later(sams.refused, "not_found", "fetch", id=foreign)
    later(sams.undo, later(sams.change, "update_deal", deal=deal, amount=7))
    period = {"since": start.isoformat(), "until": (world.clock.now + timedelta(0, 1)).isoformat()}
    world.clock.advance(seconds=1)
    story = [
        ("undone", "update_deal", [deal], None),
        ("applied", "update_deal", [deal], None),
        ("refused", "fetch", None, "not_found"),
        ("read", "fetch", [deal], None),
        ("previewed", "update_deal", [deal], None),
        ("applied", "create_deal", [deal], None),
    ]

    keys = "outcome", "action", "records", "code"
    for viewer in (sams, audreys, assistant):
        assert listed(viewer, *keys, **period) == story
    for one in (
        {"person": "sam@example.com"},
        {"app": "Sam's app"},
        {"connection": sams.connection},
    ):
        assert listed(audreys, *keys, **one, **period) == story
    assert listed(audreys, *keys, action="fetch", outcome="read") == [story[3]]
    assert listed(audreys, *keys, record=deal, **period) == story[:2] + story[3:]
    assert listed(audreys, *keys, app="Test app", **period) == []
    assert set(listed(sams, "by", "app")) == {("Sam Seller", "Sam's app")}
    sams.refused("permission_denied", "get_activity", person="Audrey")

    first = activity(audreys, limit=4, **period)
    rest = activity(audreys, limit=4, cursor=first["next_cursor"], **period)
    assert first["entries"] + rest["entries"] == activity(audreys, **period)["entries"]
    assert (rest["next_cursor"], first["total_matching"], rest["total_matching"]) == (None, 6, 6)

    world.command("projections", "rebuild", "activity")
    everything = {action for (action,) in listed(audreys, "action")}
    assert everything >= {"member.joined", "access_token.issued", "projection.rebuilt"}
    assert "create_goal" not in everything
    assert ("Member joined: auditor (Audrey).",) in listed(audreys, "summary")
    assert "projection.rebuilt" not in str(activity(sams))
    assert deal not in str(activity(outsider, limit=100))
    assert listed(outsider, "action", person=sam.user) == []
    outsider.refused("not_found", "get_activity", record=deal)
    for bad in ({"since": "noon"}, {"field": "name"}, {"record": "Pilot"}, {"app": "\0"}):
        audreys.refused("invalid_input", "get_activity", **bad)
    assert "activity: equal to a replay" in world.command("projections", "verify")


def test_one_query_says_who_changed_a_field_what_a_record_was_and_who_read_it(world, assistant):
    sams = world.connect(world.new_member("Sam Seller"), app=App("script", "Sam's app"))
    table = "name,amount\n" + "".join(f"Deal {number},1\n" for number in range(27))
    made = assistant.finished(assistant.change("import_records", kind="deal", csv=table))
    deal, born = assistant.call("search", query="26")["results"][0]["id"], world.clock.now
    assert deal not in str(made["card"])
    world.clock.advance(days=1)
    where = [{"field": "status", "value": "open"}]
    bulk = sams.change("bulk_update", kind="deal", where=where, set={"amount": 2})
    assert deal not in str(sams.finished(bulk)["card"])
    world.clock.advance(days=1)
    assistant.change("update_deal", deal=deal, name="Renamed", custom_fields={"Tier": "Gold"})
    sams.undo(bulk)
    sams.fetch(deal)
    sams.call("search", query="renamed")

    found = activity(assistant, record=deal, field="amount")
    assert [(e["outcome"], e["by"], e["fields"]) for e in found["entries"]] == [
        (outcome, by, [{"field": "amount", "from": before, "to": after}])
        for outcome, by, before, after in [
            ("undone", "Sam Seller", "2.00 USD", "1.00 USD"),
            ("applied", "Sam Seller", "1.00 USD", "2.00 USD"),
            ("applied", "Avery Admin", None, "1.00 USD"),
        ]
    ]
    assert [(r["app"], r["reads"]) for r in found["read_by"]] == [("Sam's app", 2), ("Test app", 1)]
    assert listed(assistant, "by", record=deal, field="tier") == [("Avery Admin",)]
    assert len(listed(assistant, "by", record=deal, field="amount", person="me")) == 1
    assistant.refused("invalid_input", "get_activity", record=deal, field="colour")

    def then(days):
        until = str((born + timedelta(days)).date())
        record = activity(assistant, record=deal, until=until)["record"]
        return record and (record["name"], record["amount"])

    assert list(map(then, (-1, 0, 1, 2))) == [
        None,
        ("Deal 26", "1.00"),
        ("Deal 26", "2.00"),
        ("Renamed", "1.00"),
    ]
    until = (born + timedelta(days=1, seconds=1)).isoformat()
    table = exported(world, "--record", deal, "--field", "amount", "--until", until, form="table")
    assert "amount: 2.00\n" in table
    assert "amount: 1.00 USD → 2.00 USD" in table
    newest = exported(world, "--record", deal, "--field", "amount", "--last", 1, form="table")
    assert (newest.count("→"), "2.00 USD → 1.00 USD" in newest) == (1, True)
    lines = exported(world, "--record", deal, "--field", "amount")
    assert [line["outcome"] for line in lines] == ["applied", "applied", "undone"]


def test_a_consultants_read_across_clients_is_told_to_each_of_its_own_records_alone(world):
    client = world.new_workspace("Client")
    boss = world.connect(world.new_member(workspace=client, role="admin"), connector="gps")
    world.new_member("Avery Admin", workspace=client, via_portal=True)
    dates = {"period_start": "2020-01-01", "period_end": "2020-02-01"}
    late = boss.call("create_objective", title="Late", target=5, **dates)["id"]
    consultant = world.connect(connector="gps")

    consultant.call("list_client_objectives_at_risk")

    asked = {"action": "list_client_objectives_at_risk"}
    assert listed(boss, "by", "records", **asked) == [("Avery Admin", [late])]
    assert listed(consultant, "by", "records", **asked) == [("Avery Admin", None)]

    consultant.call("list_client_accounts")
    assert listed(boss, "by", action="list_client_accounts") == [("Avery Admin",)]
    world.command("workspace", "set", "--workspace", "Client", "--assistants", "off")
    consultant.call("list_client_accounts")
    assert len(exported(world, "--workspace", "Client", "--action", "list_client_accounts")) == 1
    world.command("workspace", "set", "--workspace", "Client", "--assistants", "full")

    consultant.refused("invalid_input", "fetch", organization_id=client.id)
    viewer = world.connect(connector="gps", may_write=False)
    viewer.refused("insufficient_scope", "create_goal", title="Grow", organization_id=client.id)
    assert listed(boss, "action", outcome="refused") == [("create_goal",), ("fetch",)]
    assert listed(consultant, "action", outcome="refused") == []
    assert "next_cursor" in activity(boss, limit=1)["hint"]


def test_an_export_resumes_anywhere_and_says_the_same_in_every_format(
    world, assistant, monkeypatch
):
    monkeypatch.setattr(exporting, "PAGE_SIZE", 2)
    monkeypatch.setattr(exporting, "WINDOW", 7)
    formula = world.connect(app=App("script", "=1+1"))
    deal = formula.create("deal", name='"Quoted", and\u2028more')
    for act in (
        lambda: formula.fetch(deal),
        lambda: formula.refused("not_found", "fetch", id="nothing"),
        lambda: formula.undo(formula.change("update_deal", deal=deal, amount=1)),
        lambda: formula.call("list_deals", response_format="csv"),
    ):
        world.clock.advance(seconds=1)
        act()
    only = "--connection", formula.connection
    rows = list(csv.DictReader(io.StringIO(exported(world, *only, form="csv"))))
    whole = exported(world, *only)

    outcomes = "done done previewed applied read refused previewed applied undone read"
    assert [(e["outcome"], e["records"]) for e in whole] == [
        (outcome, [] if outcome in ("done", "refused") else [deal]) for outcome in outcomes.split()
    ]
    for index in (0, 3, 4, 9):
        assert exported(world, *only, "--after", whole[index]["cursor"]) == whole[index + 1 :]
    assert exported(world, *only, "--last", 5) == whole[-5:]
    assert [(row["cursor"], row["summary"]) for row in rows] == [
        (entry["cursor"], entry["summary"]) for entry in whole
    ]
    assert rows[-1]["app"] == "'=1+1"
    assert exported(world, "--action", "export.started")[0]["summary"].endswith("as csv.")
    assert "Only the newest" not in exported(world, *only, form="table")
    monkeypatch.setattr("countermand.adapters.cli.activity.TABLE_ROWS", 3)
    assert "Only the newest 3 are shown" in exported(world, *only, form="table")
    for cursor in ("x", "99999-0"):
        assert "after: " in world.command("activity", "--after", cursor, exit_code=1)


@pytest.mark.only_on("sqlite")
def test_every_entry_is_an_ocsf_api_activity(world, assistant):
    deal = assistant.create("deal", name="Pilot")
    assistant.undo(assistant.change("update_deal", deal=deal, amount=1))
    assistant.fetch(deal)
    assistant.refused("not_found", "fetch", id="nothing")
    world.command("projections", "rebuild", "jobs")
    published = OcsfJsonSchemaEmbedded(get_ocsf_schema(version=OCSF_VERSION))
    schema = Draft202012Validator(published.get_class_schema("api_activity"))

    events = exported(world, form="ocsf")

    for event in events:
        schema.validate(event)
    assert {(e["type_uid"], e["status_id"], e.get("status_code")) for e in events} == {
        (600301, 1, None),
        (600302, 1, None),
        (600303, 1, None),
        (600399, 1, None),
        (600399, 2, "not_found"),
    }
    assert len({event["metadata"]["uid"] for event in events}) == len(events)
    assert not schema.is_valid(events[0] | {"class_uid": 6002})
    assert not schema.is_valid(events[0] | {"actor": {"colour": "red"}})


@pytest.mark.only_on("sqlite")
def test_an_export_holds_no_more_for_a_longer_trail(world, assistant):
    store, deal = world.system.store, assistant.create("deal", name="Pilot")
    assistant.fetch(deal)
    (read,) = world.run(store.calls.read(lambda calls: calls.at_positions([1]))).values()

    async def lines_and_peak():
        tracemalloc.start()
        entries = await exporting.trail(store, ActivityFilter(outcome="read"), exporting.Cursor())
        lines = sum([chunk.count(b"\n") async for chunk in encoded(entries, "jsonl")])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return lines, peak

    taken = []
    for more in (999, 4_000):
        world.run(store.calls.read(lambda calls, more=more: calls.add([read] * more)))
        taken.append(world.run(lines_and_peak()))

    (few, small), (many, large) = taken
    assert (few, many) == (1_000, 5_000)
    assert large < 1.5 * small


def test_an_event_that_the_trail_has_never_heard_of_gets_a_line_that_shows_none_of_its_fields():
    class KeyReplaced(Event, frozen=True):
        topic = "api_key.replaced/2"
        secret: str

    at, event = datetime.now(UTC), KeyReplaced("hunter2")
    recorded = Recorded(1, f"api_key:{'f' * 64}", 1, at, Actor("an app"), event)

    assert is_activity(KeyReplaced)
    assert (summary_of(event), subject_of(recorded)) == ("Api key replaced.", "api_key")
