"""Probes, metrics and the log, as a balancer, Prometheus and an operator see them."""

import asyncio
import json
import logging
import re

import pytest

from countermand.adapters.monitoring import health
from countermand.adapters.monitoring.logs import JsonFormatter
from countermand.application.access.callers import Caller
from countermand.domain.refusals import Overloaded, unavailable
from countermand.projections.access.access import AccessProjection
from countermand.projections.changes.search import SearchProjection
from tests.store.test_faulty_read_models import crash
from tests.support.serving import get, metric


@pytest.fixture
def world(make_world):
    return make_world(monitor_port=0)


@pytest.fixture
def monitor(world):
    return f"http://127.0.0.1:{world.server.monitor_port}"


def probed(url, **options):
    response = get(url, **options)
    return response.status_code, response.json()


def test_a_balancer_may_probe_by_address_but_metrics_are_not_public(world, monitor):
    origin, by_address = world.site().origin, {"Host": "node-1.example"}

    assert probed(f"{origin}/livez", headers=by_address) == (200, {"status": "alive"})
    assert probed(f"{origin}/readyz", headers=by_address) == (200, {"status": "ready"})
    assert [get(f"{at}/metrics").status_code for at in (origin, monitor)] == [404, 200]
    assert get(f"{monitor}/mcp").status_code == 404


def test_calls_refusals_and_commits_are_counted(assistant, monitor):
    commits = metric(monitor, "commit_seconds_count")

    assistant.create("account", name="Alder")
    assistant.refused("not_found", "fetch", id=f"deal:{'0' * 24}")

    assert metric(monitor, "calls_total", connector="signal") == 3
    assert metric(monitor, "calls_total", tool="apply_change") == 1
    assert metric(monitor, "refusals_total", reason="not_found") == 1
    assert metric(monitor, "commit_seconds_count") == commits + 2


def test_a_failed_projection_is_named_only_in_private(world, assistant, monitor, monkeypatch):
    token = assistant.preview("create_account", name="Alder")["token"]
    before = world.log_length()
    monkeypatch.setattr(SearchProjection, "apply", crash)
    assistant.call("apply_change", token=token)

    status, detail = probed(f"{monitor}/readyz")

    error, behind = f"event {before + 1}: ValueError: boom", world.log_length() - before
    assert (status, detail["status"]) == (200, "degraded")
    assert detail["projections"]["search"] == {"position": before, "behind": behind, "error": error}
    assert probed(f"{world.site().origin}/readyz") == (200, {"status": "degraded"})
    assert metric(monitor, "projection_lag_events") == behind
    assert metric(monitor, "projection_failed") == 1
    assert metric(monitor, "projection_failure_info", projection="search", error=error) == 1


def test_without_access_checks_it_is_not_ready(world, monkeypatch):
    monkeypatch.setattr(AccessProjection, "apply", crash)
    world.command("member", "add", "new@example.com")

    assert probed(f"{world.site().origin}/readyz") == (503, {"status": "unavailable"})


@pytest.mark.parametrize("hangs", [False, True])
def test_without_its_store_it_is_alive_but_not_ready(world, monitor, monkeypatch, hangs):
    is_back = asyncio.Event()

    async def away(query):
        if hangs:
            await is_back.wait()
        raise unavailable("The database cannot be reached.")

    async def come_back():
        is_back.set()

    with monkeypatch.context() as fault:
        fault.setattr(health, "TIMEOUT_SECONDS", 0.05)
        fault.setattr(world.system.store, "read", away)

        assert probed(f"{world.site().origin}/readyz") == (503, {"status": "unavailable"})
        assert (get(f"{monitor}/livez").status_code, metric(monitor, "store_up")) == (200, 0)
    world.run(come_back())

    assert (get(f"{monitor}/readyz").status_code, metric(monitor, "store_up")) == (200, 1)


def test_a_full_queue_of_reads_does_not_make_it_unready(world, monkeypatch):
    read, is_full = world.system.store.read, [False, True, True]

    async def crowded(query):
        if query is health._standings and is_full.pop():
            raise Overloaded
        return await read(query)

    monkeypatch.setattr(world.system.store, "read", crowded)

    assert (probed(f"{world.site().origin}/readyz"), is_full) == ((200, {"status": "ready"}), [])


@pytest.mark.parametrize(
    ("connector", "code", "tool"),
    [("signal", "tool_failed", "list_deals"), ("gps", "internal", "list_goals")],
)
def test_the_log_has_a_refusals_reference_and_no_secret(
    world, caplog, monkeypatch, connector, code, tool
):
    assistant = world.connect(connector=connector)

    def fail(*_):
        secrets = f"{assistant.token} postgresql://app:hunter@2@db/app password=hunter2"
        raise ValueError(f"Quoting {secrets} and \ud800")

    monkeypatch.setattr(Caller, "check_scope", fail)
    # Kept from pytest's own report, which cannot carry a lone surrogate between processes.
    logger = logging.getLogger("countermand")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)

    refusal = assistant.refused(code, tool)

    (line,) = map(JsonFormatter().format, caplog.records)
    entry = json.loads(line)
    assert re.findall(r"reference (\w+)", refusal["message"]) == [entry["reference"]]
    assert (entry["level"], "\n" in line) == ("ERROR", False)
    assert entry["traceback"].endswith(
        r"Quoting [hidden] postgresql://[hidden]@db/app password=[hidden] and \ud800"
    )
