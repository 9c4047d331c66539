import pytest

from tests.support.assistant import at_once, text


@pytest.fixture
def deal(assistant):
    return assistant.create("deal", name="Pilot", amount=100)


def refused_undo(assistant, receipt):
    refusal = assistant.refused("change_refused", "undo_change", change_id=receipt["change_id"])
    return text(refusal["reason"])


@pytest.mark.parametrize(
    ("action", "fields"),
    [
        (
            "update_deal",
            {"deal": "Pilot", "amount": 5, "currency": "eur", "close_date": "2030-01-31"},
        ),
        ("update_deal", {"deal": "Pilot", "clear": ["amount", "owner"]}),
        ("update_deal", {"deal": "Pilot", "custom_fields": {"Lead Source": "Fair"}}),
        ("move_deal_stage", {"deal": "Pilot", "stage": "Won"}),
        ("assign_record", {"owner": "blake@example.com"}),
    ],
)
def test_undo_restores_the_record(world, assistant, deal, action, fields):
    world.new_member("Blake Buyer")
    before = assistant.fetch(deal)
    receipt = assistant.change(action, **fields, **({} if "deal" in fields else {"record": deal}))
    assert assistant.fetch(deal) != before

    undone = assistant.undo(receipt)

    assert assistant.fetch(deal) == before
    assert (undone["status"], undone["records"]) == ("undone", [deal])
    assert undone["card"]["undoable"] is False


def test_undoing_a_creation_removes_the_record_everywhere(assistant):
    receipt = assistant.change("create_pipeline", name="Renewals", stages=["Due"])

    assistant.undo(receipt)

    for record in receipt["records"]:
        assistant.refused("not_found", "fetch", id=record)
    assert assistant.call("search", query="renewals")["results"] == []


def test_repeated_and_simultaneous_undos_get_the_first_receipt(world, assistant, deal):
    receipt = assistant.change("update_deal", deal=deal, amount=5)
    receipts = at_once([lambda: assistant.undo(receipt)] * 20)
    assistant.change("update_deal", deal=deal, amount=6)
    world.clock.advance(days=30)

    assert [*receipts, assistant.undo(receipt)] == [receipts[0]] * 21
    assert assistant.fetch(deal)["amount"] == "6.00"


def test_undo_is_possible_for_seven_days(world, assistant):
    early, late = (assistant.change("create_account", name=name) for name in "ab")
    world.clock.advance(days=7)
    assistant.undo(early)
    world.clock.advance(seconds=1)

    assert "7 days" in refused_undo(assistant, late)


def test_later_edits_to_other_fields_stay(assistant, deal):
    receipt = assistant.change("update_deal", deal=deal, amount=5)
    assistant.change("update_deal", deal=deal, name="Rollout")

    assistant.undo(receipt)

    after = assistant.fetch(deal)
    assert (text(after["name"]), after["amount"]) == ("Rollout", "100.00")


def test_a_later_write_blocks_all_of_it_and_is_named_until_it_is_undone(world, assistant, deal):
    blake = world.connect(world.new_member("Blake Buyer"))
    first = assistant.change("update_deal", deal=deal, amount=5, name="Rollout")
    second = blake.change("update_deal", deal=deal, amount=6)

    assert '"Rollout" was changed (amount) by Blake Buyer' in refused_undo(assistant, first)
    assert text(assistant.fetch(deal)["name"]) == "Rollout"

    blake.undo(second)
    assistant.undo(first)
    assert assistant.fetch(deal)["amount"] == "100.00"


def test_a_value_written_back_by_someone_else_is_still_their_write(world, assistant, deal):
    first = assistant.change("update_deal", deal=deal, amount=5)
    world.edit_by_hand("update_deal", deal=deal, amount=6)
    world.edit_by_hand("update_deal", deal=deal, amount=5)

    assert "by the operator" in refused_undo(assistant, first)


def test_a_created_record_stays_while_someone_has_changed_it(assistant):
    creation = assistant.change("create_deal", name="Pilot")
    edit = assistant.change("update_deal", deal="Pilot", amount=1)

    assert "was changed (amount)" in refused_undo(assistant, creation)
    assistant.undo(edit)
    assistant.undo(creation)


def test_a_created_record_stays_while_something_refers_to_it(assistant):
    creation = assistant.change("create_account", name="Alder")
    referrer = assistant.change("create_contact", name="Ada", account="Alder")

    assert '"Ada" was made to refer to account:' in refused_undo(assistant, creation)
    assistant.undo(referrer)
    assistant.undo(creation)


def test_undo_does_not_restore_a_reference_to_a_record_that_is_gone(assistant, deal):
    creation = assistant.change("create_account", name="Alder")
    assistant.change("update_deal", deal=deal, account="Alder")
    unlinking = assistant.change("update_deal", deal=deal, clear=["account"])
    assistant.undo(creation)

    assert "was removed by Avery Admin" in refused_undo(assistant, unlinking)


def test_an_undo_racing_a_new_reference_never_leaves_it_dangling(assistant):
    for number in range(25):
        creation = assistant.change("create_account", name=f"Account {number}")
        token = assistant.preview("create_deal", name="Pilot", account=f"Account {number}")["token"]

        answers = at_once(
            [
                lambda t=token: assistant.attempt("apply_change", token=t),
                lambda c=creation: assistant.attempt("undo_change", change_id=c["change_id"]),
            ]
        )

        assert [answer.get("code") for answer in answers] in (
            [None, "change_refused"],
            ["stale_preview", None],
        )


def test_only_the_author_from_any_connection_or_an_admin_may_undo(world, assistant):
    blake, casey = world.new_member(), world.new_member()
    first, second = (world.connect(blake).change("create_account", name=name) for name in "ab")

    world.connect(casey).refused("permission_denied", "undo_change", change_id=first["change_id"])
    world.connect(blake).undo(first)
    assistant.undo(second)


@pytest.mark.parametrize("change_id", ["change:" + "0" * 24, "nonsense", "RECORD"])
def test_an_unknown_change_is_not_found(assistant, deal, change_id):
    assistant.refused("not_found", "undo_change", change_id=change_id.replace("RECORD", deal))


def test_a_new_chat_finds_what_to_undo_in_list_changes(world, assistant, deal):
    assistant.undo(assistant.change("create_account", name="Alder"))
    assistant.change("update_deal", deal=deal, amount=5)
    assistant.preview("create_account", name="Never applied")
    new_chat = world.connect()

    latest, undone, creation = new_chat.call("list_changes")["changes"]

    assert (latest["can_undo"], latest["record"]["id"], latest["fields"]) == (
        True,
        deal,
        ["amount"],
    )
    assert (undone["can_undo"], undone["status"]) == (False, "undone")
    assert (creation["can_undo"], "(amount)" in text(creation["why_not"])) == (False, True)
    new_chat.undo(latest)
    assert new_chat.call("fetch", id=creation["change_id"])["can_undo"] is True


def test_other_peoples_changes_are_listed_only_to_those_who_oversee(world, assistant):
    receipt = assistant.change("create_account", name="Alder")
    member, auditor = (world.connect(world.new_member(role=role)) for role in ("member", "auditor"))

    assert member.call("list_changes")["changes"] == []
    member.refused("permission_denied", "list_changes", by="everyone")
    member.refused("not_found", "fetch", id=receipt["change_id"])
    (seen,) = auditor.call("list_changes", by="everyone", response_format="detailed")["changes"]
    assert (seen["card"], text(seen["by"]), seen["can_undo"]) == (
        receipt["card"],
        "Avery Admin",
        False,
    )


def test_an_undo_does_not_change_what_has_been_invoiced_since(world, assistant):
    world.command("workspace", "set", "--enable", "signal.property")
    deal = assistant.create("deal", name="Estate")
    call_off = assistant.create("call_off", name="Plot 4", deal=deal, amount=100)
    raised = assistant.change("update_call_off", call_off=call_off, amount=200)
    invoicing = assistant.change("invoice_call_off", call_off=call_off, invoice_number="INV-7")

    assistant.refused("already_invoiced", "undo_change", change_id=raised["change_id"])

    assert assistant.fetch(raised["change_id"])["can_undo"] is False
    assistant.undo(invoicing)
    assistant.undo(raised)
    assert assistant.fetch(call_off)["amount"] == "100.00"


class TestUndoAfterAChangeOfType:
    @staticmethod
    def define(assistant, type_):
        return assistant.change("define_custom_field", applies_to="deal", name="Seats", type=type_)

    def test_an_old_value_must_fit_the_new_type(self, assistant):
        deal = assistant.create("deal", name="Pilot", custom_fields={"Seats": "lots"})
        corrected = assistant.change("update_deal", deal=deal, custom_fields={"Seats": "9.0"})
        cleared = assistant.change("update_deal", deal=deal, clear_custom_fields=["Seats"])
        typed = self.define(assistant, "number")

        refusal = assistant.refused("change_refused", "undo_change", change_id=cleared["change_id"])

        assert typed["change_id"] in refusal["hint"]
        assistant.undo(typed)
        assistant.undo(cleared)
        assistant.undo(self.define(assistant, "number"))
        assistant.undo(corrected)
        assert text(assistant.fetch(deal)["custom_fields"][0]["value"]) == "lots"

    def test_later_values_must_fit_the_old_type(self, assistant):
        self.define(assistant, "number")
        loosened = self.define(assistant, "text")
        later = assistant.change("create_deal", name="Pilot", custom_fields={"Seats": "lots"})

        refusal = assistant.refused(
            "change_refused", "undo_change", change_id=loosened["change_id"]
        )

        assert later["change_id"] in refusal["hint"]
        assistant.undo(later)
        assistant.undo(loosened)

    @pytest.mark.only_on("sqlite")
    def test_a_rewound_type_comes_back_only_alone_and_where_it_fits(self, world, assistant):
        self.define(assistant, "number")
        world.clock.advance(seconds=1)
        rewind = assistant.change("rewind_changes")

        for action, fields in [
            ("create_deal", {"name": "Pilot", "custom_fields": {"Seats": "lots"}}),
            ("define_custom_field", {"applies_to": "deal", "name": "Seats", "type": "date"}),
        ]:
            later = assistant.change(action, **fields)
            refusal = assistant.refused(
                "change_refused", "undo_change", change_id=rewind["change_id"]
            )
            assert later["change_id"] in refusal["hint"]
            assistant.undo(later)
        assistant.undo(rewind)


def test_an_undo_blocked_by_a_merge_names_the_merge(assistant):
    kept, duplicate = (assistant.create("account", name=name) for name in ("Fir", "Fir Ltd"))
    edit = assistant.change("update_account", account=duplicate, phone="1")
    merge = assistant.change("merge_records", kind="account", keep=kept, duplicate=duplicate)

    refusal = assistant.refused("change_refused", "undo_change", change_id=edit["change_id"])

    assert merge["change_id"] in refusal["hint"]
    assistant.undo(merge)
    assistant.undo(edit)
    with_no_gap = assistant.preview("merge_records", kind="account", keep=kept, duplicate=duplicate)
    assert with_no_gap["card"]["changes"][0]["fields"] == []


def test_a_page_of_changes_rehearses_only_so_many_records(assistant, monkeypatch):
    monkeypatch.setattr("countermand.application.changes.history.MAX_RECORDS_REHEARSED", 3)
    monkeypatch.setattr("countermand.application.changes.history.ALWAYS_REHEARSED", 1)
    for name in "ab":
        assistant.create("account", name=name)
    scope = {"kind": "account", "where": [{"field": "name", "values": ["a", "b"]}]}
    older = assistant.change("bulk_update", **scope, set={"phone": "1"})
    assistant.change("bulk_update", **scope, set={"location": "Oslo"})

    changes = assistant.call("list_changes")["changes"]

    assert [change["can_undo"] for change in changes] == [True, None, False, False]
    assert assistant.fetch(older["change_id"])["can_undo"] is True
