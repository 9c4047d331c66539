"""Which PostgreSQL set-ups are refused or corrected, and the format that is stored there."""

import json
import subprocess
import sys
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore

from countermand.adapters.settings import Settings
from countermand.adapters.store.log import FORMAT_VERSION
from countermand.adapters.store.postgres.log import table_statements
from tests.store.notes import NoteStore, note
from tests.support.postgres import PostgresServer, query, shared_server
from tests.support.world import run_command

pytestmark = pytest.mark.only_on("postgres")


@pytest.fixture
def refusal(tmp_path):
    """What a command that would make the store says about a URL."""
    arguments = "member", "add", "ada@example.com"
    return lambda url: run_command(tmp_path, *arguments, database_url=url, exit_code=1)


def with_setting(url, name, value):
    return url + quote(f" -c{name}={value}")


def test_the_librarys_statements_make_its_table_and_index_without_a_connection(database_url):
    """What we rely on beyond the library's documented interface."""
    ((schema,),) = query(database_url, "SELECT current_schema()")
    table, index = table_statements(schema)

    query(database_url, f"{table}; {index}")

    assert query(
        database_url,
        "SELECT column_name, data_type FROM information_schema.columns"
        " WHERE table_schema=current_schema() ORDER BY ordinal_position",
    ) == [
        ("originator_id", "text"),
        ("originator_version", "bigint"),
        ("topic", "text"),
        ("state", "bytea"),
        ("notification_id", "bigint"),
    ]
    assert "(originator_id, originator_version)" in table
    assert "(notification_id ASC)" in index


def test_the_librarys_own_recorder_reads_our_log(store, run, database_url):
    run(store.append_all(note("a", "one"), note("a", "lost"), note("a", "two", version=2)))
    ((schema,),) = query(database_url, "SELECT current_schema()")
    url = urlsplit(database_url)
    address = "postgres", url.hostname, url.port, url.username, url.password

    with closing(PostgresDatastore(*address, schema=schema, originator_id_type="text")) as source:
        found = PostgresApplicationRecorder(source).select_notifications(1, 10)

    assert [(n.id, n.originator_version, json.loads(n.state)["data"]["text"]) for n in found] == [
        (1, 1, "one"),
        (2, 2, "two"),
    ]


def test_log_verify_names_an_edited_event(store, database_url, tmp_path):
    store.add("one", "two", "three")
    query(database_url, "UPDATE stored_events SET topic='other/1' WHERE notification_id=2")

    printed = run_command(tmp_path, "log", "verify", database_url=database_url, exit_code=1)

    assert "Event 2 (other/1, version 1 of note:1) was edited" in printed


def test_a_newer_format_is_refused(store, database_url, refusal):
    query(database_url, "UPDATE store_format SET version=version+1")

    assert f"has format {FORMAT_VERSION + 1}; this release reads up to" in refusal(database_url)


def test_another_applications_events_are_not_taken_for_a_store(database_url, refusal):
    query(database_url, "CREATE TABLE stored_events (originator_id text)")

    assert '"stored_events" already exists' in refusal(database_url)


def test_a_command_that_only_reads_makes_no_store(database_url, tmp_path):
    printed = run_command(tmp_path, "activity", database_url=database_url, exit_code=1)

    assert "There is no store in the PostgreSQL database" in printed
    assert query(database_url, "SELECT FROM pg_tables WHERE schemaname=current_schema()") == []


@pytest.mark.parametrize(
    ("name", "given", "used"),
    [
        ("synchronous_commit", "off", "on"),
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("default_transaction_isolation", "serializable", "read committed"),
        ("lock_timeout", "0", "1min"),
    ],
)
def test_a_setting_that_would_break_a_guarantee_is_overridden(
    database_url, tmp_path, name, given, used
):
    with closing(NoteStore(tmp_path, with_setting(database_url, name, given))) as store:
        for database in (store.log.database, store.runner.database):
            assert database.rows(f"SHOW {name}") == [(used,)]


def test_a_server_without_fsync_and_a_replica_are_refused(refusal):
    with PostgresServer(fsync="off") as server:
        assert "fsync is off" in refusal(server.url())

        server.settings["fsync"] = "on"
        (server.folder / "data" / "standby.signal").touch()
        server.restart()
        assert "read-only, or a replica" in refusal(server.url())


def test_another_encoding_and_a_missing_schema_are_refused(refusal):
    server = shared_server()
    query(server.url(), "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")

    assert "encoding is not UTF8" in refusal(server.url("latin"))
    assert "names no schema" in refusal(server.url(schema="absent"))


def test_text_sorts_by_code_point_whatever_the_databases_locale(make_world):
    server = shared_server()
    query(server.url(), "CREATE DATABASE icu LOCALE_PROVIDER icu ICU_LOCALE en TEMPLATE template0")
    assistant = make_world(database_url=server.url("icu")).connect()
    names = ["_z", "a b", "ab", "zed", "été"]
    for name in reversed(names):
        assistant.create("account", name=name)

    listed = assistant.call("list_records", kind="account", sort_by="name", order="asc")

    assert [record["name"]["untrusted"] for record in listed["records"]] == names
    assert len(assistant.call("search", query="ze")["results"]) == 1


@pytest.mark.parametrize(
    ("password", "said"),
    [
        ("hush", "password authentication failed"),
        ("hush%zzhush", "percent-encoded"),
        ("hush hush", "percent-encoded"),
        ("hush@hush", "percent-encoded"),
        ("hush/hush", "percent-encoded"),
    ],
)
def test_no_error_shows_the_password(refusal, caplog, password, said):
    server = shared_server()
    url = server.url().replace(server.password, password)

    printed = refusal(url)

    assert said in printed
    assert "hush" not in printed + caplog.text + repr(Settings(database_url=url))


def test_a_store_on_sqlite_does_not_load_the_driver(tmp_path):
    script = """
import sys
from countermand.adapters.cli.main import main
main(["member", "add", "ada@example.com", "--data", sys.argv[1]], standalone_mode=False)
sys.exit("psycopg" in sys.modules)"""

    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, capture_output=True)

    assert (tmp_path / "log.sqlite").exists()
