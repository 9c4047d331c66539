from datetime import UTC, datetime

import pytest


@pytest.fixture
def gps(world):
    """The admin's assistant, on the first of January of a year still to come."""
    world.clock.now = datetime(world.clock.now.year + 1, 1, 1, 12, tzinfo=UTC)
    return world.connect(connector="gps")


@pytest.fixture
def revenue(gps):
    return gps.call("create_objective", title="Revenue", target=1000, unit="USD")["id"]


@pytest.fixture
def other(world):
    """A second organization of the admin's, where they are a plain member."""
    workspace = world.new_workspace("Other")
    world.new_member("Avery", workspace=workspace)
    return workspace
