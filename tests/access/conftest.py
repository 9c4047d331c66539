import pytest

from tests.support.oauth import signed_in


@pytest.fixture
def admin_page(world):
    return signed_in(world, page="/settings/admin")
