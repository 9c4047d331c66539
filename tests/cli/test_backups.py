"""Backups, restores and copies, between stores that are being served."""

import gzip
import signal
from contextlib import ExitStack, closing

import pytest

from countermand.adapters.bootstrap import backend_of
from countermand.adapters.settings import Settings
from countermand.adapters.store import copying
from countermand.adapters.store.codec import Codec
from tests.store.notes import sql
from tests.support.postgres import shared_server
from tests.support.process import Load, run_process
from tests.support.world import World, run_command


def rows_of(folder, database_url=None):
    backend = backend_of(Settings(data=folder, database_url=database_url))
    with backend.opening():
        log = backend.open_log(Codec([]))
    with closing(log.database):
        return list(log.stored())


@pytest.fixture
def empty_database():
    with shared_server().schema() as url:
        yield url


def test_a_backup_taken_under_load_restores_into_the_other_database(
    tmp_path, database_url, empty_database, served, make_world
):
    file, other = tmp_path / "backup", None if database_url else empty_database
    receipt = served.assistant().change("create_deal", name="To be undone")
    with Load(served).running(2) as load:
        load.wait_for_more(3)
        acknowledged = dict(load.receipts)
        served.command("backup", file)
        load.wait_for_more(1)

    run_process(tmp_path / "store", "restore", file, database_url=other)

    original, rows = rows_of(served.folder, database_url), rows_of(tmp_path / "store", other)
    assert (rows, file.stat().st_mode & 0o777) == (original[: len(rows)], 0o600)
    assert len(rows) < len(original)
    assistant = make_world(database_url=other).assistant(served.secrets["signal"]["token"])
    assert {t: assistant.call("apply_change", token=t) for t in acknowledged} == acknowledged
    assistant.undo(receipt)
    assistant.refused("not_found", "fetch", id=receipt["records"][0])


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backed-up")
    run_command(folder, "workspace", "create", "Main")
    run_command(folder, "backup", folder / "backup")
    return folder / "backup"


def test_a_backup_into_a_missing_folder_names_the_file_that_was_asked_for(backup):
    file = backup.parent / "missing" / "backup"

    assert f"'{file}'" in run_command(backup.parent, "backup", file, exit_code=1)


def with_lines(edit):
    return lambda packed: gzip.compress(b"".join(edit(gzip.decompress(packed).splitlines(True))))


def with_text(old, new):
    return with_lines(lambda lines: [line.replace(old, new) for line in lines])


DAMAGE = [
    (lambda packed: packed[:-4], "is damaged"),
    (lambda packed: b"SQLite format 3", "is not a backup"),
    (lambda packed: b"", "is not a backup"),
    (with_lines(lambda lines: lines[:-1]), "It should end at event"),
    (with_lines(lambda lines: [*lines[:2], *lines[3:]]), "Event 2 is missing"),
    (with_lines(lambda lines: [*lines, lines[-1]]), "was edited, moved or added"),
    (with_text(b'"Main"', b'"Mine"'), "Event 1 (workspace"),
    (with_text(b'"countermand_backup":1', b'"countermand_backup":99'), "has format 99"),
]


def test_a_restore_that_fails_or_is_killed_leaves_no_event(tmp_path, database_url, backup):
    folder, damaged = tmp_path / "store", tmp_path / "damaged"
    for damage, named in DAMAGE:
        damaged.write_bytes(damage(backup.read_bytes()))
        assert named in run_command(
            folder, "restore", damaged, database_url=database_url, exit_code=1
        )
    killed = {"variant": "killed_loading", "exit_code": -signal.SIGKILL}
    run_process(folder, "restore", backup, database_url=database_url, **killed)
    assert rows_of(folder, database_url) == []

    run_command(folder, "restore", backup, database_url=database_url)

    assert rows_of(folder, database_url) == rows_of(backup.parent)
    run_command(folder, "projections", "verify", database_url=database_url)
    with backend_of(Settings(data=folder, database_url=database_url)).serving(alone=False):
        said = run_command(folder, "restore", backup, database_url=database_url, exit_code=1)
    assert "A server is running" in said


def test_neither_a_store_with_events_nor_a_file_is_overwritten(world, database_url, backup):
    rows, content = rows_of(world.folder, database_url), backup.read_bytes()

    assert "already has events" in world.command("restore", backup, exit_code=1)
    assert "replaces no file" in world.command("backup", backup, exit_code=1)

    assert (rows_of(world.folder, database_url), backup.read_bytes()) == (rows, content)


@pytest.mark.only_on("sqlite")
def test_a_log_that_was_tampered_with_is_neither_backed_up_nor_copied(
    world, tmp_path, empty_database
):
    sql(world.folder / "log.sqlite", "UPDATE stored_events SET originator_id='x' WHERE rowid=2")

    assert "Event 2" in world.command("backup", tmp_path / "backup", exit_code=1)
    assert "Event 2" in run_command(
        world.folder, "store", "copy", database_url=empty_database, exit_code=1
    )

    assert (list(tmp_path.iterdir()), rows_of(tmp_path, empty_database)) == ([world.folder], [])


@pytest.mark.only_on("sqlite")
def test_a_copy_is_topped_up_until_the_target_goes_its_own_way(
    world, assistant, empty_database, monkeypatch
):
    def copy(**options):
        return run_process(world.folder, "store", "copy", database_url=empty_database, **options)

    def load_and_write(*arguments, load=copying.load):
        load(*arguments)
        receipts.append(assistant.change("create_deal", name="Meanwhile"))

    receipts = []
    copy(variant="killed_loading", exit_code=-signal.SIGKILL)
    assert rows_of(world.folder, empty_database) == []
    monkeypatch.setattr(copying, "load", load_and_write)
    printed = run_command(world.folder, "store", "copy", database_url=empty_database)
    assert "still being written, and has 3 newer events" in printed

    printed = copy()

    assert (printed.startswith("Copied 3 events"), "still being" in printed) == (True, False)
    assert rows_of(world.folder, empty_database) == rows_of(world.folder)
    with ExitStack() as running:
        moved = World(world.folder.with_name("unused"), database_url=empty_database)
        running.callback(moved.stop)
        moved.assistant(assistant.token).undo(receipts[0])
        moved.command("projections", "verify")
    assert "events that the source does not" in copy(exit_code=1)


def test_a_copy_needs_a_source_and_a_target(tmp_path, empty_database):
    assert "Set COUNTERMAND_DATABASE_URL" in run_command(tmp_path, "store", "copy", exit_code=1)
    printed = run_command(tmp_path, "store", "copy", database_url=empty_database, exit_code=1)
    assert ("There is no store" in printed, list(tmp_path.iterdir())) == (True, [])
