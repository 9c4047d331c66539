import pytest

from tests.support.assistant import at_once, text


@pytest.fixture
def deal(assistant):
    return assistant.create("deal", name="Pilot", amount=100)


def why_no_undo(assistant, receipt):
    refusal = assistant.refused_undo("change_refused", receipt)
    return text(refusal["reason"])


def test_undo_restores_the_record(world, assistant, deal):
    world.new_member("Blake Buyer")
    before = assistant.fetch(deal)
    for action, fields in [
        ("update_deal", {"deal": deal, "amount": 5, "currency": "eur", "close_date": "2030-01-31"}),
        ("update_deal", {"deal": deal, "clear": ["amount", "owner"]}),
        ("update_deal", {"deal": deal, "custom_fields": {"Lead Source": "Fair"}}),
        ("move_deal_stage", {"deal": deal, "stage": "Won"}),
        ("assign_record", {"record": deal, "owner": "blake@example.com"}),
    ]:
        receipt = assistant.change(action, **fields)
        assert assistant.fetch(deal) != before, fields

        undone = assistant.undo(receipt)

        assert assistant.fetch(deal) == before, fields
        assert (undone["status"], undone["records"]) == ("undone", [deal])
        assert undone["card"]["undoable"] is False


def test_undoing_a_creation_removes_the_record_everywhere(assistant):
    receipt = assistant.change("create_pipeline", name="Renewals", stages=["Due"])

    assistant.undo(receipt)

    assert len(receipt["records"]) == 4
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

    assert "7 days" in why_no_undo(assistant, late)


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

    assert '"Rollout" was changed (amount) by Blake Buyer' in why_no_undo(assistant, first)
    assert text(assistant.fetch(deal)["name"]) == "Rollout"

    blake.undo(second)
    assistant.undo(first)
    assert assistant.fetch(deal)["amount"] == "100.00"


def test_a_value_written_back_by_someone_else_is_still_their_write(world, assistant, deal):
    first = assistant.change("update_deal", deal=deal, amount=5)
    world.edit_by_hand("update_deal", deal=deal, amount=6)
    world.edit_by_hand("update_deal", deal=deal, amount=5)

    assert "by the operator" in why_no_undo(assistant, first)


def test_a_created_record_stays_while_someone_has_changed_it(assistant):
    creation = assistant.change("create_deal", name="Pilot")
    edit = assistant.change("update_deal", deal="Pilot", amount=1)

    assert "was changed (amount)" in why_no_undo(assistant, creation)
    assistant.undo(edit)
    assistant.undo(creation)


def test_a_created_record_stays_while_something_refers_to_it(assistant):
    creation = assistant.change("create_account", name="Alder")
    referrer = assistant.change("create_contact", name="Ada", account="Alder")

    assert '"Ada" was made to refer to account:' in why_no_undo(assistant, creation)
    assistant.undo(referrer)
    assistant.undo(creation)


def test_undo_does_not_restore_a_reference_to_a_record_that_is_gone(assistant, deal):
    creation = assistant.change("create_account", name="Alder")
    assistant.change("update_deal", deal=deal, account="Alder")
    unlinking = assistant.change("update_deal", deal=deal, clear=["account"])
    assistant.undo(creation)

    assert "was removed by Avery Admin" in why_no_undo(assistant, unlinking)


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

    world.connect(casey).refused_undo("permission_denied", first)
    world.connect(blake).undo(first)
    assistant.undo(second)


def test_an_unknown_change_is_not_found(assistant, deal):
    for change_id in ["change:" + "0" * 24, "nonsense", deal]:
        assistant.refused("not_found", "undo_change", change_id=change_id)


def test_an_undo_does_not_change_what_has_been_invoiced_since(world, assistant):
    world.command("workspace", "set", "--enable", "signal.property")
    deal = assistant.create("deal", name="Estate")
    call_off = assistant.create("call_off", name="Plot 4", deal=deal, amount=100)
    raised = assistant.change("update_call_off", call_off=call_off, amount=200)
    invoicing = assistant.change("invoice_call_off", call_off=call_off, invoice_number="INV-7")

    assistant.refused_undo("already_invoiced", raised)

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

        refusal = assistant.refused_undo("change_refused", cleared)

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

        refusal = assistant.refused_undo("change_refused", loosened)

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
            refusal = assistant.refused_undo("change_refused", rewind)
            assert later["change_id"] in refusal["hint"]
            assistant.undo(later)
        assistant.undo(rewind)


def test_an_undo_blocked_by_a_merge_names_the_merge(assistant):
    kept, duplicate = (assistant.create("account", name=name) for name in ("Fir", "Fir Ltd"))
    edit = assistant.change("update_account", account=duplicate, phone="1")
    merge = assistant.change("merge_records", kind="account", keep=kept, duplicate=duplicate)

    refusal = assistant.refused_undo("change_refused", edit)

    assert merge["change_id"] in refusal["hint"]
    assistant.undo(merge)
    assistant.undo(edit)
    with_no_gap = assistant.preview("merge_records", kind="account", keep=kept, duplicate=duplicate)
    assert with_no_gap["card"]["changes"][0]["fields"] == []
