from contextlib import ExitStack

import pytest

from tests.support.world import World


@pytest.fixture
def make_world(tmp_path):
    """Starts a server with chosen connectors or settings."""
    with ExitStack() as worlds:

        def make(**options):
            world = World(tmp_path / "store", **options)
            worlds.callback(world.stop)
            return world

        yield make


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def assistant(world):
    """The admin's assistant, which may make changes."""
    return world.connect()
