import json
import logging

import pytest

from countermand.adapters.bootstrap import wall_clock
from countermand.application.sources.connecting import connect_source
from countermand.domain.events import Actor
from countermand.domain.refusals import Refusal
from countermand.domain.sources.setups import Ga4Setup
from tests.sources.helpers import REPORT, connect
from tests.sources.services import API, PROPERTY, ROBOT, SECRET, key_file
from tests.support.internet import Answer
from tests.support.oauth import signed_in
from tests.support.postgres import shared_server
from tests.support.world import run_command

URL = f"https://{API}/invoices?key=key-in-the-address"
SECRETS = [json.loads(key_file())["private_key"].split("\n")[3], SECRET[7:], "key-in-the", "ya29."]


def stored_credentials(world):
    return list(world.run(world.system.store.read(lambda view: view.log.credentials())).values())


def test_an_admin_connects_on_the_page_and_no_secret_is_seen_again(
    world, assistant, outside, caplog
):
    caplog.set_level(logging.DEBUG, "countermand")
    outside.pages["/invoices"] = Answer({"echo": SECRET, "total": 1})
    browser, seen = signed_in(world, page="/settings/sources"), []

    def submit(within, **fields):
        seen.append(browser.submit("Try and connect", within, **fields).response.text)
        return browser.text

    assert "sufficient permissions" in submit("Analytics 4", property_id="999", key=key_file())
    assert ROBOT in submit("Analytics 4", property_id=PROPERTY, key=key_file())
    figure = {"name": "invoices", "url": URL, "secret": SECRET}
    assert "no number" in submit("JSON figure", **figure, value="/echo")
    assert browser.page.select_one("details[open] [name=value]")["value"] == "/echo"
    submit("JSON figure", **figure, value="/total")
    replaced = stored_credentials(world)
    assert "Connected. " in submit("JSON figure", **figure, value="/total")
    world.command("projections", "rebuild")
    seen += [str(assistant.call(REPORT)), world.command("source", "list"), caplog.text]
    seen += [activity := world.command("activity", "--format", "jsonl")]

    stored = world.stored_bytes()
    assert [s for s in SECRETS if s in " ".join(seen) or s.encode() in stored] == []
    connected = [e for e in map(json.loads, activity.splitlines()) if "source" in e["type"]]
    assert [(e["person"], e["type"]) for e in connected] == [
        ("Avery Admin", "source.connected")
    ] * 3
    assert connected[-1]["summary"] == f"Connected invoices to {API}."
    held = stored_credentials(world)
    assert [each.encode() in stored for each in held] == [True, True]

    browser = signed_in(world, page="/settings/sources").submit("Disconnect", "ga4")
    assert "Nothing is connected" in browser.submit("Disconnect", "invoices").text

    assistant.refused("ga4_not_connected", REPORT)
    stored = world.stored_bytes()
    assert [each for each in {*held, *replaced} if each.encode() in stored] == []


@pytest.mark.only_on("sqlite")
def test_nobody_but_an_admin_can_connect_or_make_the_server_call_out(world, outside):
    blake = world.new_member("Blake")
    setup = Ga4Setup(property_id=PROPERTY, key=key_file())
    actor = Actor("a test", blake.user, workspace=blake.workspace)

    assert signed_in(world, "blake@example.com", "/settings/sources").status == 403
    with pytest.raises(Refusal, match="role"):
        world.run(connect_source(world.engine, actor, setup))
    assert outside.connections == 0


@pytest.mark.only_on("sqlite")
def test_commands_connect_and_a_copy_takes_credentials_but_a_backup_does_not(
    world, assistant, outside, tmp_path
):
    world.clock.now = wall_clock()
    outside.pages["/companies"] = Answer([{"name": "Fir"}])
    ga4 = ["source", "connect", "ga4", "--property-id", PROPERTY, "--key-file", "-"]
    companies = ["source", "connect", "companies", "--url", f"https://{API}/companies"]
    assert ROBOT in world.command(*ga4, input=key_file())
    world.command(*companies, "--secret-file", "-", input=f"{SECRET}\n")
    assert outside.requests[-1].headers["Authorization"] == SECRET
    assert "ga4, companies" in world.command("source", "disconnect", "other", exit_code=1)
    original = world.folder

    with shared_server().schema() as url:
        run_command(original, "store", "copy", database_url=url)
        world.command("source", "disconnect", "companies")
        run_command(original, "store", "copy", database_url=url)
        world.database_url = url
        world.restart()
        assert (assistant.call(REPORT)["rows"], len(stored_credentials(world))) == ([], 1)

        world.command("backup", tmp_path / "backup")
        world.folder, world.database_url = tmp_path / "restored", None
        world.folder.mkdir()
        (world.folder / "secret-keys").write_bytes((original / "secret-keys").read_bytes())
        world.command("restore", tmp_path / "backup")
        world.restart()

    assert "backups" in assistant.refused("ga4_reconnect_needed", REPORT)["message"]
    connect(world, "ga4")
    assert assistant.call(REPORT)["rows"] == []
