"""Merging, archiving and tagging."""

import pytest

from tests.support.assistant import text


class TestMerge:
    @pytest.fixture
    def twins(self, assistant):
        kept = assistant.create("account", name="Alder", phone="1", tags=["Key"])
        duplicate = assistant.create(
            "account", name="Alder Ltd", phone="2", website="alder.example", tags=["Old"]
        )
        referrers = [
            assistant.create("deal", name="Pilot", account=duplicate),
            assistant.create("contact", name="Ada", account=duplicate),
            assistant.create("note", text="Called", account=duplicate),
            assistant.create("task", name="Call", account=duplicate),
        ]
        assistant.change("archive_record", record=referrers[0])
        return kept, duplicate, referrers

    def test_references_move_gaps_fill_and_undo_separates_them_again(self, assistant, twins):
        kept, duplicate, referrers = twins
        before = [assistant.fetch(record) for record in (kept, duplicate, *referrers)]

        receipt = assistant.change(
            "merge_records", kind="account", keep="Alder", duplicate="Alder Ltd"
        )

        merged = assistant.fetch(kept)
        assert (text(merged["phone"]), text(merged["website"])) == ("1", "alder.example")
        assert [text(tag) for tag in merged["tags"]] == ["Key", "Old"]
        assert {assistant.fetch(record)["account"]["id"] for record in referrers} == {kept}
        assistant.refused("not_found", "fetch", id=duplicate)
        assistant.undo(receipt)
        assert [assistant.fetch(record) for record in (kept, duplicate, *referrers)] == before

    def test_a_new_reference_to_the_duplicate_makes_the_preview_stale(self, assistant, twins):
        token = assistant.preview(
            "merge_records", kind="account", keep=twins[0], duplicate=twins[1]
        )["token"]
        assistant.create("deal", name="Late", account=twins[1])

        assistant.refused("stale_preview", "apply_change", token=token)

    def test_it_is_refused_for_one_record_or_with_referrers_out_of_sight(
        self, world, assistant, twins
    ):
        assistant.refused_preview(
            "invalid_input",
            "merge_records",
            kind="account",
            keep="Alder",
            duplicate=twins[0],
        )
        narrow = world.connect(areas=("accounts",))

        narrow.refused_preview(
            "permission_denied",
            "merge_records",
            kind="account",
            keep=twins[0],
            duplicate=twins[1],
        )


def test_an_archived_record_is_out_of_the_way_until_it_is_restored(assistant):
    deal = assistant.create("deal", name="Pilot", amount=5)
    assistant.create("task", name="Follow up", deal=deal)

    assistant.change("archive_record", record=deal)

    assert (
        assistant.call("list_deals")["total_amount"],
        assistant.call("search", query="pilot")["results"],
    ) == ("0.00", [])
    assert assistant.fetch(deal)["archived"] is True
    archived = [{"field": "archived", "value": True}]
    assert assistant.count("deal", where=archived) == 1
    assert assistant.count("task", where=[{"field": "deal", "value": deal}]) == 1
    assistant.refused_preview("not_found", "update_deal", deal="Pilot", amount=1)
    assistant.refused_preview("change_refused", "create_task", name="Call", deal=deal)
    assistant.change("bulk_update", kind="deal", where=archived, archived=False)
    assert assistant.call("list_deals")["total_amount"] == "5.00"


def test_tags_are_added_and_removed_one_by_one_and_never_replaced(assistant):
    deal = assistant.create("deal", name="Pilot", tags=["Hot"])
    first = assistant.change("add_tags", record=deal, tags=["HOT", "Renewal"])
    assistant.change("update_deal", deal=deal, add_tags=["Q3"], remove_tags=["hot"])

    assistant.undo(first)

    assert assistant.fetch(deal)["tags"] == [{"untrusted": "Q3"}]
    assert first["card"]["changes"][0]["fields"] == [
        {"field": "tags", "from": None, "to": {"untrusted": "Renewal"}}
    ]
    assert assistant.call("search", query="q3")["results"][0]["id"] == deal
    assistant.refused_preview("invalid_input", "update_deal", deal=deal, tags=["Only"])


def test_the_tags_on_a_card_can_be_edited_at_apply(assistant):
    token = assistant.preview("create_account", name="Fir", tags=["Hot"])["token"]

    receipt = assistant.call("apply_change", token=token, edits={"tags": ["Warm"]})

    assert [text(tag) for tag in assistant.fetch(receipt["records"][0])["tags"]] == ["Warm"]
