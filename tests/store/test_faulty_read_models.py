"""What people and assistants see when one of the real read models fails, or is wrong."""

import re
from functools import partial

import pytest

from countermand.projections.access.access import AccessProjection
from countermand.projections.changes.search import SearchProjection
from tests.store.notes import sql
from tests.support.postgres import query


def crash(self, tables, batch):
    raise ValueError("boom")


def tamper(world, statement):
    """Runs a statement on the read models, in which {deals} is the live table of deals."""
    url, file = world.database_url, world.folder / "read-models.sqlite"
    run = partial(query, url) if url else partial(sql, file)
    ((generation,),) = run("SELECT generation FROM checkpoints WHERE projection='records'")
    run(statement.format(deals=f"record_deal_{generation}"))


def test_only_the_reads_that_need_a_stopped_projection_refuse(world, assistant, monkeypatch):
    token = assistant.preview("create_account", name="Alder")["token"]
    failing_event = world.log_length() + 1
    with monkeypatch.context() as fault:
        fault.setattr(SearchProjection, "apply", crash)
        (account,) = assistant.call("apply_change", token=token)["records"]
        later = assistant.create("account", name="Alder Two")

        assistant.refused("unavailable", "search", query="alder")
        assert assistant.fetch(later)["id"] == later
        status = world.command("projections", "status", exit_code=1)
        assert re.search(f"search .* stopped at event {failing_event}: ValueError: boom", status)
        assert re.search(r"records .* 0 +live", status)
        assert "stopped at" in world.command("projections", "rebuild", "search", exit_code=1)

    world.restart()

    found = assistant.call("search", query="alder")["results"]
    assert [result["id"] for result in found] == [account, later]
    world.command("projections", "status")


def test_access_fails_closed(world, assistant, monkeypatch):
    revoked = world.connect()
    assert revoked.request("tools/list").status_code == 200
    with monkeypatch.context() as fault:
        fault.setattr(AccessProjection, "apply", crash)
        world.command("token", "revoke", revoked.token)

        assert [a.request("tools/list").status_code for a in (revoked, assistant)] == [503, 503]

    world.command("projections", "rebuild", "access")

    assert [a.request("tools/list").status_code for a in (revoked, assistant)] == [401, 200]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE {deals} SET amount=amount+1",
        "UPDATE {deals} SET document='[]'",
        "DELETE FROM {deals}",
        "INSERT INTO {deals} (workspace, id) SELECT workspace, id || 'x' FROM {deals}",
    ],
)
def test_verify_names_a_changed_missing_or_extra_row(world, assistant, statement):
    deal = assistant.create("deal", name="Pilot", amount=100)
    before = assistant.call("list_deals")
    tamper(world, statement)

    printed = world.command("projections", "verify", exit_code=1)

    assert f"records: record_deal differs in 1 row: {world.workspace.id} {deal}" in printed
    assert "search: equal to a replay" in printed
    world.command("projections", "rebuild", "records")
    world.command("projections", "verify")
    assert assistant.call("list_deals") == before


def test_status_and_verify_notice_read_models_of_another_log(world):
    tamper(world, "UPDATE checkpoints SET link='00' WHERE projection='records'")

    for command in ("status", "verify"):
        printed = world.command("projections", command, exit_code=1)
        assert re.search("records.* not built from this log", printed)


@pytest.mark.only_on("sqlite")
def test_a_wrong_row_cannot_put_a_wrong_before_into_the_log(world, assistant):
    deal = assistant.create("deal", name="Pilot", amount=100)
    tamper(world, "UPDATE {deals} SET document=replace(CAST(document AS TEXT), '100.00', '666.00')")
    assert assistant.fetch(deal)["amount"] == "666.00"

    receipt = assistant.change("update_deal", deal="Pilot", amount=5)
    assistant.undo(receipt)

    assert receipt["card"]["changes"][0]["fields"][0]["from"] == "100.00 USD"
    assert assistant.fetch(deal)["amount"] == "100.00"
    states = sql(world.folder / "log.sqlite", "SELECT state FROM stored_events")
    assert not any(b"666.00 USD" in state for (state,) in states)
