import pytest

from tests.support.process import Demo


@pytest.fixture
def demo(tmp_path):
    """Not started yet."""
    demo = Demo(tmp_path / "store")
    yield demo
    demo.kill()


@pytest.fixture
def served(tmp_path, database_url):
    demo = Demo(tmp_path / "served", database_url=database_url)
    try:
        yield demo.start()
    finally:
        demo.kill()
