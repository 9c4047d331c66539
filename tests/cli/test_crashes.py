"""A real server is killed, and its files are lost or mixed up, and it has to answer as before."""

import json
import shutil
import signal
from collections import Counter

import pytest

from tests.store.notes import sql
from tests.support.assistant import text
from tests.support.process import Demo, Load, portless
from tests.support.world import run_command

MODELS = "read-models.sqlite"
# A running server may rename one between the listing and the copying.
DRAFTS = shutil.ignore_patterns("*.partial")


def account_names(assistant):
    pages = assistant.pages("list_records", "records", kind="account", limit=100)
    return Counter(text(record["name"]) for page in pages for record in page)


def test_after_kill_9_under_load_every_acknowledged_change_is_there_once(demo):
    assistant, load = demo.start().assistant(), Load(demo)
    samples = account_names(assistant)
    for _ in range(3):
        with load.running(8, until_killed=True):
            load.wait_for_more(25)
            demo.kill()
        demo.start()

    survivors = account_names(assistant)
    assert len(load.receipts) >= 75
    assert {survivors[load.names[token]] for token in load.receipts} == {1}
    retried = {token: assistant.call("apply_change", token=token) for token in load.names}
    assert {token: retried[token] for token in load.receipts} == load.receipts
    assert account_names(assistant) == samples + Counter(load.names.values())
    run_command(demo.folder, "log", "verify")
    run_command(demo.folder, "projections", "verify")


def answers(assistant):
    found = [
        assistant.call("list_deals", response_format="detailed"),
        assistant.call("list_records", kind="account", response_format="detailed"),
        assistant.call("search", query="pilot"),
        assistant.call("list_changes", by="everyone"),
        assistant.call("list_workspaces"),
    ]
    return portless(found)


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A killed store and its answers, beside copies of it from earlier and later."""
    root = tmp_path_factory.mktemp("past")
    demo = Demo(root / "later")
    try:
        assistant = demo.start().assistant()
        shutil.copytree(demo.folder, root / "earlier", ignore=DRAFTS)
        # From here on the journal holds only the pages that change.
        assert sql(demo.folder / MODELS, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
        assistant.change("update_deal", deal="Alder Freight pilot", amount=7)
        assistant.undo(assistant.change("create_deal", name="Undone pilot"))
        expected = answers(assistant)
        shutil.copytree(demo.folder, root / "killed", ignore=DRAFTS)
        assistant.create("deal", name="Later pilot")
        demo.stop(signal.SIGTERM)
    finally:
        demo.kill()
    run_command(root / "another", "workspace", "create", "Another")
    assert (root / "killed" / f"{MODELS}-wal").stat().st_size > 0
    return root, expected


def delete(folder, root):
    for file in folder.glob(f"{MODELS}*"):
        file.unlink()


def leave_the_journal(folder, root):
    (folder / MODELS).unlink()


def overwrite(folder, root):
    delete(folder, root)
    (folder / MODELS).write_bytes(b"not a database " * 1000)


def spoil_the_last_pages(folder, root):
    run_command(folder, "projections", "status")  # Closing it empties the journal into the file.
    file = folder / MODELS
    file.write_bytes(file.read_bytes()[: -3 * 4096] + b"\xff" * 3 * 4096)


def take_from(other):
    def replace(folder, root):
        delete(folder, root)
        for file in (root / other).glob(f"{MODELS}*"):
            shutil.copy(file, folder)

    return replace


def take_another_under_the_old_journal(folder, root):
    shutil.copy(root / "another" / MODELS, folder)


@pytest.mark.parametrize(
    "mishap",
    [
        delete,
        leave_the_journal,
        overwrite,
        spoil_the_last_pages,
        take_another_under_the_old_journal,
        *(pytest.param(take_from(other), id=other) for other in ("another", "earlier", "later")),
    ],
)
def test_read_models_that_cannot_be_trusted_are_rebuilt_to_answer_the_same(demo, past, mishap):
    root, expected = past
    shutil.copytree(root / "killed", demo.folder)
    token = json.loads(demo.file.read_text())["signal"]["token"]
    mishap(demo.folder, root)

    assert answers(demo.start().assistant(token)) == expected
    run_command(demo.folder, "projections", "verify")


def test_a_server_outlives_the_deletion_of_its_read_models(demo):
    assistant = demo.start().assistant()
    delete(demo.folder, None)

    run_command(demo.folder, "change", "create_account", "name=By hand", "--yes")
    assistant.create("account", name="By assistant")

    assert {"By hand", "By assistant"} <= account_names(assistant).keys()
    demo.stop(signal.SIGTERM)
    assert {"By hand", "By assistant"} <= account_names(demo.start().assistant()).keys()
    run_command(demo.folder, "projections", "verify")
