"""The chaos run, and proof that its checker can fail."""

import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from chaos import faults
from chaos.faults import FAULTS
from chaos.history import History, Read, Write, violations
from chaos.run import Plan, run
from tests.support import postgres, redis
from tests.support.process import wait_until

ROOT = Path(__file__).parents[2]


def sound_history():
    """Two receipts, then a write that was never answered, which either node may or may not show."""
    return History(
        writes=[
            Write("deals", "first", 1, 2, {"change:1"}),
            Write("deals", "second", 3, 5, {"change:2"}),
            Write("deals", "unanswered", 7),
        ],
        reads=[Read("deals", 0, 4, 6, 1), Read("deals", 1, 6, 6.5, 2), Read("deals", 0, 8, 9, 3)],
        stored=["first", "second"],
    )


def reading(history, value):
    history.reads[1] = replace(history.reads[1], value=value)


@pytest.mark.parametrize(
    ("plant", "verdicts"),
    [
        (lambda history: None, []),
        (lambda history: history.stored.append("unanswered"), []),
        (lambda history: history.stored.remove("second"), ["lost"]),
        (lambda history: history.stored.append("first"), ["twice"]),
        (lambda history: history.writes[0].changes.add("change:3"), ["twice"]),
        (lambda history: reading(history, 3), ["twice"]),
        (lambda history: reading(history, 1), ["stale"]),
        (lambda history: history.stored.append("unheard of"), ["phantom"]),
    ],
)
def test_the_checker_names_a_fault_planted_in_a_history(plant, verdicts):
    history = sound_history()

    plant(history)

    assert [found.partition(":")[0] for found in violations(history)] == verdicts


@pytest.fixture
def binaries():
    redis.binary()
    postgres.binaries()


def test_a_short_run_with_every_kind_of_fault_breaks_no_guarantee(binaries):
    command = [sys.executable, "-m", "chaos", "--clients", "2", "--faults", str(len(FAULTS))]

    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert all(fault.__name__.replace("_", " ") in ended.stdout for fault in FAULTS)


def test_a_run_catches_rows_that_go_missing_from_a_live_store(binaries, tmp_path, monkeypatch):
    def rows_deleted(cluster, chance):
        url = cluster.postgres.url()
        find = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE tablename ~ %s"
        ((deals,),) = postgres.query(url, find, "^record_deal_[0-9]+$")
        wait_until(lambda: postgres.query(url, f"SELECT count(*) FROM {deals}")[0][0] >= 10)
        postgres.query(url, f"DELETE FROM {deals}")

    monkeypatch.setattr(faults, "FAULTS", [rows_deleted])

    found = violations(
        run(Plan(1, faults=1, clients=2, workers=1, max_seconds=300), tmp_path, print)
    )

    assert {each.partition(":")[0] for each in found} == {"lost", "stale", "failed"}
    assert any("`projections verify` failed" in each for each in found)
