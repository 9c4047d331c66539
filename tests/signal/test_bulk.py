"""One change to every record that passes some filters."""

import pytest

from countermand.domain.changes.actions import bulk
from tests.support.assistant import text

OPEN_OF_MINE = [{"field": "owner", "value": "me"}, {"field": "status", "value": "open"}]


class TestBulk:
    @pytest.fixture
    def deals(self, world, assistant):
        world.new_member("Blake")
        assistant.create("deal", name="Closed", amount=1000, stage="Won")
        return [assistant.create("deal", name=f"Open {n}", amount=n) for n in range(30)]

    def test_one_card_one_apply_and_one_undo(self, assistant, deals):
        preview = assistant.preview(
            "bulk_update",
            kind="deal",
            where=OPEN_OF_MINE,
            set={"owner": "Blake", "add_tags": ["Moved"]},
        )

        card = preview["card"]
        assert card["counts"] == [
            {"operation": "edit", "kind": "deal", "count": 30, "totals": {"USD": "435.00"}}
        ]
        assert (len(card["changes"]), card["records_not_shown"]) == (3, 27)
        receipt = assistant.call("apply_change", token=preview["token"])
        assert (sorted(receipt["records"]), assistant.count("deal", owner="Blake")) == (
            sorted(deals),
            30,
        )
        assistant.undo(receipt)
        assert (
            assistant.count(
                "deal",
                owner="me",
                where=[{"field": "tag", "op": "is_not", "value": "moved"}],
            )
            == 31
        )

    def test_the_card_totals_amounts_before_and_after(self, assistant, deals):
        (counted,) = assistant.preview(
            "bulk_update", kind="deal", where=OPEN_OF_MINE, set={"amount": 100}
        )["card"]["counts"]

        assert (counted["totals_before"], counted["totals"]) == (
            {"USD": "435.00"},
            {"USD": "3000.00"},
        )

    @pytest.mark.parametrize("meanwhile", ["one is edited", "another matches"])
    def test_it_is_stale_unless_exactly_what_was_shown_would_be_done(
        self, assistant, deals, meanwhile
    ):
        token = assistant.preview(
            "bulk_update", kind="deal", where=OPEN_OF_MINE, set={"owner": "Blake"}
        )["token"]
        if meanwhile == "one is edited":
            assistant.change("update_deal", deal=deals[-1], product="Other")
        else:
            assistant.create("deal", name="Late")

        assistant.refused("stale_preview", "apply_change", token=token)
        assert assistant.count("deal", owner="Blake") == 0

    def test_undo_is_all_or_nothing(self, assistant, deals):
        receipt = assistant.change(
            "bulk_update", kind="deal", where=OPEN_OF_MINE, set={"owner": "Blake"}
        )
        assistant.change("assign_record", record=deals[-1], owner="me")

        assistant.refused_undo("change_refused", receipt)
        assert assistant.count("deal", owner="Blake") == 29

    def test_it_needs_a_filter_something_to_do_and_a_size_within_the_limit(
        self, assistant, deals, monkeypatch
    ):
        for fields in (
            {"where": [], "set": {"amount": 1}},
            {"where": OPEN_OF_MINE},
            {"where": OPEN_OF_MINE, "set": {"colour": "red"}},
        ):
            assistant.refused_preview("invalid_input", "bulk_update", kind="deal", **fields)
        assert bulk.MAX_BULK_RECORDS >= 10_000
        monkeypatch.setattr(bulk, "MAX_BULK_RECORDS", 29)

        refusal = assistant.refused_preview(
            "change_refused",
            "bulk_update",
            kind="deal",
            where=OPEN_OF_MINE,
            archived=True,
        )

        assert "That is 30 records" in refusal["message"]

    def test_it_reaches_only_what_the_person_sees(self, world, deals):
        casey = world.connect(world.new_member("Casey", sees="own"))
        own = casey.create("deal", name="Own")

        receipt = casey.change(
            "bulk_update", kind="deal", where=[{"field": "status", "value": "open"}], archived=True
        )

        assert receipt["records"] == [own]


def test_a_bulk_restore_reaches_what_a_bulk_archive_hid(assistant):
    assistant.create("deal", name="Pilot", product="Pro")
    scope = {"kind": "deal", "where": [{"field": "product", "value": "Pro"}]}
    assistant.change("bulk_update", **scope, archived=True)

    assistant.change("bulk_update", **scope, archived=False)

    assert assistant.call("list_deals")["total_matching"] == 1


def test_a_large_card_shows_each_field_that_any_record_gets(world, assistant):
    for number in range(26):
        world.clock.advance(seconds=1)
        assistant.create("account", name=f"Fir {number}", industry="Rail" if number < 20 else "Sea")

    card = assistant.preview(
        "bulk_update",
        kind="account",
        where=[{"field": "name", "op": "contains", "value": "fir"}],
        set={"industry": "Rail", "location": "Oslo"},
    )["card"]

    shown = {row["field"] for change in card["changes"] for row in change["fields"]}
    assert (shown, card["records_not_shown"]) == ({"industry", "location"}, 22)


def test_a_bulk_card_says_in_which_currency_amounts_were_compared(assistant):
    assistant.create("deal", name="Home", amount=10)
    assistant.create("deal", name="Abroad", amount=10, currency="EUR")
    where = [{"field": "amount", "op": "above", "value": 5}]

    card = assistant.preview("bulk_update", kind="deal", where=where, archived=True)["card"]

    assert [text(note) for note in card["notes"]] == [
        "The filters match 1 deal.",
        "Only amounts in USD can match.",
    ]
