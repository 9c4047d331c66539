import pytest

from tests.support.process import Demo


@pytest.fixture
def demo(tmp_path):
    """Not started yet."""
    demo = Demo(tmp_path / "store")
    yield demo
    demo.kill()
