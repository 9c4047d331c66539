from datetime import UTC, datetime

import pytest

from countermand.adapters import internet
from countermand.application.sources import schedule
from tests.sources.services import Outside


@pytest.fixture
def world(monkeypatch, make_world):
    """Its schedule reads only when told to. A server begins its first wait as it starts."""
    monkeypatch.setattr(schedule, "POLL_SECONDS", 10**6)
    return make_world()


@pytest.fixture(autouse=True)
def outside(world, monkeypatch):
    """Every test here has it, so that none can reach a real host. It is 10 March, next year."""
    world.clock.now = datetime(world.clock.now.year + 1, 3, 10, 12, tzinfo=UTC)
    with Outside(world.clock) as server:
        monkeypatch.setattr(internet, "INTERNET", server.open)
        yield server


@pytest.fixture
def gps(world):
    """Has the objective Revenue, for March."""
    gps, year = world.connect(connector="gps"), world.clock.now.year
    period = {"period_start": f"{year}-03-01", "period_end": f"{year}-03-31"}
    gps.call("create_objective", title="Revenue", target=1000, **period)
    return gps
