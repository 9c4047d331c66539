"""What a rewind covers, leaves and refuses, as an assistant meets it.

The histories put the same queries to PostgreSQL, so what is decided from them is tested once.
"""

from datetime import timedelta

import pytest

from countermand.application.changes import applying, rewinding, window
from countermand.domain.access.connections import App
from tests.gps.helpers import apply, value_of
from tests.rewind.stories import by_hand, change
from tests.support.assistant import at_once, text


def left_by(card):
    return [
        (
            left["action"],
            text(left["record"]["name"]) if "record" in left else None,
            [text(field) for field in left.get("fields", ())],
        )
        for left in card["rewind"]["leftovers"]
    ]


def status(assistant, receipt):
    return assistant.fetch(receipt["change_id"])["status"]


def refused_rewind(assistant, code, **fields):
    return assistant.refused_preview(code, "rewind_changes", **fields)


@pytest.mark.only_on("sqlite")
def test_a_change_is_divided_where_that_is_safe_and_the_rest_can_follow(world, assistant):
    morgan = world.connect(world.new_member("Morgan"))
    deals = [morgan.create("deal", name=name, amount=1) for name in ("Alder", "Birch")]
    kept, twin = (morgan.create("account", name="Elm", **f) for f in ({}, {"phone": "1"}))
    bulk = assistant.change(
        "bulk_update",
        kind="deal",
        where=[{"field": "status", "value": "open"}],
        set={"amount": 2, "product": "Saw"},
    )
    merge = assistant.change("merge_records", kind="account", keep=kept, duplicate=twin)
    note = assistant.change("create_note", text="Called", deal=deals[0])
    edit = morgan.change("update_deal", deal=deals[0], amount=3)
    morgan.change("update_account", account=kept, phone="2")

    first = assistant.change("rewind_changes")

    assert first["card"]["summary"] == (
        "Rewinds 1 change and part of 1 other. Removes 1 note. Edits 2 deals."
        " Leaves 2 things that cannot go back."
    )
    assert left_by(first["card"]) == [
        ("merge_records", None, []),
        ("bulk_update", "Alder", ["amount"]),
    ]
    why = text(first["card"]["rewind"]["leftovers"][1]["why"])
    assert why.startswith('"Alder" was changed (amount) by Morgan through Test app, at ')
    now = [assistant.fetch(deal) for deal in deals]
    assert [(d["amount"], "product" in d) for d in now] == [("3.00", False), ("1.00", False)]
    statuses = [status(assistant, made) for made in (note, bulk, merge)]
    assert statuses == ["rewound", "partly_rewound", "applied"]
    refusal = assistant.refused_undo("change_refused", note)
    assert first["change_id"] in refusal["message"]

    morgan.undo(edit)
    second = assistant.change("rewind_changes")
    assert (assistant.fetch(deals[0])["amount"], status(assistant, bulk)) == ("1.00", "rewound")
    refusal = assistant.refused_undo("change_refused", first)
    assert refusal["hint"] == f"Undo {second['change_id']} first."
    assistant.undo(second)
    assert status(assistant, bulk) == "partly_rewound"

    later = morgan.change("update_deal", deal=deals[1], product="Drill")
    refusal = assistant.refused_undo("change_refused", first)
    assert later["change_id"] in refusal["hint"]
    morgan.undo(later)
    assert assistant.undo(first) == assistant.undo(first)
    assert [status(assistant, made) for made in (note, bulk)] == ["applied", "applied"]
    assistant.undo(bulk)
    assert [assistant.fetch(deal)["amount"] for deal in deals] == ["1.00", "1.00"]


@pytest.mark.only_on("sqlite")
def test_what_cannot_be_taken_back_is_listed(world, assistant):
    start = world.clock.now
    assistant.change("create_deal", name="Old")
    world.clock.advance(days=6)
    earlier = assistant.change("create_deal", name="Earlier")
    world.clock.advance(days=2)
    since = world.clock.now.isoformat()
    assistant.undo(earlier)
    assistant.undo(assistant.change("create_deal", name="Passing"))
    assistant.change("update_deal", deal="Old", name="Old")
    world.configure(modules={"signal.property": True})
    assistant.change("create_call_off", name="Plot", deal="Old")
    world.configure(modules={"signal.property": False})

    card = assistant.preview("rewind_changes", since=since)["card"]
    assert card["summary"] == "There is nothing to rewind. Leaves 2 things that cannot go back."
    assert {left["action"]: text(left["why"]) for left in card["rewind"]["leftovers"]} == {
        "create_call_off": "The module that this needs is turned off.",
        "undo_change": "It undid this change, and an undo cannot itself be undone.",
    }

    card = assistant.preview("rewind_changes", since=start.isoformat())["card"]
    assert "more than 7 days old" in text(card["rewind"]["leftovers"][-1]["why"])
    assert "more than 7 days old" in text(card["notes"][1])


@pytest.mark.only_on("sqlite")
def test_a_guard_a_hidden_record_and_a_running_job_each_leave_their_own(world):
    world.configure(modules={"signal.property": True})
    member = world.new_member("Morgan", sees="own")
    assistant = world.connect(member)
    kept, taken = (assistant.create("deal", name=name) for name in ("Kept", "Taken"))
    call_off = assistant.create("call_off", name="Plot", deal=kept, amount=1)
    world.clock.advance(seconds=1)
    since = world.clock.now.isoformat()
    assistant.change("update_call_off", call_off=call_off, amount=2)
    assistant.change("update_deal", deal=taken, amount=2)
    world.edit_by_hand("invoice_call_off", call_off=call_off, invoice_number="7")
    world.edit_by_hand("update_deal", deal=taken, name="Secret", owner="Avery Admin")
    call = by_hand(world, member)
    report = world.run(
        applying.preview(call, call.connector.action_named["create_sales_report"], {})
    )
    world.run(applying.apply(call, report.token, claims_job=True))

    card = assistant.preview("rewind_changes", person="me", since=since)["card"]

    assert {left["action"]: text(left["why"]) for left in card["rewind"]["leftovers"]} == {
        "update_call_off": f"{call_off} already has an invoice number.",
        "update_deal": "There is no such deal.",
        "create_sales_report": "It is still being applied. Undo it once it has finished.",
    }
    assert (card["changes"], "Secret" in str(card)) == ([], False)


def test_it_covers_only_who_and_when_was_asked(world, assistant):
    other_app = world.connect(app=App("other", "Other app"))
    member = world.new_member("Morgan")
    morgan, start = world.connect(member), world.clock.now
    for name, maker in [("A", assistant), ("B", other_app), ("C", morgan), ("D", assistant)]:
        maker.create("deal", name=name)
        world.clock.advance(minutes=1)
    change(world, by_hand(world), "create_deal", name="E")
    elsewhere = world.new_workspace("Other")
    world.new_member("Avery", workspace=elsewhere)
    token = assistant.call(
        "preview_change", action="create_deal", fields={"name": "F"}, workspace_id=elsewhere.id
    )["token"]
    assistant.call("apply_change", token=token)
    world.connect(connector="gps").call("create_goal", title="G")

    def covered(**asked):
        changes = assistant.preview("rewind_changes", **asked)["card"]["changes"]
        return "".join(text(each["name"]) for each in changes)

    minute = [(start + timedelta(minutes=n)).isoformat() for n in range(9)]
    assert covered() == "DA"
    assert covered(person="me") == covered(person="avery@example.com") == "EDBA"
    assert covered(app="Test app") == "DA"
    assert covered(connection=other_app.connection) == "B"
    assert covered(person="me", since=minute[1], until=minute[3]) == "B"

    # Avery is an admin, but an assistant acts for one person.
    refused_rewind(assistant, "permission_denied", person=member.user)
    refused_rewind(assistant, "not_found", connection=morgan.connection)
    for bad in (
        {"since": "2020-01-01T14:00:00"},
        {"since": 1700000000},
        {"since": minute[8]},
        {"since": minute[2], "until": minute[1]},
        {"until": "0001-01-01T00:00:00+14:00"},
    ):
        assert list(bad)[-1] in refused_rewind(assistant, "invalid_input", **bad)["message"]


def test_a_preview_holds_only_while_its_records_and_its_access_do(world):
    member = world.new_member("Morgan")
    assistant, deal = world.connect(member), world.edit_by_hand("create_deal", name="A").records[0]
    assistant.change("update_deal", deal=deal, amount=5)
    account = assistant.create("account", name="Alder")

    for disturb in (
        lambda: world.edit_by_hand("update_deal", deal=deal, product="Saw"),
        lambda: world.edit_by_hand("create_contact", name="Casey", account=account),
    ):
        token = assistant.preview("rewind_changes")["token"]
        disturb()
        assistant.refused("stale_preview", "apply_change", token=token)

    preview, rival = assistant.preview("rewind_changes"), assistant.preview("rewind_changes")
    assert preview["editable"] == []
    world.clock.advance(seconds=1)
    assistant.create("deal", name="After the preview")
    world.configure(assistants="read")
    assistant.refused("workspace_read_only", "apply_change", token=preview["token"])
    world.configure(assistants="full")

    tokens = [preview["token"], preview["token"], rival["token"]]
    answers = at_once([lambda t=t: assistant.attempt("apply_change", token=t) for t in tokens])
    assert answers[0] == answers[1]
    assert sorted(answer.get("code", "") for answer in answers[1:]) == ["", "stale_preview"]
    assert assistant.call("list_deals")["total_matching"] == 2
    assert "amount" not in assistant.fetch(deal)


@pytest.mark.only_on("sqlite")
def test_a_rewind_has_a_size_limit_and_costs_one_undo(make_world, monkeypatch):
    world = make_world(limit_scale=1)
    assistant = world.connect()
    while "code" not in assistant.attempt(
        "apply_change", token=assistant.preview("create_deal", name="More")["token"]
    ):
        pass
    made = assistant.call("list_deals")["total_matching"]

    for module, limit in [(window, "MAX_CHANGES"), (rewinding, "MAX_WRITES")]:
        monkeypatch.setattr(module, limit, made - 1)
        assert "one rewind" in refused_rewind(assistant, "change_refused")["message"]
        monkeypatch.setattr(module, limit, made)

    assert assistant.change("rewind_changes")["record_count"] == made
    assert assistant.call("list_deals")["total_matching"] == 0


@pytest.mark.only_on("sqlite")
def test_gps_takes_back_its_check_ins_and_keeps_other_peoples(world):
    assistant = world.connect(connector="gps")
    morgan = world.connect(world.new_member("Morgan"), connector="gps")
    sales, calls = (morgan.call("create_objective", title=t, target=99)["id"] for t in "SC")

    action = assistant.call("create_action", title="Ring round")
    assistant.call("record_objective_progress", objective=sales, add=5, external_id="invoice-1")
    items = [{"objective": sales, "add": 1}, {"objective": calls, "value": 7}]
    apply(assistant, "preview_progress_batch", items=items)
    for objective in (sales, calls):
        morgan.call("record_objective_progress", objective=objective, add=20)

    preview = assistant.call("preview_rewind")
    done = assistant.call("rewind_changes", preview_token=preview["preview_token"])

    assert (value_of(assistant, sales), value_of(assistant, calls)) == (20, 27)
    leftovers = preview["card"]["rewind"]["leftovers"]
    assert {left["record"]["id"].partition(":")[0] for left in leftovers} == {
        "objective",
        "check_in",
    }
    assert all("(current_value) by Morgan" in left["why"] for left in leftovers)
    assert "stay spent" in preview["card"]["notes"][1]
    again = assistant.call("rewind_changes", preview_token=preview["preview_token"])
    assert again == done | {"replayed": True}
    assert assistant.call(
        "record_objective_progress", objective=sales, add=5, external_id="invoice-1"
    )["already_counted"]
    assert assistant.call("create_action", title="Ring round")["id"] != action["id"]

    morgan.call("record_objective_progress", objective=sales, add=100)
    assistant.undo(done)
    assert value_of(assistant, sales) == 126

    world.clock.advance(seconds=1)
    apply(morgan, "preview_org_chart_positions", items=[{"title": "Lead"}])
    morgan.call("remove_empty_position", position="Lead")
    card = morgan.call("preview_rewind", since=world.clock.now.isoformat())["card"]
    assert ("cannot be undone" in card["summary"], card["undoable"]) == (True, False)
