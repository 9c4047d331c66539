"""Erasing someone beside a running server, then looking for them in every byte that is stored."""

import json
import threading

import pytest

from countermand.adapters.bootstrap import backend_of, operator
from countermand.application.access import invitations
from countermand.application.access.members import NewMember
from countermand.application.changes import applying, jobs
from countermand.application.erasure import erasing
from countermand.application.erasure.planning import ErasurePlan
from countermand.application.erasure.requests import Request
from countermand.domain.access.connections import App
from countermand.domain.changes.change import KeySpent
from countermand.domain.refusals import unavailable
from tests.erasure.helpers import assert_sound, erase, found, logged
from tests.proof.helpers import public_key, stored_rows, verify_evidence
from tests.support.assistant import text
from tests.support.oauth import Browser, signed_in
from tests.support.process import wait_until

HER = ["Zofia", "Quenneville", "Brzezinska", "zq@wren.example", "zofia.b@old.example", "7946 0958"]
ABOUT_HER = ["Harpsichordist", "marmalade", "Gemini", "velvet", "CRM-90417", "tortoise", "Oboist"]
ABOUT_HER += ["Physiotherapy", "Lumbago"]
FILE = """First name,Last name,Email,Shoe size
Zofia,Quenneville,zq@wren.example,marmalade
Fox,Mulder,fox@wren.example,11
"""
# Her row is past those that a card shows.
LONG_FILE = "text,account,contact\n" + "Called,Wren Ltd,\n" * 25 + "Lumbago,,CRM-90417\n"


def test_a_contact_is_gone_from_every_copy_and_nothing_brings_her_back(world, assistant, tmp_path):
    account = assistant.create("account", name="Wren Ltd")
    assistant.undo(assistant.change("create_contact", name="Zofia Quenneville", job_title="Oboist"))
    prospect = assistant.create(
        "prospect", name="Wren Ltd", contact_name="Zofia Brzezinska", email="zofia.b@old.example"
    )
    converted = assistant.change("convert_prospect", prospect=prospect)
    her = next(id_ for id_ in converted["records"] if id_.startswith("contact:"))
    renaming = assistant.preview(
        "update_contact", contact=her, name="Zofia Q", email="zq@wren.example"
    )
    apply = {"token": renaming["token"], "edits": {"name": "Zofia Quenneville"}}
    renamed = assistant.call("apply_change", **apply)
    twin = assistant.create(
        "contact",
        name="Z. Quenneville",
        phone="+44 20 7946 0958",
        external_id="CRM-90417",
        custom_fields={"Sign": "Gemini"},
    )
    merged = assistant.change("merge_records", kind="contact", keep=her, duplicate=twin)
    assistant.change("add_tags", record=her, tags=["velvet"])
    assistant.change("import_records", kind="contact", csv=FILE)
    assistant.change("import_records", kind="activity", csv=f"name,contact\nPhysiotherapy,{her}\n")
    lutes = {"name": "Lutes for Zofia", "external_id": "signup-zq@wren.example"}
    deal = assistant.create("deal", contact="Zofia Quenneville", **lutes)
    task = assistant.create("task", name="Ask about her move", contact=her)
    note = assistant.create("note", contact=her, text="She keeps a tortoise.")
    long = "An unhurried lunch, at which we at last met Zofia Quenneville; ring 020 7946 0958."
    mention = assistant.create("note", account=account, text=long)
    assistant.change("update_account", account=account, description="QUENNEVILLE, Zófia signs.")
    waiting = [
        assistant.preview("update_contact", contact=her, job_title="Harpsichordist"),
        assistant.preview("update_account", account=account, industry="Music"),
        assistant.preview("import_records", kind="contact", csv=FILE.replace("11", "12")),
        assistant.preview("import_records", kind="note", csv=LONG_FILE),
        assistant.preview("rewind_changes", since="2020-01-01T00:00:00Z"),
    ]
    unrelated = assistant.preview("create_account", name="Heron Ltd")
    admin = operator(world.workspace.id)
    world.run(invitations.invite(world.engine, admin, NewMember(email="ZQ@wren.example")))
    world.command("projections", "rebuild")
    assert found(world, *HER, *ABOUT_HER) == HER + ABOUT_HER
    earlier = tmp_path / "earlier.jsonl"
    world.command("evidence", "export", earlier)
    (checkpoint := tmp_path / "checkpoint").write_text(world.command("log", "checkpoint"))
    head = world.log_length()
    previews = [data for _, data in logged(world, "change.previewed")]
    # The last on the account shows nothing of her, but covers its description.
    fingerprint = [p["fingerprint"] for p in previews if p["action"] == "update_account"][-1]
    salts = [json.loads(row[4])["salt"] for row in stored_rows(world) if row[1] == her]

    assert "Aborted" in world.command("erase", her, input="n\n", exit_code=1)
    assert world.log_length() == head
    shown = world.command("erase", her, input="y\n")

    assert all(each in shown for each in (prospect, twin, note, mention, "zofia.b@old.example"))
    assert task in shown.partition("may say more")[2]
    assert found(world, *HER, *ABOUT_HER, fingerprint, *salts) == []
    world.command("log", "verify", "--since", checkpoint)
    world.command("projections", "verify")
    world.command("evidence", "export", later := tmp_path / "later.jsonl")
    verify_evidence(later.read_bytes(), public_key(world), "--since", earlier)
    assert text(assistant.fetch(her)["name"]) == "[erased]"
    assert text(assistant.fetch(deal)["name"]) == "Lutes for [erased]"
    assert text(assistant.fetch(account)["name"]) == "Wren Ltd"
    assert text(assistant.fetch(mention)["text"]).endswith("met [erased]; ring [erased].")
    assert assistant.call("search", query="quenneville")["results"] == []
    (fox,) = assistant.call("search", query="mulder")["results"]
    assert text(assistant.fetch(fox["id"])["email"]) == "fox@wren.example"
    assert world.run(world.system.store.read(lambda v: v.access.invitations(admin.workspace))) == []

    for preview in waiting:
        assert assistant.result("apply_change", token=preview["token"])["isError"]
    assistant.call("apply_change", token=unrelated["token"])
    assistant.refused("change_refused", "apply_change", **apply)
    assistant.undo(renamed)
    assistant.attempt("undo_change", change_id=merged["change_id"])
    assistant.undo(assistant.change("rewind_changes", since="2020-01-01T00:00:00Z"))
    assert "No earlier tables" in world.command("projections", "rollback", exit_code=1)
    world.command("projections", "rebuild")
    assert found(world, *HER, *ABOUT_HER) == []

    erase(world, fox["id"])  # Who shares the imported file, which is so rewritten twice.
    assert found(world, "Mulder", "fox@wren.example") == []
    assert "nothing to erase" in erase(world, fox["id"])
    world.command("backup", tmp_path / "backup")
    assert_sound(world)


@pytest.mark.only_on("sqlite")
def test_namesakes_common_words_and_other_workspaces_are_left_alone(world, assistant):
    abroad = world.connect(world.new_member("Blair", workspace=world.new_workspace("Abroad")))
    foreign = abroad.create("contact", name="Dana Scully", email="dana@one.example")
    account = assistant.create("account", name="Acme", phone="555 010 9999")
    ids = [
        assistant.create("contact", name=name, email=email, phone="555 010 9999")
        for name, email in [
            ("Dana Scully", "dana@one.example"),
            ("Dana Scully", "dana@two.example"),
            ("Will", "info@acme.example"),
            ("Will Smith", "info@acme2.example"),
            ("Create Deal", "info@acme.example"),
            ("Name", None),
        ]
    ]
    her, namesake, will, smith, code, key = ids
    theirs = assistant.change("create_deal", name="Dana Scully's boat", contact=namesake)
    hers = assistant.create("deal", name="Dana Scully's car", contact=her)
    wills = assistant.create("deal", name="Will will meet Will Smith", contact=will)
    vague = assistant.create("task", name="Will Dana Scully call?", account=account)
    kept = [namesake, smith, account, vague, theirs["records"][0]]
    before = [assistant.fetch(id_) for id_ in kept], abroad.fetch(foreign)

    shown = erase(world, her)
    erase(world, will)
    assert text(assistant.fetch(code)["email"]) == "info@acme.example"
    erase(world, code)
    erase(world, key)

    assert ([assistant.fetch(id_) for id_ in kept], abroad.fetch(foreign)) == before
    assert shown.index("Left alone") < shown.index(namesake) < shown.index(vague)
    assert text(assistant.fetch(hers)["name"]) == "[erased]'s car"
    assert text(assistant.fetch(wills)["name"]) == "[erased] will meet Will Smith"
    assert assistant.undo(theirs)["action"] == "create_deal"
    writes = logged(world, "record.")
    assert [stream for stream, data in writes if "dana@one.example" in str(data)] == [foreign]
    assert f"Erased {her} from" in world.command("activity", "--action", "erasure.made")
    assert "no personal fields" in world.command("erase", account, exit_code=1)
    assert "keep.0: should hold a letter" in world.command(
        "erase", smith, "--keep", "-", exit_code=1
    )
    assert "no such" in world.command("erase", foreign, "--workspace", "Main", exit_code=1)
    assert_sound(world)


def test_an_admin_erases_a_member_from_one_workspace_and_the_operator_from_all(
    world, assistant, tmp_path
):
    her = world.new_member("Ysolde Trevanion", email="yt@wren.example")
    abroad = world.new_workspace("Abroad")
    world.new_member("Blair", workspace=abroad, role="admin")
    her_abroad = world.new_member(workspace=abroad, email="yt@wren.example")
    here = world.connect(her, app=App("script", "Ysolde Trevanion's laptop"))
    there, planner = world.connect(her_abroad), world.connect(connector="gps")
    made, deal_abroad = here.change("create_deal", name="Lutes"), there.create("deal", name="Harps")
    assistant.create("deal", name="Viols", owner=her.person, stage="Won", amount=1)
    (report,) = assistant.finished(assistant.change("create_sales_report"))["results"]
    assert "Trevanion" in str(report)
    planner.call("create_action", title="Thank Ysolde Trevanion")
    unrelated = planner.call("create_action", title="Order paper")
    planner.call("create_objective", title="Sign-ups", target=9)
    count = {"objective": "Sign-ups", "add": 1}
    planner.call("record_objective_progress", external_id="signup_yt@wren.example", **count)
    planner.call("record_objective_progress", external_id="7", note="Ysolde Trevanion", **count)
    keys = [stream for stream, _ in logged(world, KeySpent.topic)]
    hashes = [keys[0], *(s for s, data in logged(world, KeySpent.topic) if "@" in str(data))]
    session, admin = signed_in(world, "yt@wren.example"), signed_in(world, "avery@example.com")

    assert session.open("/settings/admin/erase").status == 403
    page = admin.open("/settings/admin/erase")
    assert page.submit("Show what goes", id=her_abroad.person).status == 404
    assert "nothing to erase" in page.submit("Show what goes", id="blair@example.com").text
    assert "without an admin" in page.submit("Show what goes", id="avery@example.com").text
    assert "sign-in stays" in page.submit("Show what goes", id="yt@wren.example").text
    assert page.submit("Erase for good").page.select("[role=status]")

    assert here.request("tools/list").status_code == 401
    change = assistant.fetch(made["change_id"])
    assert (text(change["by"]), text(change["app"])) == ("[erased]", "[erased]'s laptop")
    assert "Ysolde" not in world.command("activity", "--format", "jsonl", "--workspace", "Main")
    world.command("evidence", "export", evidence := tmp_path / "evidence", "--workspace", "Main")
    assert "Ysolde" not in evidence.read_text()
    assert "[erased]" in str(assistant.fetch(report["id"])["results"]["won_by_owner"])
    assert text(there.fetch(deal_abroad)["owner"]["name"]) == "Ysolde Trevanion"
    assert planner.call("create_action", title="Order paper") == unrelated | {"replayed": True}
    planner.call("record_objective_progress", external_id="7", **count)
    (objective,) = planner.call("list_objectives")["objectives"]
    assert objective["current_value"] == 2

    assert "sign-in is erased" in erase(world, "yt@wren.example")

    assert found(world, "Ysolde", "Trevanion", "yt@wren.example", *hashes) == []
    assert there.request("tools/list").status_code == 401
    assert "Sign in" in session.open("/settings/apps").page.h1.get_text()
    assert Browser(admin.origin).open("/sign-in").sign_in("[erased]").status == 400
    assert "Erased." in admin.open("/settings/admin/erase?done=erased").text
    assert_sound(world)


def test_a_write_that_races_an_erasure_leaves_no_copy_and_a_server_finishes_the_sweep(
    world, assistant, monkeypatch
):
    her = assistant.create("contact", name="Zofia Quenneville")
    account = assistant.create("account", name="Wren", description="Ask Zofia Quenneville.")
    labelled = world.connect(app=App("script", "Sync for Zofia Quenneville"))
    labelled.create("account", name="Before")
    has_read, is_erased = threading.Event(), threading.Event()

    def copy_the_account(transaction):
        """As a preview does, it relies on no stream's version."""
        (last,) = transaction.view.log.latest([account])
        transaction.record("copy", [KeySpent("change:none", last.event.record.get("description"))])
        has_read.set()
        assert is_erased.wait(60)

    record, late = ErasurePlan.record, []

    def record_after_a_new_mention(plan, sign):
        if not late:
            late.append(assistant.create("task", name="Call Zofia Quenneville"))
        record(plan, sign)

    monkeypatch.setattr(ErasurePlan, "record", record_after_a_new_mention)
    copying = world.engine.transact(operator(), copy_the_account, is_long=True)
    racer = threading.Thread(target=world.run, args=[copying])
    racer.start()
    assert has_read.wait(60)
    # With no sweep after it, as if its command had been killed.
    with backend_of(world.system.settings).sweeping():
        world.run(erasing.erase(world.engine, operator(), Request(id=her), None))
        is_erased.set()
        racer.join()
        assert assistant.call("search", query="zofia quenneville")["results"] == []
        labelled.create("account", name="After")

    assert text(assistant.fetch(late[0])["name"]) == "Call [erased]"
    wait_until(lambda: logged(world, "erasure.swept"))
    assert found(world, "Quenneville") == []
    assert_sound(world)


@pytest.mark.only_on("sqlite")
def test_a_row_that_knows_her_only_by_a_number_goes_from_files_whose_cards_do_not_show_it(
    world, assistant
):
    her = assistant.create("contact", name="Zofia Quenneville", external_id="7")
    assistant.create("account", name="Wren Ltd")
    notes = "id,text,contact\nn1,Sciatica,7\n"
    assistant.change("import_records", kind="note", csv=notes)
    unchanging = assistant.preview("import_records", kind="note", csv=notes)
    long = LONG_FILE.replace("CRM-90417", "7")
    assistant.preview("import_records", kind="note", csv=long)
    deals = "name,amount\n" + "Lute,1\n" * 25 + "Harp,7\n"
    unrelated = assistant.preview("import_records", kind="deal", csv=deals)
    assert unchanging["card"]["changes"] == []

    erase(world, her)

    assert found(world, "Sciatica", "Lumbago", "Called", "Harp") == ["Called", "Harp"]
    assistant.call("apply_change", token=unrelated["token"])


@pytest.mark.only_on("sqlite")
def test_an_import_that_is_under_way_finishes_without_her(world, assistant, monkeypatch):
    her = assistant.create("contact", name="Zofia Quenneville", email="zq@wren.example")
    rows = "".join(f"{n},Deal {n},zq@wren.example,For Zofia Quenneville\n" for n in range(4))
    commit_part, is_erased = jobs._commit_part, threading.Event()

    def commit_part_once_erased(*arguments):
        if not is_erased.is_set():
            raise unavailable("Not yet.")
        commit_part(*arguments)

    monkeypatch.setattr(applying, "LARGE_CHANGE_WRITES", 1)
    monkeypatch.setattr(jobs, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(jobs, "_commit_part", commit_part_once_erased)
    queued = assistant.change("import_records", kind="deal", csv=f"id,name,contact,notes\n{rows}")
    wait_until(lambda: logged(world, "job.part_planned"))

    erase(world, her)
    is_erased.set()

    assert assistant.finished(queued)["status"] == "applied"
    assert assistant.call("list_deals")["total_matching"] == 4
    assert found(world, "Quenneville", "zq@wren.example") == []
