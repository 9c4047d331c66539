"""The stored format: as documented, as `eventsourcing` expects it, and proof against edits."""

import base64
import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from countermand.adapters.store.log import FORMAT_VERSION
from tests.store.notes import note, sql
from tests.support.world import run_command

pytestmark = pytest.mark.only_on("sqlite")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.sqlite"


def test_the_librarys_create_table_makes_our_table_inside_our_transaction(tmp_path):
    """The one private method that we call."""
    recorder = SQLiteApplicationRecorder(SQLiteDatastore(str(tmp_path / "unused")))
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute("BEGIN")
        recorder._create_table(SQLiteCursor(connection.cursor()))
        columns = connection.execute("SELECT name, pk FROM pragma_table_info('stored_events')")

        assert columns.fetchall() == [
            ("originator_id", 1),
            ("originator_version", 2),
            ("topic", 0),
            ("state", 0),
        ]
        assert connection.execute("SELECT rowid FROM stored_events").fetchall() == []
        assert (connection.in_transaction, list(tmp_path.iterdir())) == (True, [])


def test_the_librarys_own_recorder_reads_our_log(store, run, log):
    run(store.append_all(note("a", "one"), note("b", "two"), note("a", "three", version=2)))

    with closing(SQLiteDatastore(str(log), originator_id_type="text")) as datastore:
        recorder = SQLiteApplicationRecorder(datastore)
        notifications, stream = recorder.select_notifications(1, 10), recorder.select_events("a")

    assert [(n.id, n.originator_id, n.originator_version, n.topic) for n in notifications] == [
        (1, "a", 1, "noted/1"),
        (2, "b", 1, "noted/1"),
        (3, "a", 2, "noted/1"),
    ]
    assert [json.loads(event.state)["data"]["text"] for event in stream] == ["one", "three"]


def test_the_chain_can_be_recomputed_from_its_description(store, log):
    def compact(value):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()

    store.add("same", "same", "naïve")
    link, digests = b"", set()
    for stream, version, topic, stored in sql(log, "SELECT * FROM stored_events ORDER BY rowid"):
        state = json.loads(stored)
        context, salt = state["context"], base64.b64decode(state["salt"])
        digest = hashlib.sha256(salt + compact([stream, context, state["data"]])).digest()
        who = map(context["actor"].get, ("user", "connection", "workspace"))
        leaf = hashlib.sha256(compact([version, topic, context["at"], *who]) + digest).digest()
        link = hashlib.sha256(link + leaf).digest()
        digests.add(digest)

    assert len(digests) == 3
    assert f"3 events, and ends in {link.hex()}" in run_command(log.parent, "log", "verify")


def edit(assignment):
    return [f"UPDATE stored_events SET {assignment} WHERE rowid=2"]


def in_state(old, new):
    return edit(f"state=CAST(replace(CAST(state AS TEXT), '{old}', '{new}') AS BLOB)")


def move(*moves):
    return [f"UPDATE stored_events SET rowid={to} WHERE rowid={from_}" for from_, to in moves]


REMOVE = "DELETE FROM stored_events WHERE rowid=2"
SECOND = "Event 2 (noted/1, version 1 of note:1) was edited"
THIRD = "Event 2 (noted/1, version 1 of note:2) was edited, moved"


@pytest.mark.parametrize(
    ("statements", "named"),
    [
        pytest.param(in_state('"two"', '"2"'), SECOND, id="data"),
        pytest.param(in_state('"test"', '"other"'), SECOND, id="actor"),
        pytest.param(in_state("2030-", "2029-"), SECOND, id="time"),
        pytest.param(in_state('"salt"', '"more":1,"salt"'), SECOND, id="added member"),
        pytest.param(edit("state=x'ff'"), SECOND, id="garbage"),
        pytest.param(edit("state=NULL"), SECOND, id="null"),
        pytest.param(edit("topic='other/1'"), "Event 2 (other/1,", id="topic"),
        pytest.param(edit("originator_id='other'"), "version 1 of other)", id="stream"),
        pytest.param(edit("originator_version=2"), "version 2 of note:1)", id="version"),
        pytest.param([REMOVE], "Event 2 is missing", id="removed"),
        pytest.param([REMOVE, *move((3, 2))], THIRD, id="removed and closed up"),
        pytest.param(move((2, 9), (3, 2), (9, 3)), THIRD, id="reordered"),
        pytest.param(move((3, 2**60)), "Event 3 is missing", id="moved far"),
        pytest.param(move((3, 0)), "Event 0 (", id="put before the first"),
    ],
)
def test_log_verify_names_the_event_that_was_tampered_with(store, log, statements, named):
    store.add("one", "two", "three")
    for statement in statements:
        sql(log, statement)

    assert named in run_command(log.parent, "log", "verify", exit_code=1)


def test_nothing_is_chained_on_to_an_unreadable_event(store, run, log):
    store.add("one", "two")
    sql(log, *edit("state=x'ff'"))

    (refusal,) = run(store.append_all(note("next")))

    assert (refusal.message, store.log.head()) == ("Event 2 of the log is damaged.", 2)


def test_a_newer_format_is_refused_and_left_untouched(tmp_path, log):
    sql(log, f"PRAGMA user_version={FORMAT_VERSION + 1}")
    before = log.read_bytes()

    printed = run_command(tmp_path, "activity", exit_code=1)

    assert f"has format {FORMAT_VERSION + 1}; this release reads up to {FORMAT_VERSION}" in printed
    assert log.read_bytes() == before


def test_a_damaged_log_is_reported_and_left_untouched(tmp_path, log):
    log.write_bytes(b"not a database " * 1000)

    assert "log.sqlite is damaged" in run_command(tmp_path, "activity", exit_code=1)
    assert log.read_bytes() == b"not a database " * 1000
