"""The runner and the replays. A race is staged by acting from inside a replay's progress report."""

import pytest

from countermand.domain.refusals import invalid
from countermand.projections import replay
from countermand.projections.projection import checkpoints
from tests.store.notes import note, sql

TEXTS = list("abcdefghij")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(replay, "BATCH_SIZE", 3)


def failing_at(bad, error=None):
    def word(text):
        if text == bad:
            raise error or ValueError("boom")
        return text

    return word


def once(action):
    pending = [action]
    return lambda *_: pending and pending.pop()()


def note_tables(store):
    return [name for name in store.runner.database.table_names() if name.startswith("notes_")]


@pytest.mark.parametrize("bad", "aej")
@pytest.mark.parametrize("error", [ValueError("boom"), invalid("text", "boom")], ids=repr)
def test_a_failing_projection_stops_at_the_event_and_resumes_there(open_store, bad, error):
    store, good = open_store(word=failing_at(bad, error)), TEXTS.index(bad)

    store.add(*TEXTS)
    store.add("later")

    stopped = store.checkpoint()
    assert (stopped.position, store.projected()) == (good, TEXTS[:good])
    assert stopped.error == f"event {good + 1}: {type(error).__name__}: {error}"
    assert {c.position for c in checkpoints(store.runner.database) if c != stopped} == {11}
    assert open_store(word=failing_at(bad, error)).checkpoint() == stopped
    fixed = open_store()
    assert (fixed.projected(), fixed.checkpoint().error) == ([*TEXTS, "later"], None)
    assert fixed.checkpoint().generation == stopped.generation


def test_a_projection_stays_stopped_for_others_until_its_retry_has_caught_up(open_store):
    server, seen = open_store(word=failing_at("b")), []
    server.add("a", "b")

    open_store(word=lambda text: seen.append(server.checkpoint().error) or text)

    assert seen == ["event 2: ValueError: boom"]


@pytest.mark.only_on("sqlite")
def test_an_event_that_cannot_be_decoded_stops_a_build_at_that_event(store, open_store, tmp_path):
    store.add(*TEXTS)
    sql(
        tmp_path / "log.sqlite",
        "UPDATE stored_events SET state=replace(CAST(state AS TEXT), '\"e\"', '5') WHERE rowid=5",
    )

    rebuilt = open_store(version="2")

    assert rebuilt.checkpoint().error.startswith("event 5: ValidationError")
    assert rebuilt.projected() == TEXTS[:4]


def test_only_a_change_of_version_rebuilds_at_start(store, open_store):
    store.add(*TEXTS)

    assert open_store(word=str.upper).projected() == TEXTS
    assert open_store(word=str.upper, version="2").projected() == [t.upper() for t in TEXTS]
    assert len(note_tables(store)) == 1


def test_a_lost_table_is_rebuilt_under_a_number_never_used_before(store, open_store):
    store.add(*TEXTS)
    before = store.checkpoint().generation
    store.runner.database.execute(f"DROP TABLE notes_{before}")

    assert open_store().projected() == TEXTS
    assert store.checkpoint().generation > before


def test_the_old_tables_serve_during_a_rebuild_and_writes_meanwhile_are_kept(store, open_store):
    store.add(*TEXTS)
    rebuilder, served = open_store(word=str.upper), []

    def write_and_read(*_):
        store.add("new")
        served.append(store.projected())

    assert replay.rebuild(rebuilder.runner, rebuilder.notes, write_and_read) is None

    assert len(served) > 1
    assert served == [TEXTS + ["new"] * (count + 1) for count in range(len(served))]
    store.add("after")
    assert store.projected() == [*map(str.upper, served[-1]), "after"]


def test_a_failed_rebuild_leaves_the_live_tables(store, open_store):
    store.add(*TEXTS)
    rebuilder = open_store(word=failing_at("e"))

    assert replay.rebuild(rebuilder.runner, rebuilder.notes) == "event 5: ValueError: boom"
    assert (store.projected(), len(note_tables(store))) == (TEXTS, 1)


def test_a_rebuild_that_is_overtaken_says_so_and_writes_none_of_the_others_rows(store, open_store):
    store.add(*TEXTS)
    newer = open_store(word=str.upper)

    def overtake_and_pause():
        with pytest.raises(ZeroDivisionError):
            replay.rebuild(newer.runner, newer.notes, lambda *_: 1 / 0)

    outcome = replay.rebuild(store.runner, store.notes, once(overtake_and_pause))
    assert (outcome, store.projected()) == (replay.SUPERSEDED, TEXTS)
    assert replay.rebuild(newer.runner, newer.notes) is None
    assert (store.projected(), len(note_tables(store))) == ([t.upper() for t in TEXTS], 1)


def test_a_build_that_was_cut_short_goes_on_from_its_checkpoint(store, open_store):
    store.add(*TEXTS)
    with pytest.raises(ZeroDivisionError):
        replay.prepare(open_store(version="2", prepare=False).runner, lambda *_: 1 / 0)

    resumed = open_store(version="2", word=str.upper)

    assert "".join(resumed.projected()) == "abcDEFGHIJ"


def test_a_build_that_another_process_finishes_is_not_done_twice(store, open_store):
    store.add(*TEXTS)
    first = open_store(version="2", prepare=False)

    replay.prepare(first.runner, once(lambda: open_store(version="2", word=str.upper)))

    assert ("".join(first.projected()), first.checkpoint().error) == ("abcDEFGHIJ", None)


def test_a_commit_that_is_projected_late_moves_no_checkpoint_back(store, open_store):
    recorded, _ = store._recorder.commit([note("slow", "slow")])
    open_store(prepare=False).add("fast")

    store.runner.catch_up(recorded)

    assert {(c.position, c.error) for c in checkpoints(store.runner.database)} == {(2, None)}
    assert store.projected() == ["slow", "fast"]


@pytest.mark.only_on("sqlite")
def test_verify_is_not_misled_by_writes_and_a_rebuild_meanwhile(store, open_store):
    store.add(*TEXTS)
    other = open_store(word=str.upper)

    def disturb():
        other.add("new")
        replay.rebuild(other.runner, other.notes)

    assert replay.verify(store.runner, store.notes, once(disturb)) == []
    assert "differs in 11 rows" in replay.verify(store.runner, store.notes)[0]


def test_verify_reports_a_replay_that_fails(store, open_store):
    store.add(*TEXTS)
    faulty = open_store(word=failing_at("e"))

    assert replay.verify(faulty.runner, faulty.notes) == [
        "events 1 to 10 cannot be replayed: ValueError('boom')"
    ]
