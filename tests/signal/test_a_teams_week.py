"""Bulk change, merging, archiving, tags, prospects, timelines and call-offs."""

import pytest

from countermand.domain.changes.actions import bulk
from tests.support.assistant import text

OPEN_OF_MINE = [{"field": "owner", "value": "me"}, {"field": "status", "value": "open"}]


def refused_preview(assistant, code, action, **fields):
    return assistant.refused(code, "preview_change", action=action, fields=fields)


def count(assistant, kind, **filters):
    return assistant.call("list_records", kind=kind, **filters)["total_matching"]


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
        assert (sorted(receipt["records"]), count(assistant, "deal", owner="Blake")) == (
            sorted(deals),
            30,
        )
        assistant.undo(receipt)
        assert (
            count(
                assistant,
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
        assert count(assistant, "deal", owner="Blake") == 0

    def test_undo_is_all_or_nothing(self, assistant, deals):
        receipt = assistant.change(
            "bulk_update", kind="deal", where=OPEN_OF_MINE, set={"owner": "Blake"}
        )
        assistant.change("assign_record", record=deals[-1], owner="me")

        assistant.refused("change_refused", "undo_change", change_id=receipt["change_id"])
        assert count(assistant, "deal", owner="Blake") == 29

    def test_it_needs_a_filter_something_to_do_and_a_size_within_the_limit(
        self, assistant, deals, monkeypatch
    ):
        for fields in (
            {"where": [], "set": {"amount": 1}},
            {"where": OPEN_OF_MINE},
            {"where": OPEN_OF_MINE, "set": {"colour": "red"}},
        ):
            refused_preview(assistant, "invalid_input", "bulk_update", kind="deal", **fields)
        assert bulk.MAX_BULK_RECORDS >= 10_000
        monkeypatch.setattr(bulk, "MAX_BULK_RECORDS", 29)

        refusal = refused_preview(
            assistant,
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
        refused_preview(
            assistant,
            "invalid_input",
            "merge_records",
            kind="account",
            keep="Alder",
            duplicate=twins[0],
        )
        narrow = world.connect(areas=("accounts",))

        refused_preview(
            narrow,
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
    assert count(assistant, "deal", where=archived) == 1
    assert count(assistant, "task", where=[{"field": "deal", "value": deal}]) == 1
    refused_preview(assistant, "not_found", "update_deal", deal="Pilot", amount=1)
    refused_preview(assistant, "change_refused", "create_task", name="Call", deal=deal)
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
    refused_preview(assistant, "invalid_input", "update_deal", deal=deal, tags=["Only"])


class TestProspects:
    def test_conversion_makes_an_account_a_contact_and_a_deal_as_one_change(self, world, assistant):
        world.new_member("Blake")
        prospect = assistant.create(
            "prospect",
            name="Alder",
            contact_name="Ada",
            email="ada@alder.example",
            website="alder.example",
            owner="Blake",
        )

        receipt = assistant.change("convert_prospect", prospect="Alder", amount=50)

        converted, account, contact, deal = map(assistant.fetch, receipt["records"])
        assert (converted["id"], converted["converted_to"]["id"]) == (prospect, account["id"])
        assert (text(account["website"]), text(contact["email"])) == (
            "alder.example",
            "ada@alder.example",
        )
        assert (deal["account"]["id"], deal["contact"]["id"], deal["amount"]) == (
            account["id"],
            contact["id"],
            "50.00",
        )
        assert {text(made["owner"]["name"]) for made in (account, contact, deal)} == {"Blake"}
        refused_preview(assistant, "change_refused", "convert_prospect", prospect=prospect)
        assistant.undo(receipt)
        assert (count(assistant, "account"), assistant.fetch(prospect)["status"]) == (0, "new")

    def test_it_uses_the_account_and_the_contact_that_exist(self, assistant):
        assistant.create("account", name="ALDER")
        assistant.create("contact", name="Ada", email="ada@alder.example")
        assistant.create("prospect", name="Alder", email="Ada@alder.example")

        assert (
            assistant.change("convert_prospect", prospect="Alder")["card"]["summary"]
            == "Edits 1 prospect. Creates 1 deal."
        )

    def test_the_contact_is_named_as_the_prospect_only_if_that_is_a_person(self, assistant):
        for name, expected in [("Ada Byron", "Ada Byron"), ("Alder", "ada@alder.example")]:
            prospect = assistant.create("prospect", name=name, email="ada@alder.example")

            card = assistant.preview("convert_prospect", prospect=prospect)["card"]

            assert text(card["changes"][2]["name"]) == expected

    def test_neither_it_nor_spark_doubles_a_record_hidden_from_the_member(self, world, assistant):
        blake = world.connect(world.new_member("Blake", sees="own"))
        theirs = assistant.create("account", name="Alder", website="alder.example")
        assistant.create("contact", name="Ada", email="ada@fir.example")
        assistant.create("prospect", name="Oak")
        for name, website in [("Alder Ltd", "www.alder.example"), ("Oak", None), ("Yew", None)]:
            assistant.create("company", name=name, website=website)
        blake.create("prospect", name="ALDER")
        blake.create("prospect", name="Fir", email="ada@fir.example")

        found = blake.preview("run_prospect_spark")["card"]["changes"]
        refusal = refused_preview(blake, "change_refused", "convert_prospect", prospect="Alder")
        refused_preview(blake, "change_refused", "convert_prospect", prospect="Fir")

        assert [text(prospect["name"]) for prospect in found] == ["Yew"]
        assert [told for told in (theirs, "Avery") if told in str(refusal)] == []
        assistant.change("assign_record", record=theirs, owner="Blake")
        assert blake.change("convert_prospect", prospect="Alder")["record_count"] == 2

    def test_it_needs_the_areas_that_it_writes_to(self, world, assistant):
        assistant.create("prospect", name="Alder")

        refused_preview(
            world.connect(areas=("prospects", "accounts")),
            "toolset_not_granted",
            "convert_prospect",
            prospect="Alder",
        )


def test_a_timeline_weaves_changes_with_notes_tasks_and_activities_across_pages(world, assistant):
    deal = assistant.create("deal", name="Pilot")
    for action, fields in [
        ("create_note", {"text": "Met at the fair"}),
        ("update_deal", {"amount": 5}),
        ("create_activity", {"name": "Intro call"}),
        ("create_task", {"name": "Send the quote", "description": "By Friday"}),
        ("move_deal_stage", {"stage": "Won"}),
    ]:
        world.clock.advance(minutes=1)
        receipt = assistant.change(action, deal=deal, **fields)
    assistant.undo(receipt)

    whole = assistant.call("get_timeline", id=deal)["entries"]

    assert [text(e["record"]["name"]) if "record" in e else e["type"] for e in whole] == [
        "undone",
        "edited",
        "Send the quote",
        "Intro call",
        "edited",
        "Met at the fair",
        "created",
    ]
    assert (whole[4]["fields"], text(whole[4]["by"])) == (
        [{"field": "amount", "from": None, "to": "5.00 USD"}],
        "Avery Admin",
    )
    assert [entry["action"] for entry in whole if "record" not in entry] == [
        "move_deal_stage",
        "move_deal_stage",
        "update_deal",
        "create_deal",
    ]
    task = assistant.call("get_timeline", id=deal, response_format="detailed")["entries"][2]
    assert "description" in task["record"].keys() - whole[2]["record"].keys()
    for limit in (1, 2, 3):
        paged, cursor = [], None
        while cursor or not paged:
            page = assistant.call("get_timeline", id=deal, limit=limit, cursor=cursor)
            paged, cursor = paged + page["entries"], page["next_cursor"]
        assert paged == whole
    assert len(world.connect(areas=("deals",)).call("get_timeline", id=deal)["entries"]) == 4
    refused_preview(assistant, "invalid_input", "create_note", text="About nothing")


def test_call_offs_need_their_module_and_are_invoiced_once(world, assistant):
    fields = {"name": "Plot 4", "deal": assistant.create("deal", name="Estate"), "amount": 900}
    refused_preview(assistant, "module_disabled", "create_call_off", **fields)
    world.command("workspace", "set", "--enable", "signal.property")
    assistant.create("call_off", **fields)
    invoicing = assistant.change("invoice_call_off", call_off="Plot 4", invoice_number="INV-7")

    for number in ("INV-7", "INV-8"):
        refusal = refused_preview(
            assistant,
            "already_invoiced",
            "invoice_call_off",
            call_off="Plot 4",
            invoice_number=number,
        )
        assert "INV-7" in text(refusal["reason"])
    refused_preview(assistant, "already_invoiced", "update_call_off", call_off="Plot 4", amount=1)
    assistant.undo(invoicing)
    assistant.change("update_call_off", call_off="Plot 4", amount=1)


def test_a_plan_limits_pipelines_at_preview_and_again_at_apply(world, assistant):
    token = assistant.preview("create_pipeline", name="Renewals", stages=["Due"])["token"]
    world.configure(plan="launch")

    assert (
        "allows 1 pipeline"
        in assistant.refused("plan_limit", "apply_change", token=token)["message"]
    )
    refused_preview(assistant, "plan_limit", "create_pipeline", name="Renewals", stages=["Due"])
    for action in ("create_sales_report", "run_prospect_spark"):
        refused_preview(assistant, "plan_feature", action)


def test_a_conversion_makes_no_contact_without_that_area(world, assistant):
    assistant.create("prospect", name="Fir", contact_name="Robin")
    narrow = world.connect(areas=("prospects", "accounts", "deals"))

    refused_preview(narrow, "toolset_not_granted", "convert_prospect", prospect="Fir")


def test_actions_that_read_accounts_are_not_offered_without_that_area(world):
    def offered(*areas):
        return world.connect(areas=areas).offered() & {"convert_prospect", "run_prospect_spark"}

    assert (len(offered("prospects")), len(offered("prospects", "accounts"))) == (0, 2)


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


def test_the_tags_on_a_card_can_be_edited_at_apply(assistant):
    token = assistant.preview("create_account", name="Fir", tags=["Hot"])["token"]

    receipt = assistant.call("apply_change", token=token, edits={"tags": ["Warm"]})

    assert [text(tag) for tag in assistant.fetch(receipt["records"][0])["tags"]] == ["Warm"]


def test_a_past_card_gives_no_name_from_an_area_that_was_not_granted(world, assistant):
    assistant.create("account", name="Secret Ltd")
    linked = assistant.change("create_deal", name="Pilot", account="Secret Ltd")
    plain = assistant.change("create_deal", name="Renewal")
    narrow = world.connect(areas=("deals",))

    assert "Secret" not in str(narrow.call("list_changes", response_format="detailed"))
    assert "card" not in narrow.fetch(linked["change_id"])
    assert narrow.fetch(plain["change_id"])["card"] == plain["card"]


def test_a_bulk_card_says_in_which_currency_amounts_were_compared(assistant):
    assistant.create("deal", name="Home", amount=10)
    assistant.create("deal", name="Abroad", amount=10, currency="EUR")
    where = [{"field": "amount", "op": "above", "value": 5}]

    card = assistant.preview("bulk_update", kind="deal", where=where, archived=True)["card"]

    assert [text(note) for note in card["notes"]] == [
        "The filters match 1 deal.",
        "Only amounts in USD can match.",
    ]
