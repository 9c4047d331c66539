"""The runner and the replays. A race is staged by acting from inside a replay's progress report."""

import pytest

from countermand.adapters.store.sqlite import database as sqlite_database
from countermand.domain.refusals import invalid
from countermand.projections import filling, generations, replay
from countermand.projections.differences import differences
from countermand.projections.projection import State, checkpoints
from countermand.projections.sql import Table, Tables
from tests.store.notes import Notes, note, sql

TEXTS = list("abcdefghij")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(filling, "BATCH_SIZE", 3)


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
    assert store.projected() == TEXTS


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
    assert (store.projected(), len(note_tables(store))) == ([t.upper() for t in TEXTS], 2)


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
    committed = store._recorder.commit([note("slow", "slow")])
    open_store(prepare=False).add("fast")

    store.runner.take(committed.recorded, committed.link)

    assert {(c.position, c.error) for c in checkpoints(store.runner.database)} == {(2, None)}
    assert store.projected() == ["slow", "fast"]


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


def cut_short(store):
    with pytest.raises(ZeroDivisionError):
        replay.rebuild(store.runner, store.notes, lambda *_: 1 / 0)


@pytest.mark.parametrize(("afresh", "rows"), [(False, "abcDEFGHIJ"), (True, "ABCDEFGHIJ")])
def test_a_rebuild_that_was_cut_short_resumes_unless_told_not_to(store, open_store, afresh, rows):
    store.add(*TEXTS)
    cut_short(store)
    fixed = open_store(word=str.upper)

    replay.swap(fixed.runner, [replay.begin(fixed.runner, fixed.notes, afresh=afresh)])

    assert "".join(store.projected()) == rows


def test_a_comparison_counts_only_wrong_rows_although_writes_go_on(store, open_store, monkeypatch):
    store.add(*TEXTS)
    fixed = open_store(word=lambda text: text.replace("c", "C"))
    candidate, rehearsal = replay.begin(fixed.runner, fixed.notes), fixed.runner.database.rehearsal
    slip_in = once(lambda: store.add("after the lock"))
    monkeypatch.setattr(fixed.runner.database, "rehearsal", lambda: slip_in() or rehearsal())

    (found,) = replay.compare(fixed.runner, candidate, once(lambda: store.add("new")))

    assert str(found) == "notes differs in 2 rows: 3 (text); 12 (text)"
    assert store.projected()[:10] == TEXTS


def test_a_difference_says_what_is_wrong_with_each_row(store):
    (table,), database = Notes.tables, store.runner.database
    live, replayed = Tables(database, "live"), Tables(database, "replayed")
    for tables, rows in (
        (live, [(1, None), (2, None), (3, "x"), (5, "x"), (6, "x")]),
        (replayed, [(1, None), (2, "x"), (3, None), (4, None), (6, "x")]),
    ):
        tables.create(table)
        tables.put(table, rows)

    (found,) = differences(store.notes, live, replayed)

    assert found.rows == 4
    assert sorted(found.examples) == ["2 (text)", "3 (text)", "4 (missing)", "5 (extra)"]


def test_a_rollback_catches_the_old_tables_up_and_can_be_rolled_back(store, open_store):
    store.add("old")
    faulty = open_store(word=str.upper)
    replay.rebuild(faulty.runner, faulty.notes)
    faulty.add(*TEXTS)

    replay.swap(store.runner, [replay.kept(store.runner, store.notes)])
    assert store.projected() == ["old", *TEXTS]

    replay.swap(store.runner, [replay.kept(store.runner, store.notes)])
    assert store.projected() == ["OLD", *map(str.upper, TEXTS)]


def test_a_swap_of_several_takes_all_or_none(store, open_store):
    store.add(*TEXTS)
    runner = open_store(word=failing_at("j")).runner
    before = runner.live()

    with pytest.raises(replay.Stopped, match="event 10"):
        replay.swap(runner, [replay.begin(runner, each) for each in runner.projections])

    assert runner.live() == before


@pytest.mark.only_on("sqlite")
def test_however_many_rebuilds_and_releases_few_tables_are_kept(store, open_store):
    store.add(*TEXTS)
    for version in "234":
        newest = open_store(version=version)
        newest.add("new")
        for _ in range(3):
            replay.rebuild(newest.runner, newest.notes)

    kept = [(c.version, c.state) for c in checkpoints(store.runner.database)]
    assert sorted(each for each in kept if each[0] in list("234")) == [
        ("3", State.LIVE),
        ("4", State.LIVE),
        ("4", State.KEPT),
    ]
    assert len(note_tables(store)) == 3


@pytest.mark.only_on("sqlite")
def test_a_large_table_is_dropped_in_steps_that_any_process_can_finish(
    store, open_store, monkeypatch
):
    monkeypatch.setattr(sqlite_database, "ROWS_DROPPED_AT_ONCE", 4)
    monkeypatch.setattr(sqlite_database, "ROWS_DELETED_AT_ONCE", 4)
    store.add(*TEXTS)
    old = store.checkpoint()
    replay.rebuild(store.runner, store.notes)
    other, left = open_store(), []
    replay.discard(store.runner, lambda each: each.state == State.KEPT)

    def write_and_count(*_):
        other.add("new")
        left.append(other.runner.database.rows(f"SELECT count(*) FROM {old.tables}")[0][0])
        if len(left) == 2:
            generations.sweep(other.runner.database, replay.silently)

    generations.sweep(store.runner.database, write_and_count)

    assert (left, note_tables(store)) == ([6, 2], [store.checkpoint().tables])


@pytest.mark.only_on("sqlite")
def test_a_third_release_spares_the_one_that_still_runs(store, open_store):
    open_store(version="2")
    store.add(*TEXTS)

    open_store(version="3")

    assert (store.projected(), len(note_tables(store))) == (TEXTS, 2)


@pytest.mark.parametrize("reason", ["another release ran", "it had stopped"])
def test_live_tables_that_are_far_behind_catch_up_in_steps(open_store, reason):
    store, steps = open_store(word=failing_at("a")), []
    (store if reason == "it had stopped" else open_store(version="2")).add(*TEXTS)
    returning = open_store(prepare=False)

    replay.prepare(returning.runner, lambda *_: steps.append(store.checkpoint()))

    assert [step.position for step in steps] == [3, 6, 9]
    assert {bool(step.error) for step in steps} == {reason == "it had stopped"}
    assert (store.projected(), store.checkpoint().error) == (TEXTS, None)


@pytest.mark.parametrize(("cause", "position"), [("size", 6), ("a write", 3), ("the end", 9)])
@pytest.mark.only_on("sqlite")
def test_indexes_are_made_while_the_tables_are_small(store, monkeypatch, cause, position):
    store.add(*TEXTS)
    table = Table("notes", Notes.tables[0].columns, indexes=[("text",)])
    monkeypatch.setattr(store.notes, "tables", (table,))
    monkeypatch.setattr(filling, "MAX_EVENTS_UNINDEXED", 6 if cause == "size" else 100)
    candidate, made_at, create = replay.begin(store.runner, store.notes), [], Tables.create_index

    def noting(tables, *arguments):
        made_at.append(generations.numbered(tables.database, candidate.checkpoint.generation))
        create(tables, *arguments)

    monkeypatch.setattr(Tables, "create_index", noting)
    replay.swap(store.runner, [candidate], once(lambda: cause == "a write" and store.add("new")))

    assert made_at[0].position == position
