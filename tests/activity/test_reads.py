"""Reads and refusals: what is kept of them, for how long, and what they outlast."""

import json
from unittest.mock import Mock

import pytest

from countermand.adapters.cli import backups
from countermand.adapters.store import call_log
from countermand.application.changes.activity.calls import ids_in
from countermand.application.changes.activity.queries import ActivityFilter
from countermand.domain.refusals import unavailable
from tests.activity.helpers import exported, listed
from tests.support.postgres import shared_server
from tests.support.process import wait_until
from tests.support.world import run_command

A, B, C = (f"deal:{letter * 24}" for letter in "abc")


@pytest.mark.parametrize(
    ("answer", "ids"),
    [
        ({"id": A, "name": "x", "account": {"id": B, "name": {"untrusted": 'a"}\\'}}}, [A]),
        ({"id": A, "owner": {"id": B}, "with": [{"id": C, "name": "x"}]}, [A]),
        ({"deals": [{"id": A, "name": "x", "url": ""}, {"id": B, "url": ""}]}, [A, B]),
        ({"id": A, "text": f'"id":"{B}","url":"" "csv":\r\n{C},'}, [A]),
        ({"csv": {"untrusted": f"id,name\r\n{A},{C}\r\n{B},y\r\n"}}, [A, B]),
        ({"csv": {"untrusted": f'id,text\r\n{A},"""a\\""\r\n{C},"\r\n{B},y\r\n'}}, [A, B]),
    ],
)
def test_a_read_is_of_the_records_shown_and_not_of_those_only_named(answer, ids):
    assert ids_in(json.dumps(answer, separators=(",", ":"))) == ids


def calls_of(lines):
    return [(e["position"], e["action"], e["records"]) for e in lines if e["source"] == "calls"]


def test_reads_outlast_a_restart_a_rebuild_a_restore_and_a_copy(
    world, assistant, tmp_path, monkeypatch
):
    def elsewhere(*arguments, folder=tmp_path / "restored", **options):
        run_command(folder, *arguments, **options)
        printed = run_command(folder, "activity", "--format", "jsonl", **options)
        return calls_of(map(json.loads, printed.splitlines()))

    deal = assistant.create("deal", name="Pilot")
    assistant.call("search", query="pilot zanzibar")
    assistant.refused("invalid_input", "fetch", id=deal, zanzibar=1)
    assistant.fetch(deal)
    world.restart()
    world.command("projections", "rebuild", "activity")
    world.command("backup", tmp_path / "backup")

    kept = [(1, "search", []), (2, "fetch", []), (3, "fetch", [deal])]
    assert calls_of(exported(world)) == kept
    assert b"zanzibar" not in world.stored_bytes()
    for step in ("calls_in", "prepare"):
        with monkeypatch.context() as patch:
            patch.setattr(backups, step, Mock(side_effect=KeyboardInterrupt))
            said = run_command(tmp_path / "restored", "restore", tmp_path / "backup", exit_code=1)
        assert "Aborted" in said
    assert elsewhere("restore", tmp_path / "backup") == kept
    if not world.database_url:
        with shared_server().schema() as url:
            run_command(world.folder, "store", "copy", database_url=url)
            assistant.fetch(deal)
            world.restart()
            again = elsewhere("store", "copy", folder=world.folder, database_url=url)
        assert again == [*kept, (4, "fetch", [deal])]


def test_reads_are_saved_unasked_and_leave_nothing_behind_after_their_time(make_world, monkeypatch):
    monkeypatch.setattr(call_log, "SAVE_INTERVAL_SECONDS", 0.01)
    world = make_world(read_retention_days=2)
    assistant, calls = world.connect(), world.system.store.calls
    deal = assistant.create("deal", name="Pilot")

    def wait_for(actions):
        wait_until(lambda: [entry[1] for entry in saved()] == actions)

    def saved():
        printed = world.command("activity", "--format", "jsonl", "--outcome", "read")
        return calls_of(map(json.loads, printed.splitlines()))

    assistant.fetch(deal)
    world.clock.advance(days=1)
    assistant.call("list_deals")
    wait_for(["fetch", "list_deals"])
    world.clock.advance(days=2)
    wait_for(["list_deals"])
    world.clock.advance(days=1)
    wait_for([])
    assert world.run(calls.read(lambda kept: kept.facets(ActivityFilter()))) == []
    assert listed(assistant, "outcome", record=deal) == [("applied",)]
    wait_for(["get_activity"])
    assert saved()[0][0] == 3  # Or an export that resumes would skip it.


@pytest.mark.only_on("sqlite")
def test_once_too_many_reads_wait_calls_are_refused_and_none_is_lost(world, assistant, monkeypatch):
    def full_disk(calls):
        raise unavailable("The store's disk is full.")

    deal = assistant.create("deal", name="Pilot")
    monkeypatch.setattr(call_log, "MAX_WAITING_CHARACTERS", 4_000)
    with monkeypatch.context() as patch:
        patch.setattr(world.system.store.calls.tables, "add", full_disk)
        codes = [assistant.attempt("fetch", id=deal).get("code") for _ in range(10)]

    answered = codes.count(None)
    assert 0 < answered < 10
    assert codes[answered:] == ["unavailable"] * (10 - answered)
    for _ in range(10):
        assistant.fetch(deal)
    assert len(listed(assistant, "at", action="fetch")) == answered + 10
