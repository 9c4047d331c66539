"""That the benchmark runs and checks its answers. Its figures are not tested."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from benchmarks import coverage
from benchmarks.activity import FILTERS
from benchmarks.gps import GPS_SINGLY
from benchmarks.load import Page, WrongAnswer, drive, tool_call
from benchmarks.pages import PAGES
from benchmarks.workloads import CONTESTS, SINGLY, has
from countermand.application.gps.connector import GPS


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
    assert {*SINGLY, *PAGES, *GPS_SINGLY, *trail, "log verify", "export at 500 events"} < set(rows)
    assert rows[-3:] == ["no rebuild", "rebuilding", "resident"]


def test_a_tool_or_a_page_with_no_timing_stops_it():
    calls = [tool_call(name, {}, has()) for name in GPS.tool_named if name != "get_timesheet"]

    with pytest.raises(click.ClickException, match=r"Nothing times get_timesheet\."):
        coverage.check_tools(GPS, calls)
    with pytest.raises(click.ClickException, match=r"/oauth/error, /records/{record:str}/edit, "):
        coverage.check_pages([Page("/records/deal:1?cursor=", "", "")])


def test_a_wrong_answer_stops_it(world, assistant):
    account = assistant.create("account", name="Alder")
    right = tool_call("fetch", {"id": account}, has(id=account), assistant.token)
    another_record = tool_call("fetch", {"id": account}, has(id="other"), assistant.token)
    a_refusal = tool_call("fetch", {"id": "other"}, has(), assistant.token)
    no_token = tool_call("fetch", {"id": account}, has())
    port = world.server.ports["signal"]

    assert len(asyncio.run(drive(port, [right] * 9, 2, 60)).answers) == 9
    for wrong in (another_record, a_refusal, no_token):
        with pytest.raises(WrongAnswer):
            asyncio.run(drive(port, [right] * 8 + [wrong], 2, 60))
