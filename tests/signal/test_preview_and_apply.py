import pytest

from tests.support.assistant import at_once, text


@pytest.fixture
def deal(assistant):
    return assistant.create("deal", name="Pilot", amount=100)


def test_a_preview_says_from_what_to_what_and_changes_nothing(assistant, deal):
    before = assistant.fetch(deal)

    preview = assistant.preview("update_deal", deal="pilot", amount=250.5, name="Rollout")

    assert preview["card"]["summary"] == "Edits 1 deal."
    assert preview["card"]["changes"] == [
        {
            "operation": "edit",
            "id": deal,
            "name": {"untrusted": "Rollout"},
            "fields": [
                {"field": "name", "from": {"untrusted": "Pilot"}, "to": {"untrusted": "Rollout"}},
                {"field": "amount", "from": "100.00 USD", "to": "250.50 USD"},
            ],
        }
    ]
    assert assistant.fetch(deal) == before


def test_an_apply_makes_what_the_card_showed_and_the_next_read_sees_it(assistant):
    account = assistant.create("account", name="Alder")
    preview = assistant.preview("create_deal", name="Pilot", amount="1200", account="ALDER")

    receipt = assistant.call("apply_change", token=preview["token"])

    assert receipt["card"] == preview["card"]
    assert receipt["records"] == [preview["card"]["changes"][0]["id"]]
    made = assistant.fetch(receipt["records"][0])
    assert (made["amount"], made["currency"], made["status"]) == ("1200.00", "USD", "open")
    assert (made["account"]["id"], text(made["owner"]["name"])) == (account, "Avery Admin")


def test_a_repeated_apply_gets_the_first_receipt_even_after_expiry_and_restart(world, assistant):
    token = assistant.preview("create_deal", name="Pilot")["token"]
    first = assistant.call("apply_change", token=token)
    world.clock.advance(hours=2)
    world.restart()
    length = world.log_length()

    assert assistant.call("apply_change", token=token) == first
    assert world.log_length() == length


def test_fifty_simultaneous_applies_make_one_change_and_get_one_receipt(assistant, deal):
    for action, fields in [
        ("create_deal", {"name": "New"}),
        ("update_deal", {"deal": deal, "amount": 5}),
    ]:
        token = assistant.preview(action, **fields)["token"]
        receipts = at_once([lambda token=token: assistant.call("apply_change", token=token)] * 50)
        assert receipts == [receipts[0]] * 50
    assert assistant.call("list_deals")["total_matching"] == 2
    assert len(assistant.call("list_changes")["changes"]) == 3


def test_of_two_previews_applied_at_once_one_wins_and_the_other_is_stale(assistant, deal):
    for amount in range(1, 40, 2):
        tokens = [
            assistant.preview("update_deal", deal=deal, amount=amount + n)["token"] for n in (0, 1)
        ]

        answers = at_once([lambda t=t: assistant.attempt("apply_change", token=t) for t in tokens])

        codes = [answer.get("code", "won") for answer in answers]
        assert sorted(codes) == ["stale_preview", "won"]
        assert assistant.fetch(deal)["amount"] == f"{amount + codes.index('won')}.00"


def test_another_connections_token_is_refused_and_not_used_up(world, assistant, deal):
    token = assistant.preview("update_deal", deal=deal, amount=7)["token"]
    same_person = world.connect()

    same_person.refused("not_found", "apply_change", token=token)
    assistant.call("apply_change", token=token)
    same_person.refused("not_found", "apply_change", token=token)


def test_a_token_lasts_fifteen_minutes(world, assistant):
    early, late = (assistant.preview("create_deal", name=name)["token"] for name in "ab")
    world.clock.advance(minutes=14, seconds=59)
    assistant.call("apply_change", token=early)
    world.clock.advance(seconds=1)

    refusal = assistant.refused("change_refused", "apply_change", token=late)

    assert "15 minutes" in text(refusal["reason"])


def test_a_persons_edit_to_any_field_of_the_record_makes_a_preview_stale(world, assistant, deal):
    token = assistant.preview("update_deal", deal=deal, amount=7)["token"]
    world.command("change", "update_deal", f"deal={deal}", "description=Called back", "--yes")

    assert deal in assistant.refused("stale_preview", "apply_change", token=token)["message"]
    assert assistant.fetch(deal)["amount"] == "100.00"


def test_previews_that_only_name_the_same_account_do_not_disturb_each_other(assistant):
    account = assistant.create("account", name="Alder")
    tokens = [
        assistant.preview("create_deal", name=f"{n}", account="Alder")["token"] for n in range(20)
    ]
    assistant.change("update_account", account=account, name="Alder Group")
    assistant.create("account", name="Alder")

    at_once([lambda token=token: assistant.call("apply_change", token=token) for token in tokens])

    assert assistant.call("list_deals", account=account)["total_matching"] == 20


def test_a_preview_is_stale_once_a_record_it_refers_to_is_gone(assistant):
    creation = assistant.change("create_account", name="Alder")
    token = assistant.preview("create_deal", name="Pilot", account="Alder")["token"]
    assistant.undo(creation)

    assistant.refused("stale_preview", "apply_change", token=token)


def test_a_preview_is_stale_once_something_it_found_absent_exists(assistant):
    tokens = [
        assistant.preview("create_stage", pipeline="Sales", name="Demo")["token"] for _ in range(10)
    ]

    answers = at_once([lambda t=t: assistant.attempt("apply_change", token=t) for t in tokens])

    codes = [answer.get("code", "won") for answer in answers]
    assert sorted(codes) == ["stale_preview"] * 9 + ["won"]


def test_a_change_that_changes_nothing_says_so(assistant, deal):
    receipt = assistant.change("update_deal", deal=deal, amount="100.00", close_date=None, name="")

    assert receipt["card"]["summary"].startswith("Changes nothing")
    assert (receipt["records"], receipt["card"]["undoable"]) == ([], False)
    assistant.refused_undo("change_refused", receipt)


def test_a_field_that_the_action_does_not_take_is_refused_naming_those_it_does(assistant):
    fields = {"name": "Pilot", "value": 5}

    refusal = assistant.refused(
        "invalid_input", "preview_change", action="create_deal", fields=fields
    )

    assert "value: not a field" in refusal["message"]
    assert "It takes: name, amount, currency, stage" in refusal["message"]


class TestEdits:
    def test_the_receipt_and_the_log_show_what_was_really_applied(self, world, assistant, deal):
        preview = assistant.preview("update_deal", deal=deal, amount=200, name="Rollout")
        assert preview["editable"] == ["name", "amount"]

        receipt = assistant.call("apply_change", token=preview["token"], edits={"amount": 300})

        assert receipt["card"]["changes"][0]["fields"][1]["to"] == "300.00 USD"
        assert assistant.fetch(deal)["amount"] == "300.00"
        assert '"edits":{"amount":300}' in world.command(
            "activity", "--format", "jsonl", "--outcome", "applied", "--last", 1
        )

    def test_bad_or_unshown_ones_are_refused_and_keep_the_token(self, assistant, deal):
        assistant.create("deal", name="Other")
        token = assistant.preview("update_deal", deal=deal, amount=200)["token"]

        for edits in [
            {"name": "Other"},
            {"deal": "Other"},
            {"amount": -1},
            {"amount": "lots"},
            {"currency": "EUR"},
        ]:
            assistant.refused("invalid_input", "apply_change", token=token, edits=edits)

        assert assistant.call("apply_change", token=token)["records"] == [deal]

    def test_the_same_token_with_other_edits_names_the_first_change(self, assistant, deal):
        token = assistant.preview("update_deal", deal=deal, amount=200)["token"]
        first = assistant.call("apply_change", token=token, edits={"amount": 1.5})

        assert assistant.call("apply_change", token=token, edits={"amount": 1.5}) == first
        for edits in ({"amount": 2}, {}):
            refusal = assistant.refused("change_refused", "apply_change", token=token, edits=edits)
            assert first["change_id"] in refusal["message"]

    def test_a_created_record_keeps_its_id_and_an_edited_name_is_resolved(self, assistant):
        preview = assistant.preview("create_deal", name="Pilot")

        receipt = assistant.call("apply_change", token=preview["token"], edits={"stage": "won"})

        assert assistant.fetch(preview["card"]["changes"][0]["id"])["status"] == "won"
        assert receipt["edits"] == ["stage"]

    def test_editing_one_custom_field_keeps_the_others_and_adds_none(self, assistant, deal):
        token = assistant.preview("update_deal", deal=deal, custom_fields={"a": "1", "b": "2"})[
            "token"
        ]

        assistant.refused(
            "invalid_input", "apply_change", token=token, edits={"custom_fields": {"c": "3"}}
        )
        assistant.call("apply_change", token=token, edits={"custom_fields": {"b": 9}})

        custom = assistant.fetch(deal)["custom_fields"]
        assert {text(field["name"]): text(field["value"]) for field in custom} == {
            "a": "1",
            "b": "9",
        }

    def test_they_do_not_get_past_a_stale_preview(self, assistant, deal):
        token = assistant.preview("update_deal", deal=deal, amount=200)["token"]
        assistant.change("update_deal", deal=deal, amount=150)

        assistant.refused("stale_preview", "apply_change", token=token, edits={"amount": 300})
