import asyncio
from contextlib import closing
from functools import partial

import pytest
from msgspec.structs import replace

from countermand.adapters.store import store as store_module
from countermand.application.ports import Conflict, NewEvent, Watch
from countermand.domain.refusals import Reason, Refusal
from tests.store.notes import Noted, NoteStore, note
from tests.support.assistant import at_once
from tests.support.postgres import shared_server


def types(results):
    return [result and type(result) for result in results]


@pytest.mark.only_on("sqlite")
def test_simultaneous_appends_share_one_commit(store, run):
    statements = []
    store.log.database._connection.set_trace_callback(statements.append)
    texts = [str(number) for number in range(400)]

    results = run(store.append_all(*(note(f"note:{text}", text) for text in texts)))

    assert (results, statements.count("COMMIT")) == ([None] * 400, 1)
    assert store.logged() == store.projected() == texts


@pytest.mark.only_on("sqlite")
def test_the_log_is_synced_at_every_commit(store):
    pragma = store.log.database.rows
    full = 2

    assert pragma("PRAGMA synchronous") + pragma("PRAGMA journal_mode") == [(full,), ("wal",)]


class Unregistered(Noted, frozen=True):
    topic = "unregistered/1"


def with_second(append, version, event):
    return replace(append, events=[*append.events, NewEvent("bad", version, event)])


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        pytest.param(note("first"), Conflict, id="taken in this group"),
        pytest.param(note("bad", version=2), Conflict, id="ahead of its stream"),
        pytest.param(note("bad", event=Noted("", object())), TypeError, id="unencodable"),
        pytest.param(note("bad", "\ud800"), UnicodeError, id="lone surrogate"),
        pytest.param(note("bad\ud800"), Exception, id="unencodable stream"),
        pytest.param(note("bad", event=Noted(5)), ValueError, id="undecodable"),
        pytest.param(note("bad", event=Unregistered("")), KeyError, id="unknown topic"),
        pytest.param(replace(note("first"), expected={}), ValueError, id="unchecked"),
        pytest.param(with_second(note("bad"), 1, Noted("")), ValueError, id="version twice"),
        pytest.param(with_second(note("bad"), 3, Noted("")), ValueError, id="version hole"),
        pytest.param(with_second(note("bad"), 2, Noted(5)), ValueError, id="half good"),
    ],
)
def test_a_bad_append_writes_nothing_and_its_neighbours_commit(store, run, bad, error):
    before, failure, after = run(store.append_all(note("first", "a"), bad, note("last", "b")))

    assert (before, after, isinstance(failure, error)) == (None, None, True), failure
    assert store.logged() == store.projected() == ["a", "b"]
    assert store.log.first_break() is None


def test_a_stream_that_was_only_read_is_checked(store, open_store, run):
    run(open_store().append(note("elsewhere")))

    results = run(
        store.append_all(
            note("a", read={"elsewhere": 0}),
            note("b", read={"elsewhere": 1, "absent": 0}),
            note("c", read={"b": 0}),
            note("d", read={"a": 0}),
        )
    )

    assert [result and result.stream for result in results] == ["elsewhere", None, "b", None]


def test_a_watch_is_upset_only_by_a_matching_event_that_its_query_could_not_see(store, run):
    def watching(text, since):
        watch = Watch(since, lambda event: event.text == text)
        return note(f"{text} since {since}", watch=watch)

    store.add("seen", "unseen")

    results = run(
        store.append_all(
            watching("seen", 1),
            watching("seen", 0),
            watching("unseen", 1),
            watching("unseen", 2),
            note("neighbour", "same group"),
            watching("same group", 2),
        )
    )

    assert types(results) == [None, Conflict, Conflict, None, None, Conflict]


def test_of_stores_racing_for_each_version_exactly_one_wins(open_store):
    stores = [open_store() for _ in range(3)]

    async def race(store):
        return [(await store.append_all(note("one", version=v)))[0] for v in range(1, 41)]

    results = at_once([lambda store=store: asyncio.run(race(store)) for store in stores])

    assert [types(each).count(Conflict) for each in zip(*results, strict=True)] == [2] * 40
    assert (len(stores[0].projected()), stores[0].log.first_break()) == (40, None)


def test_stores_that_open_an_empty_place_together_all_succeed(tmp_path, database_url):
    def open_and_append(place, stream):
        with closing(NoteStore(*place)) as store:
            asyncio.run(store.append(note(stream)))

    for attempt in range(5):
        place = tmp_path / str(attempt), database_url and shared_server().new_url()
        at_once([partial(open_and_append, place, stream) for stream in "abcd"])
        with closing(NoteStore(*place)) as store:
            assert len(store.projected()) == 4


def test_a_caller_that_gives_up_does_not_disturb_its_neighbours(store, run):
    async def give_up():
        impatient, patient = (asyncio.create_task(store.append(note(s, s))) for s in "ab")
        await asyncio.sleep(0)
        impatient.cancel()
        await patient

    run(give_up())

    assert store.projected() == ["a", "b"]


@pytest.mark.only_on("sqlite")
def test_a_full_disk_refuses_the_group_and_the_log_goes_on_afterwards(store, run):
    pragma = store.log.database.rows
    pragma("PRAGMA max_page_count=1")

    refusals = run(store.append_all(note("a", "x" * 50_000), note("b")))
    pragma("PRAGMA max_page_count=100000")
    store.add("after")

    assert [refusal.message for refusal in refusals] == ["The store's disk is full."] * 2
    assert (store.projected(), store.log.first_break()) == (["after"], None)


def test_appends_past_the_queues_bound_are_refused(store, run, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_WAITING_APPENDS", 2)

    results = run(store.append_all(*(note(text, text) for text in "abc")))

    assert (types(results), results[2].reason) == ([None, None, Refusal], Reason.UNAVAILABLE)
    assert store.logged() == ["a", "b"]


def test_the_event_loop_reads_on_while_an_append_waits_for_the_lock(store, open_store, run):
    holder = open_store().log.database

    async def read_meanwhile():
        with holder.writing():
            appending = asyncio.create_task(store.append(note("a")))
            for _ in range(20):
                await asyncio.sleep(0.001)
                assert await store.read(lambda view: view.log.head()) == 0
            assert not appending.done()
        await appending

    run(read_meanwhile())

    assert store.log.head() == 1
