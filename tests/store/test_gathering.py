"""On PostgreSQL, reads that wait together share their look-ups, and each still gets its own."""

import asyncio
import threading
from contextlib import closing

import pytest
from psycopg.errors import UndefinedColumn

from countermand.adapters.store import reading
from countermand.adapters.store.postgres import gathering
from countermand.application.changes.queries import Selection
from countermand.domain.changes.conditions import Condition
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import STAGE
from tests.store.notes import NoteStore, note
from tests.store.relay import Relay
from tests.support.postgres import query

pytestmark = pytest.mark.only_on("postgres")


async def together(store, queries):
    """Their answers, after they have all waited behind one other read."""
    begun, queued = threading.Event(), threading.Event()
    first = asyncio.create_task(store.read(lambda view: (begun.set(), queued.wait())))
    await asyncio.to_thread(begun.wait)
    answers = asyncio.gather(*map(store.read, queries), return_exceptions=True)
    await asyncio.sleep(0)
    queued.set()
    await first
    return await answers


def follow(stream):
    """Reads a stream, then the one that it names."""

    def read(view):
        first, second = view.log.history(stream)
        (named,) = view.log.latest([second.event.text, "missing"])
        return first.event.text, named.event.text, view.log.at({stream: 1}) == [first]

    return read


def fill(store, run, count):
    numbers = range(count)
    run(store.append_all(*(note(f"a{n}", f"first {n}") for n in numbers)))
    run(store.append_all(*(note(f"a{n}", f"b{n}", version=2) for n in numbers)))
    run(store.append_all(*(note(f"b{n}", f"named {n}") for n in numbers)))
    return [(f"first {n}", f"named {n}", True) for n in numbers]


def test_fifty_reads_take_the_round_trips_of_one(database_url, tmp_path, run):
    with closing(Relay(database_url)) as relay, closing(NoteStore(tmp_path, relay.url)) as store:
        expected = fill(store, run, 50)
        assert run(store.read(follow("a0"))) == expected[0]
        before = relay.round_trips

        assert run(together(store, [follow(f"a{n}") for n in range(50)])) == expected
        assert relay.round_trips - before <= 6


def test_a_read_that_fails_or_needs_more_does_not_disturb_the_others(store, database_url, run):
    expected = fill(store, run, 3)
    query(database_url, "UPDATE stored_events SET topic='unknown/1' WHERE originator_id='b1'")
    many = [f"b{n}" for n in range(2, gathering.MAX_KEYS + 3)]
    others = [lambda view: view.log.head(), lambda view: len(view.log.latest(many))]

    answers = run(together(store, [*map(follow, ("a0", "a1", "a2")), *others]))

    assert isinstance(answers.pop(1), KeyError)
    assert answers == [expected[0], expected[2], 9, 1]


def test_a_lost_connection_and_a_caller_that_gives_up_cost_the_others_nothing(
    database_url, tmp_path, run, monkeypatch
):
    monkeypatch.setattr(reading, "MAX_WAITING", 3)  # So the next round needs every place back.

    async def one_gives_up(store):
        def giving_up(view):
            loop.call_soon_threadsafe(impatient.cancel)
            return follow("a0")(view)

        loop, impatient = asyncio.get_running_loop(), asyncio.create_task(store.read(giving_up))
        await asyncio.wait([impatient])

    with closing(Relay(database_url)) as relay, closing(NoteStore(tmp_path, relay.url)) as store:
        expected = fill(store, run, 3)
        for _ in range(2):
            run(one_gives_up(store))
            run(store.read(follow("a0")))
            relay.cut(request=b'"b1"')

            assert run(together(store, [follow(f"a{n}") for n in range(3)])) == expected
            assert relay.has_cut


@pytest.mark.parametrize("most", [2, gathering.MAX_KEYS])
def test_shared_queries_give_each_workspace_all_of_its_own(world, monkeypatch, most):
    monkeypatch.setattr(gathering, "MAX_KEYS", most)
    store, homes = world.system.store, [world.workspace.id, world.new_workspace("Other").id]
    conditions = [], *([Condition("status", "any_of", [status])] for status in ("open", "won"))
    conditions += ([Condition("name", "any_of", ["Won"])], [Condition("name", "none_of", ["Won"])])
    selections = [Selection(home, STAGE, each) for home in homes for each in conditions]
    queries = [lambda view, each=each: view.records.ids(each) for each in selections * 2]

    apart = [world.run(store.read(query, is_long=True)) for query in queries]

    assert all(apart)
    assert len(apart[0]) > 3
    assert world.run(together(store, queries)) == apart


def test_a_query_that_fails_does_not_fail_those_after_it(world):
    store, stages = world.system.store, Selection(world.workspace.id, STAGE)
    ((generation,),) = query(
        world.database_url, "SELECT generation FROM checkpoints WHERE projection='records'"
    )
    query(world.database_url, f"ALTER TABLE record_deal_{generation} RENAME id TO damaged")
    queries = [
        lambda view: view.records.ids(Selection(world.workspace.id, DEAL)),
        lambda view: view.records.ids(stages),
        lambda view: view.position,
    ]

    failure, *others = world.run(together(store, queries))

    assert isinstance(failure, UndefinedColumn)
    assert others == [world.run(store.read(queries[1])), world.log_length()]


def test_work_on_a_large_event_holds_up_no_other_read(store, run):
    run(store.append_all(note("large", "x" * gathering.MAX_EVENT_BYTES), note("small", "small")))
    begun, overtaken = threading.Event(), threading.Event()

    def long_work(view):
        view.log.history("large")
        begun.set()
        return overtaken.wait(30)

    async def overtake():
        working = asyncio.create_task(store.read(long_work))
        await asyncio.to_thread(begun.wait)
        await store.read(lambda view: view.log.history("small"))
        overtaken.set()
        return await working

    assert run(overtake())
