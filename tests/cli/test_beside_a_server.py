"""Commands run as processes of their own, while a real server is kept busy on the same store."""

import csv
import io
import json
import re

import pytest

from tests.support.process import Demo, Load, start_command
from tests.support.world import run_command


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server for the whole file."""
    demo = Demo(tmp_path_factory.mktemp("served") / "store")
    try:
        yield demo.start()
    finally:
        demo.kill()


@pytest.fixture
def busy(served):
    with Load(served).running(2) as load:
        load.wait_for_more(2)
        yield served
        load.wait_for_more(2)


def test_a_token_works_at_once_is_refused_once_revoked_and_is_never_stored(busy):
    token = busy.command("token", "issue").strip()
    assistant = busy.assistant(token)
    preview = assistant.preview("create_account", name="Hidden in plain sight")["token"]

    busy.command("token", "revoke", token)

    assert not assistant.is_connected()
    # A checkpoint's draft may be renamed at any moment.
    files = (f for f in busy.folder.iterdir() if f != busy.file and f.suffix != ".partial")
    stored = b"".join(file.read_bytes() for file in files)
    assert b"Hidden in plain sight" in stored
    for secret in (token, preview, busy.secrets["signal"]["token"], busy.secrets["password"]):
        assert secret[-20:].encode() not in stored


def test_a_change_and_its_undo_are_seen_by_the_next_call(busy):
    assistant = busy.assistant()
    deal = assistant.create("deal", name="Pilot", amount=1)
    token = assistant.preview("update_deal", deal=deal, amount=2)["token"]

    printed = busy.command("change", "update_deal", f"deal={deal}", "amount=3", "--yes")

    assert "amount: 1.00 USD → 3.00 USD" in printed
    assert assistant.fetch(deal)["amount"] == "3.00"
    assistant.refused("stale_preview", "apply_change", token=token)
    busy.command("undo", re.search(r"Applied as (\S+)", printed)[1])
    assert assistant.fetch(deal)["amount"] == "1.00"


def test_the_activity_has_a_change_in_every_format(served):
    receipt = served.assistant().change("create_contact", name='Ada "Quoted", Example')
    change = receipt["change_id"]

    with Load(served).running(2) as load:
        load.wait_for_more(2)
        lines = map(json.loads, served.command("activity", "--format", "jsonl").splitlines())
    # The formats share one way of reading, and every second of load lengthens the log.
    rows = csv.DictReader(io.StringIO(run_command(served.folder, "activity", "--format", "csv")))
    table = run_command(served.folder, "activity", "--last", 100_000).splitlines()

    for entries, card in ((lines, lambda card: card), (rows, json.loads)):
        assert [
            (entry["type"], entry["person"], card(entry["card"]))
            for entry in entries
            if entry["subject"] == change
        ] == [
            (f"change.{what}", "Demo Admin", receipt["card"]) for what in ("previewed", "applied")
        ]
    assert [line.split()[2] for line in table if change in line] == [
        "change.previewed",
        "change.applied",
    ]


def test_the_read_models_are_rebuilt_and_everything_verifies(busy):
    assert "records: rebuilt from" in busy.command("projections", "rebuild")
    assert re.search(r"records .* live", busy.command("projections", "status"))
    assert "records: equal to a replay" in busy.command("projections", "verify")
    assert "The chain holds" in busy.command("log", "verify")


def test_processes_that_open_an_empty_store_together_all_succeed(tmp_path):
    folder = tmp_path / "new"
    names = [f"Workspace{number}" for number in range(4)]

    processes = [start_command(folder, "workspace", "create", name) for name in names]
    outputs = [process.communicate()[0] for process in processes]

    assert [process.returncode for process in processes] == [0] * len(names), outputs
    assert sorted(re.findall(r"Workspace\d", run_command(folder, "workspace", "list"))) == names
    run_command(folder, "log", "verify")
    run_command(folder, "projections", "verify")
