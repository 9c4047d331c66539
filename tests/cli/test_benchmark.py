"""That the benchmark runs and checks its answers. Its figures are not tested."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.activity import FILTERS
from benchmarks.gps import GPS_SINGLY
from benchmarks.load import WrongAnswer, drive, tool_call
from benchmarks.workloads import CONTESTS, SINGLY, has


def test_every_part_runs():
    options = ["--records", "100", "--events", "500", "--seconds", "0.05", "--soak-seconds", "0.05"]
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks", *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )

    assert run.returncode == 0, run.stderr
    rows = re.findall(r"^(\S.*?)  +\d", run.stdout, re.MULTILINE)
    trail = [f"activity page, filter: {name}" for name in FILTERS]
    assert rows[:4] == ["records", *CONTESTS, "apply_change"]
    assert {*SINGLY, *GPS_SINGLY, *trail, "evidence verify", "export at 500 events"} < set(rows)
    assert rows[-3:] == ["no rebuild", "rebuilding", "resident"]


@pytest.mark.parametrize("fault", ["another record", "a refusal", "no token"])
def test_a_wrong_answer_stops_it(world, assistant, fault):
    account = assistant.create("account", name="Alder")
    right = tool_call("fetch", {"id": account}, has(id=account), assistant.token)
    wrong = {
        "another record": tool_call("fetch", {"id": account}, has(id="other"), assistant.token),
        "a refusal": tool_call("fetch", {"id": "other"}, has(), assistant.token),
        "no token": tool_call("fetch", {"id": account}, has()),
    }[fault]
    port = world.server.ports["signal"]

    assert len(asyncio.run(drive(port, [right] * 9, 2, 60)).answers) == 9
    with pytest.raises(WrongAnswer):
        asyncio.run(drive(port, [right] * 8 + [wrong], 2, 60))
