import asyncio
import threading

import pytest

from countermand.adapters.store.errors import NotYetReadable
from countermand.adapters.store.sqlite import reading
from countermand.domain.refusals import Reason, Refusal
from tests.store.notes import note

LONG_QUERY = """
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
    SELECT max(i) FROM n"""


def where(query):
    """The query's answer, and whether it was given on the event loop."""
    return lambda view: (query(view), threading.current_thread() is threading.main_thread())


def head(view):
    return view.log.head()


@pytest.mark.only_on("sqlite")
def test_a_long_query_moves_off_the_event_loop_and_a_short_one_stays(store, run):
    long = where(lambda view: view.log.database.rows(LONG_QUERY))

    async def both():
        return await asyncio.gather(store.read(long), store.read(where(head)))

    assert run(both()) == [([(500_000,)], False), (0, True)]


def test_a_read_that_exhausts_an_iterator_fails_rather_than_hangs(store, run):
    read = store.read(lambda view: next(iter(())), is_long=True)

    with pytest.raises(RuntimeError, match="StopIteration"):
        run(asyncio.wait_for(read, 10))


@pytest.mark.only_on("sqlite")
def test_decoding_much_moves_off_the_event_loop(store, run, monkeypatch):
    monkeypatch.setattr(reading, "EVENT_LOOP_BUDGET_SECONDS", 60)
    store.add("small", "x" * 200_000)

    def length_at(position):
        return where(lambda view: len(view.log.at_positions([position])[0].event.text))

    assert run(store.read(length_at(1))) == (5, True)
    assert run(store.read(length_at(2))) == (200_000, False)


def test_a_read_sees_one_steady_moment(store, open_store, run):
    other = open_store()

    def around_a_commit(view):
        before = head(view)
        writer = threading.Thread(target=other.add, args=["meanwhile"])
        writer.start()
        writer.join()
        return before, head(view)

    assert run(store.read(around_a_commit)) == (0, 0)
    assert run(store.read(head)) == 1


def test_among_constant_reads_each_writer_sees_its_own_write(store, open_store, run):
    """Reads share snapshots, and none may be older than a write acknowledged before the read."""
    writers = [store, store, open_store()]

    async def read_constantly():
        while True:
            await store.read(lambda view: (view.activity, view.position))
            await asyncio.sleep(0)

    async def write_and_read(number):
        for version in range(1, 41):
            await writers[number].append(note(str(number), version=version))
            last, position = await store.read(
                lambda view: (view.log.latest([str(number)])[0], view.activity and view.position)
            )
            assert (last.version, position >= last.position) == (version, True)

    async def together():
        readers = [asyncio.create_task(read_constantly()) for _ in range(3)]
        await asyncio.gather(*map(write_and_read, range(len(writers))))
        assert all(reader.cancel() for reader in readers)

    run(together())


@pytest.mark.only_on("sqlite")
def test_reads_refuse_while_the_read_models_lack_a_saved_write(store, run):
    store.runner.database.execute("PRAGMA max_page_count=1")
    with pytest.raises(NotYetReadable):
        run(store.append(note("a", "x" * 50_000)))

    with pytest.raises(Refusal) as refused:
        run(store.read(lambda view: view.access))
    assert refused.value.reason is Reason.UNAVAILABLE

    store.runner.database.execute("PRAGMA max_page_count=100000")
    store.add("after")
    assert run(store.read(lambda view: view.access.has_users())) is False
    assert (len(store.projected()), store.checkpoint().error) == (2, None)


def test_a_commit_whose_process_died_before_projecting_it_is_picked_up(store, open_store, run):
    open_store()._recorder.commit([note("a", "orphan")])

    async def follow_until_level():
        following = asyncio.create_task(store.follow())
        async with asyncio.timeout(60):
            while not await store.read(lambda view: view.activity and view.position):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        following.cancel()

    run(follow_until_level())

    assert store.projected() == ["orphan"]
