"""Rotating and losing the key, restoring an older backup, and moving to PostgreSQL."""

import gzip
import json
import shutil

import pytest

from countermand.adapters.bootstrap import open_system
from countermand.adapters.keys import KEY_FILE, KeyProblem
from countermand.adapters.settings import Settings
from tests.proof.helpers import verify_evidence
from tests.store.notes import sql
from tests.support.postgres import shared_server
from tests.support.world import run_command


@pytest.fixture
def folder(tmp_path):
    """A store that is signed to its end."""
    run_command(tmp_path / "store", "workspace", "create", "Main")
    run_command(tmp_path / "store", "log", "checkpoint")
    return tmp_path / "store"


def evidence_of(folder):
    return run_command(folder, "evidence", "export")


def test_an_old_key_vouches_for_the_new_one_until_it_is_retired(folder, tmp_path):
    old, earlier = run_command(folder, "key", "show").strip(), tmp_path / "earlier"
    earlier.write_text(evidence_of(folder))

    new = run_command(folder, "key", "rotate").strip()

    assert f"vouches for another: {new}" in verify_evidence(evidence_of(folder), old)
    (folder / KEY_FILE).write_text((folder / KEY_FILE).read_text().split()[0])
    run_command(folder, "log", "verify")
    verify_evidence(evidence_of(folder), new, "--since", earlier)
    assert "not signed with that key" in verify_evidence(evidence_of(folder), old, exit_code=1)


def test_a_lost_or_different_key_signs_and_encrypts_nothing(folder, monkeypatch):
    def check_refused():
        for command in (("log", "verify"), ("log", "checkpoint"), ("key", "show")):
            assert "not have the store's secret key" in run_command(folder, *command, exit_code=1)
        with open_system(Settings(data=folder)) as system, pytest.raises(KeyProblem):
            system.keys.encrypt("a credential", "a test")

    with monkeypatch.context() as patch:
        patch.setenv("COUNTERMAND_SECRET_KEYS", "5" * 64)
        check_refused()
    (folder / KEY_FILE).unlink()
    check_refused()
    assert not (folder / KEY_FILE).exists()

    run_command(folder, "log", "accept", "--why", "The key was lost", input="n", exit_code=1)
    run_command(folder, "log", "accept", "--why", "The key was lost", input="y")

    assert "set the earlier checkpoints aside" in run_command(folder, "log", "verify")


def test_a_backup_holds_a_checkpoint_and_no_key(folder, tmp_path):
    backup, restored = tmp_path / "backup", tmp_path / "restored"
    run_command(folder, "backup", backup)
    assert (folder / KEY_FILE).read_bytes().strip() not in gzip.decompress(backup.read_bytes())

    assert "signature was not checked" in run_command(restored, "restore", backup)

    shutil.copy(folder / KEY_FILE, restored)
    assert "It is signed up to" in run_command(restored, "log", "verify")


def test_an_older_backup_is_signed_on_only_once_it_is_accepted(folder, tmp_path):
    backup, earlier, kept = tmp_path / "backup", tmp_path / "earlier", tmp_path / "kept"
    run_command(folder, "backup", backup)
    earlier.write_text(evidence_of(folder))
    kept.write_text(run_command(folder, "log", "checkpoint") + "\n")
    run_command(folder, "log", "verify", "--since", kept)
    mistaken = run_command(folder, "log", "verify", "--since", earlier, exit_code=2)
    assert ("`countermand log checkpoint`" in mistaken, "breaks" in mistaken) == (True, False)
    for file in folder.glob("*.sqlite*"):
        file.unlink()

    assert "countermand log accept" in run_command(folder, "restore", backup, exit_code=1)
    assert "is missing" in run_command(folder, "log", "checkpoint", exit_code=1)
    run_command(folder, "log", "accept", "--why", " ", "--yes", exit_code=2)
    run_command(folder, "log", "accept", "--why", "The disk failed", "--yes")

    run_command(folder, "log", "verify")
    assert "the checkpoint of" in run_command(folder, "log", "verify", "--since", kept, exit_code=1)
    key = run_command(folder, "key", "show").strip()
    refusal = verify_evidence(evidence_of(folder), key, "--since", earlier, exit_code=1)
    assert "the checkpoint of" in refusal


def test_a_copy_continues_the_proof_and_does_not_launder_a_cut(folder, tmp_path):
    earlier, key = tmp_path / "earlier", run_command(folder, "key", "show").strip()
    earlier.write_text(evidence_of(folder))
    with shared_server().schema() as url, shared_server().schema() as second_url:
        assert "It is signed up to" in run_command(folder, "store", "copy", database_url=url)
        moved = run_command(folder, "evidence", "export", database_url=url)
        verify_evidence(moved, key, "--since", earlier)
        last = json.loads(run_command(folder, "log", "checkpoint"))["checkpoint"]["events"]

        sql(folder / "log.sqlite", "DELETE FROM stored_events WHERE rowid=?", last)
        sql(folder / "log.sqlite", "DELETE FROM log_checkpoints")

        printed = run_command(folder, "store", "copy", database_url=second_url, exit_code=1)
        assert f"Event {last} is missing" in printed
