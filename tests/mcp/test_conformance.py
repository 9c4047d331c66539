"""The official conformance suite: each server scenario that needs none of its fixture tools."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.mcp.bearer_proxy import bearer_proxy
from tests.support.node import run_node, tool_path

BASELINE = Path(__file__).with_name("conformance-baseline.yml")

# The suite exits 0 for a scenario that it skips, so each comes with how many checks must pass.
SCENARIOS = [
    ("2025-11-25", "server-initialize", 2),
    ("2025-11-25", "ping", 2),
    ("2025-11-25", "tools-list", 3),
    ("2025-11-25", "prompts-list", 2),
    ("2025-11-25", "resources-list", 2),
    ("2025-11-25", "dns-rebinding-protection", 2),
    ("2026-07-28", "tools-list", 4),
    ("2026-07-28", "prompts-list", 2),
    ("2026-07-28", "resources-list", 2),
    ("2026-07-28", "dns-rebinding-protection", 2),
    ("2026-07-28", "http-header-validation", 14),
    ("2026-07-28", "caching", 7),
    ("2026-07-28", "sep-2164-resource-not-found", 4),
    ("2026-07-28", "server-stateless", 21),
]


@pytest.mark.parametrize(("revision", "scenario", "passes"), SCENARIOS)
def test_the_scenario_passes(assistant, tmp_path, revision, scenario, passes):
    with bearer_proxy(assistant.url, assistant.token) as url:
        run = run_node(
            tool_path("conformance"),
            *("server", "--url", url, "--spec-version", revision, "--scenario", scenario),
            *("--expected-failures", BASELINE, "--output-dir", tmp_path / "results"),
            home=tmp_path,
        )

    assert run.returncode == 0, run.stdout + run.stderr
    (report,) = (tmp_path / "results").glob("*/checks.json")
    statuses = Counter(check["status"] for check in json.loads(report.read_text()))
    assert statuses["SUCCESS"] >= passes, run.stdout
    assert statuses["WARNING"] == 0, run.stdout
