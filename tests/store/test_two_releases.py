"""Two stores on one log, whose projections have different versions."""

import pytest

from countermand.domain.refusals import Refusal
from countermand.projections import replay


@pytest.fixture
def newer(open_store):
    newer = open_store(prepare=False)
    for projection in newer.runner.projections:
        projection.version = "next"
    replay.prepare(newer.runner)
    return newer


def reached(view):
    return view.access and view.position


def test_each_release_reads_what_the_other_acknowledged(store, newer, run):
    for count, (writer, reader) in enumerate([(store, newer), (newer, store)] * 2, start=1):
        writer.add("note")

        assert len(reader.projected()) == count - 1
        assert (run(reader.read(reached)), len(reader.projected())) == (count, count)


def test_a_read_does_not_chase_writes_that_came_after_it(store, newer, run, monkeypatch):
    newer.add("before")
    catch_up = store.runner.catch_up
    monkeypatch.setattr(store.runner, "catch_up", lambda: (catch_up(), newer.add("after")))

    assert run(store.read(reached)) == 1


def test_a_release_that_cannot_catch_up_refuses(store, newer, run, monkeypatch):
    newer.add("note")
    monkeypatch.setattr(store.runner, "catch_up", lambda: 1 / 0)

    with pytest.raises(Refusal, match="up to date"):
        run(store.read(reached))


def test_tables_that_another_release_left_cost_a_read_nothing(store, newer, run, monkeypatch):
    newer.add("note")
    monkeypatch.setattr(newer, "append", None)

    assert run(newer.read(reached)) == 1
