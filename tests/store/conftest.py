import asyncio
from contextlib import ExitStack, closing

import pytest

from tests.store.notes import NoteStore


@pytest.fixture
def open_store(tmp_path, database_url):
    """Each store that this opens has connections of its own, as another process would."""
    with ExitStack() as stores:
        yield lambda **options: stores.enter_context(
            closing(NoteStore(tmp_path, database_url, **options))
        )


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run
