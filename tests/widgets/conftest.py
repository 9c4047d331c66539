import pytest

from countermand.adapters.demo import add_samples
from tests.support.world import World
from tests.widgets.host import apps_host


@pytest.fixture(scope="module")
def demo_world(tmp_path_factory):
    """Holds the demo's data. Tests share it, so each changes only records of its own."""
    world = World(tmp_path_factory.mktemp("widgets") / "store")
    for connector in world.system.connectors.values():
        world.run(add_samples(world.system, connector, world.workspace, world.admin))
    yield world
    world.stop()


@pytest.fixture(scope="module")
def signal(demo_world):
    return demo_world.connect()


@pytest.fixture(scope="module")
def gps(demo_world):
    return demo_world.connect(connector="gps")


@pytest.fixture(scope="module")
def _browser(demo_world, tmp_path_factory):
    with apps_host(demo_world, tmp_path_factory.mktemp("host")) as host:
        yield host


@pytest.fixture
def host(_browser):
    """Fails the test if a widget threw, logged an error or asked the network for anything."""
    _browser.faults.clear()
    yield _browser
    assert _browser.faults == []
