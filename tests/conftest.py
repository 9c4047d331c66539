import gc
import os
from contextlib import ExitStack
from functools import cache

import pytest
from litestar import Litestar

from countermand.adapters.cli import pacing
from countermand.adapters.web import app
from tests.support.postgres import shared_server
from tests.support.world import World

# The suites that touch storage behaviour. The rest run on SQLite alone.
ON_BOTH_DATABASES = (
    "tests.access.test_tokens",
    "tests.activity.",
    "tests.cli.test_backups",
    "tests.cli.test_rebuilding",
    "tests.erasure.test_erasing",
    "tests.gps.",
    "tests.importing.test_columns",
    "tests.importing.test_importing",
    "tests.importing.test_kinds",
    "tests.importing.test_round_trip",
    "tests.rewind.test_histories",
    "tests.rewind.test_rules",
    "tests.mail.test_across_nodes",
    "tests.proof.test_tampering",
    "tests.signal.",
    "tests.sources.test_credentials",
    "tests.sources.test_schedule",
    "tests.store.",
)


# These start processes and take longest, so no worker should begin one as the others end.
FIRST = ("tests/nodes/", "tests/cli/")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(FIRST))


def pytest_generate_tests(metafunc):
    if "database_url" not in metafunc.fixturenames:
        return
    if only := metafunc.definition.get_closest_marker("only_on"):
        metafunc.parametrize("database_url", only.args, indirect=True)
    elif metafunc.module.__name__.startswith(ON_BOTH_DATABASES):
        metafunc.parametrize("database_url", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_developers():
    """They could point at a real database or mail server."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("COUNTERMAND_"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def _cheap_worlds():
    """Building the routes is half of a world's cost, and most tests call only /mcp."""

    def when_first_asked(*routes, **options):
        built = cache(lambda: Litestar(*routes, **options))
        return lambda *request: built()(*request)

    gc.freeze()
    gc.set_threshold(20_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app, "Litestar", when_first_asked)
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_priority():
    """Or a command that gives way to other processes would be starved by the other tests."""
    pacing.lower_priority()


@pytest.fixture
def database_url(request):
    """An empty schema on PostgreSQL, or None for SQLite."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield None
    else:
        with shared_server().schema() as url:
            yield url


@pytest.fixture
def make_world(tmp_path, database_url):
    """Starts a server with chosen connectors or settings."""
    with ExitStack() as worlds:

        def make(**options):
            world = World(tmp_path / "store", **{"database_url": database_url} | options)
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
