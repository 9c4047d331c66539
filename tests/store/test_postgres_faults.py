"""Connections that drop, a server that restarts, locks that are held and a disk that fills."""

import asyncio
import threading
from contextlib import closing

import pytest

from countermand.adapters.store import recorder
from countermand.adapters.store.errors import CommitInDoubt, NotYetReadable
from countermand.application.ports import Conflict
from countermand.domain.refusals import Reason, Refusal
from countermand.projections import replay
from tests.store.notes import NoteStore, note
from tests.store.relay import Relay
from tests.support.postgres import PostgresServer, query
from tests.support.process import wait_until

pytestmark = pytest.mark.only_on("postgres")
COMMITTED = b"COMMIT\0"


@pytest.fixture
def relay(database_url):
    with closing(Relay(database_url)) as relay:
        yield relay


@pytest.fixture
def relayed(relay, tmp_path):
    with closing(NoteStore(tmp_path, relay.url)) as store:
        yield store


def before_inserts(url, table, statement):
    query(
        url,
        f"CREATE FUNCTION fault() RETURNS trigger AS $$ BEGIN {statement}; RETURN NEW; END $$"
        f" LANGUAGE plpgsql; CREATE TRIGGER fault BEFORE INSERT ON {table}"
        " FOR EACH ROW EXECUTE FUNCTION fault()",
    )


def head(view):
    return view.log.head()


def test_a_commit_whose_answer_was_lost_is_acknowledged_once(relay, relayed, run):
    relay.cut(answer=COMMITTED)

    first, taken, last = run(relayed.append_all(note("a", "a"), note("a"), note("b", "b")))

    assert (relay.has_cut, first, type(taken), last) == (True, None, Conflict, None)
    assert relayed.logged() == relayed.projected() == ["a", "b"]


def test_a_commit_that_never_arrived_is_refused_and_can_be_made_again(relay, relayed, run):
    relay.cut(request=b"never arrives")

    (refusal,) = run(relayed.append_all(note("a", "never arrives")))
    run(relayed.append(note("a", "again")))

    assert "nothing was changed" in refusal.message
    assert relayed.logged() == ["again"]


def test_a_commit_still_under_way_when_its_connection_drops_is_waited_for(
    relay, relayed, run, database_url
):
    before_inserts(database_url, "stored_events", "RAISE INFO 'inserting'; PERFORM pg_sleep(0.5)")
    relay.cut(answer=b"inserting")

    (failure,) = run(relayed.append_all(note("a", "slow")))

    with relayed.log.database.writing():  # By now the lost session has certainly ended.
        assert (relay.has_cut, relayed.logged()) == (True, [] if failure else ["slow"])


def test_a_commit_that_cannot_be_looked_up_is_reported_as_in_doubt(
    relay, relayed, run, monkeypatch
):
    monkeypatch.setattr(recorder, "SETTLING_SECONDS", 0.2)
    relay.cut(answer=COMMITTED, stay_down=True)

    with pytest.raises(CommitInDoubt):
        run(relayed.append(note("a", "a")))
    relay.is_down = False

    with pytest.raises(Conflict):
        run(relayed.append(note("a", "a")))
    assert relayed.logged() == relayed.projected() == ["a"]


def test_a_connection_lost_while_projecting_delays_the_receipt_only(relay, relayed, store, run):
    relay.cut(request=b"PROJECTED")
    relayed.notes.word = str.upper

    run(relayed.append(note("a", "projected")))

    assert (relay.has_cut, store.projected()) == (True, ["PROJECTED"])


def test_a_full_disk_refuses_the_group_and_the_log_goes_on_afterwards(store, run, database_url):
    before_inserts(database_url, "stored_events", "RAISE disk_full")

    refusals = run(store.append_all(note("a"), note("b")))
    query(database_url, "DROP FUNCTION fault CASCADE")
    store.add("after")

    assert [refusal.message for refusal in refusals] == ["The store's disk is full."] * 2
    assert (store.projected(), store.log.first_break()) == (["after"], None)


def test_no_receipt_is_given_for_what_another_node_could_not_read(store, run, database_url):
    before_inserts(database_url, f"notes_{store.checkpoint().generation}", "RAISE disk_full")

    with pytest.raises(NotYetReadable):
        run(store.append(note("a", "a")))
    query(database_url, "DROP FUNCTION fault CASCADE")
    store.add("b")

    assert (store.projected(), store.checkpoint().error) == (["a", "b"], None)


def test_a_statement_that_fails_late_is_still_traced_to_its_event(store, database_url):
    table = f"notes_{store.checkpoint().generation}"
    query(database_url, f"ALTER TABLE {table} ADD CHECK (text <> 'bad')")

    store.add("a", "bad", "c")

    assert store.projected() == ["a"]
    assert store.checkpoint().error.startswith("event 2: CheckViolation")


def test_a_wait_for_the_lock_ends_in_a_refusal(store, open_store, run):
    store.log.database.execute("SET lock_timeout='50ms'")

    with open_store().log.database.writing():
        (refusal,) = run(store.append_all(note("a")))
    store.add("after")

    assert (refusal.message, store.logged()) == ("The store is busy.", ["after"])


def test_a_slow_commit_is_not_overtaken_and_is_projected(store, open_store, database_url):
    fast = open_store()
    before_inserts(database_url, "stored_events", "PERFORM pg_sleep(1) WHERE NEW.originator_id='s'")
    slow = threading.Thread(target=asyncio.run, args=[store.append(note("s", "slow"))])
    slow.start()
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event='PgSleep'"
    wait_until(lambda: query(database_url, sleeping) or not slow.is_alive())

    fast.add("fast")

    assert fast.projected() == ["slow", "fast"]
    slow.join()


def test_a_read_whose_table_is_dropped_starts_again(store, open_store, run):
    other, attempts = open_store(), []

    def around_a_rebuild(view):
        attempts.append(view.access)
        while len(attempts) == 1 and view.access.revision[0] in generations():
            replay.rebuild(other.runner, other.runner.projections[0])
        return view.access.has_users()

    def generations():
        return [row[0] for row in other.runner.database.rows("SELECT generation FROM checkpoints")]

    assert (run(store.read(around_a_rebuild)), len(attempts)) == (False, 2)


def test_no_read_runs_on_the_event_loop(store, run):
    assert run(store.read(lambda view: threading.current_thread())) != threading.main_thread()


def test_calls_are_refused_while_the_server_is_away_and_work_once_it_is_back(tmp_path, run, caplog):
    with PostgresServer() as server, closing(NoteStore(tmp_path, server.url())) as store:
        store.add("before")
        assert run(store.read(head)) == 1
        server.stop(crash=True)

        for call in (store.read(head), store.append(note("a"))):
            with pytest.raises(Refusal, match="cannot be reached") as refused:
                run(call)
            assert refused.value.reason is Reason.UNAVAILABLE
        server.start()
        store.add("after")
        assert run(store.read(head)) == 2

        server.restart()  # Unnoticed, so every connection is found dead by its next call.
        run(store.append(note("a", "unnoticed")))
        assert run(store.read(head)) == 3
        assert store.projected() == ["before", "after", "unnoticed"]
        assert server.password not in caplog.text


def test_a_commit_and_its_projection_take_few_round_trips_however_many_events(relay, relayed, run):
    before = relay.round_trips

    run(relayed.append_all(*(note(f"note:{number}") for number in range(50))))

    assert relay.round_trips - before <= 4
