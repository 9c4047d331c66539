"""What becomes of a test whose program is not installed."""

import os

import pytest


def missing(reason):
    """Skips the test, but never in CI."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
