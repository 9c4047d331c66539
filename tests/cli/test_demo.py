import json
import signal
import stat

import pytest

from tests.support.process import free_ports, is_listening, portless, wait_until
from tests.support.world import run_command


def test_the_secrets_are_private_and_written_before_it_listens(demo):
    port = free_ports(2)
    url = f"http://127.0.0.1:{port}/mcp"

    demo.launch(port)
    wait_until(lambda: is_listening(url) or demo.process.poll() is not None)

    demo.secrets = json.loads(demo.file.read_text())
    assert demo.secrets["signal"]["url"] == url
    wait_until(lambda: any(demo.folder.glob("checkpoint*.json")))  # Until then a draft may vanish.
    assert {stat.S_IMODE(file.stat().st_mode) for file in demo.folder.iterdir()} == {0o600}
    assert stat.S_IMODE(demo.folder.stat().st_mode) == 0o700
    reader = demo.assistant(demo.secrets["signal"]["read_token"])
    assert reader.call("list_deals")["total_matching"] > 0
    reader.refused_preview("insufficient_scope", "create_deal")


def test_a_restart_keeps_the_data_and_the_secrets_that_are_still_good(demo):
    first = demo.start().secrets
    deals = portless(demo.assistant().call("list_deals"))
    run_command(demo.folder, "token", "revoke", first["signal"]["read_token"])
    demo.kill()

    second = demo.start().secrets

    assert (second["email"], second["password"]) == (first["email"], first["password"])
    assert second["signal"]["token"] == first["signal"]["token"]
    assert second["signal"]["read_token"] != first["signal"]["read_token"]
    assert portless(demo.assistant(second["signal"]["read_token"]).call("list_deals")) == deals
    assert stat.S_IMODE(demo.file.stat().st_mode) == 0o600


def test_it_refuses_a_store_with_real_users(demo, world):
    length = world.log_length()

    assert "has real users" in demo.command("demo", "--port", 0, exit_code=1)
    assert (world.log_length(), demo.file.exists()) == (length, False)


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_quietly_with_the_store_closed(demo, stop_signal):
    demo.start().assistant().create("account", name="Alder")

    assert demo.stop(stop_signal) == (0, "")
    assert list(demo.folder.glob("*-wal")) == []
