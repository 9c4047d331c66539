"""Erasure as an operator and an admin meet it: killed midway, beside a copy, and in a browser."""

import signal

from countermand.adapters import sweeping
from countermand.adapters.bootstrap import backend_of, open_system, operator
from countermand.adapters.pages import erasing as erase_page
from countermand.application.access import invitations
from countermand.application.access.members import NewMember
from countermand.application.access.sign_on import Profile, sign_on
from countermand.application.erasure import erasing
from countermand.application.erasure.requests import Request
from countermand.domain.access.users import Identity
from countermand.domain.events import Actor
from countermand.projections import replay
from tests.erasure.helpers import assert_sound, erase, found, logged
from tests.support.chromium import chromium_page
from tests.support.oauth import signed_in
from tests.support.postgres import shared_server
from tests.support.process import run_process, wait_until
from tests.support.world import PASSWORD, run_command


def test_a_command_that_is_killed_while_sweeping_is_finished_by_the_next(make_world, monkeypatch):
    monkeypatch.setattr(sweeping, "POLL_SECONDS", 600)
    world = make_world()
    assistant = world.connect()
    her = assistant.create("contact", name="Zofia Quenneville")
    for number in range(5):
        assistant.create("task", name=f"Call Zofia Quenneville {number}")
    relative = assistant.create("contact", name="Piotr Quenneville")

    def searched(query):
        return [result["id"] for result in assistant.call("search", query=query)["results"]]

    killed = {"variant": "killed_rebuilding", "exit_code": -signal.SIGKILL}
    run_process(world.folder, "erase", her, "--yes", **killed)

    world.command("log", "verify")
    assert "Zofia" not in str([logged(world), assistant.fetch(her)])
    assert found(world, "Zofia")
    assert searched("zof") == searched("call quenneville") == []
    assert searched("quenneville") == [relative]
    assert len(searched("cal")) == 5
    assert "Erased." in world.command("erase", her)
    assert found(world, "Zofia") == []
    assert_sound(world)


def test_the_sweep_leaves_a_running_release_its_tables(world, assistant, monkeypatch, caplog):
    monkeypatch.setattr(sweeping, "FOLLOWS_WITHIN_SECONDS", 0.1)
    her = assistant.create("contact", name="Zofia Quenneville")
    with open_system(world.system.settings) as other:
        (search,) = (each for each in other.store.runner.projections if each.name == "search")
        search.version = "earlier"
        replay.prepare(other.store.runner)
        with backend_of(world.system.settings).sweeping():
            world.run(erasing.erase(world.engine, operator(), Request(id=her), None))
            other.store.runner.catch_up()

        wait_until(lambda: sweeping.OTHER_RELEASE in caplog.text)

        assert sweeping.of_other_releases(other.store.runner)
        assert assistant.call("search", query="quenneville")["results"] == []
        assert not logged(world, "erasure.swept")

    assistant.create("account", name="Which the other release does not follow")
    wait_until(lambda: logged(world, "erasure.swept"))
    assert found(world, "Quenneville") == []


def test_an_admin_cannot_keep_the_whole_store_rebuilding(make_world, monkeypatch):
    monkeypatch.setattr(erase_page, "SEARCHES_AN_HOUR", 1)
    monkeypatch.setattr(erase_page, "ERASURES_AN_HOUR", 1)
    world = make_world(limit_scale=1)
    her = world.connect().create("contact", name="Zofia Quenneville")
    admin = signed_in(world, page=erase_page.PATH)
    csrf = admin.page.select_one("[name=csrf]")["value"]

    def status(action):
        form = {"csrf": csrf, "action": action, "id": her, "scope": her}
        return admin.http.post(erase_page.PATH, data=form).status_code

    assert [status(each) for each in ("preview", "preview", "erase", "erase")] == [
        200,
        429,
        303,
        429,
    ]


def test_an_invitee_is_erased_by_address_and_an_earlier_copy_is_not_topped_up(world):
    new = NewMember(email="zq@wren.example")
    world.run(invitations.invite(world.engine, operator(world.workspace.id), new))

    with shared_server().schema() as url:
        run_command(world.folder, "store", "copy", database_url=url)
        erase(world, "ZQ@wren.example")
        refusal = run_command(world.folder, "store", "copy", database_url=url, exit_code=1)

    assert found(world, "zq@wren.example") == []
    assert "has since been erased" in refusal


def test_a_user_who_signs_on_elsewhere_loses_that_identity_too(world):
    admin = Actor("test", world.admin.user, workspace=world.workspace.id)
    secret = world.run(invitations.invite(world.engine, admin, NewMember(email="zq@wren.example")))
    profile = Profile(Identity("https://id.example", "sub-90417"), "zq@wren.example", "Zofia Q")
    user, _ = world.run(sign_on(world.engine, Actor("test"), profile, secret))
    assert found(world, "sub-90417")

    erase(world, user.id, "--workspace", "Main")

    assert found(world, "sub-90417", "zq@wren.example", "Zofia") == []
    assert_sound(world)


def test_an_admin_erases_a_contact_from_its_page_where_markup_stays_text(world, assistant):
    name = "<b>Zofia</b> Quenneville"
    her = assistant.create("contact", name=name)
    task = assistant.create("task", name="Thank Zosia, and Zosia's aunt")

    with chromium_page() as page:
        page.goto(f"{world.site().origin}/records/{her}")
        page.get_by_label("Email").fill("avery@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="Erase").click()
        page.get_by_label("Also erase").fill("Zosia")
        page.get_by_role("button", name="Show what goes").click()
        shown = page.get_by_role("region", name="What it will do").inner_text()
        page.get_by_role("button", name="Erase for good").click()
        page.get_by_text("Erased. Backups").wait_for(timeout=60_000)

    assert f"{name} {her}" in shown
    assert task in shown
    assert found(world, "Zofia", "Quenneville", "Zosia") == []
