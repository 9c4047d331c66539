import pytest

from tests.support.smtp import smtp_server


@pytest.fixture
def mailbox(tmp_path):
    with smtp_server(tmp_path) as mailbox:
        yield mailbox


@pytest.fixture
def world(mailbox, make_world):
    return make_world(smtp=mailbox.settings)
