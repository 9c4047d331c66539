"""Filters and sorting on any field, typed custom fields, and totals by group."""

import asyncio

import pytest

from tests.support.assistant import text


@pytest.fixture
def deals(world, assistant):
    world.new_member("Blake")
    for name in ("Zeta", "Alder"):
        assistant.create("account", name=name)
    for name, fields in {
        "a": {
            "amount": 10,
            "stage": "Won",
            "close_date": "2027-03-31",
            "product": "GTX Pro",
            "account": "Zeta",
            "tags": ["Hot"],
            "custom_fields": {"Seats": 9, "Source": "Fair"},
        },
        "b": {
            "amount": 20.5,
            "stage": "Won",
            "close_date": "2027-04-01",
            "product": "gtx pro",
            "account": "Alder",
            "owner": "Blake",
            "custom_fields": {"Seats": 10},
        },
        "c": {
            "amount": 30,
            "currency": "EUR",
            "stage": "Lost",
            "close_date": "2028-01-01",
            "product": "100%",
            "description": "Wants a Discount",
        },
        "d": {"tags": ["hot", "New"]},
    }.items():
        world.clock.advance(days=1)
        assistant.create("deal", name=name, **fields)


def names(assistant, **arguments):
    pages = assistant.pages("list_deals", "deals", limit=1, **{"order": "asc"} | arguments)
    return "".join(text(deal["name"]) for page in pages for deal in page)


def test_any_field_can_be_filtered_on(world, assistant, deals):
    today = str(world.clock.now.date())
    for where, expected in [
        ({"field": "product", "value": "GTX PRO"}, "ab"),
        ({"field": "product", "op": "is_not", "value": "gtx pro"}, "cd"),
        ({"field": "product", "op": "contains", "value": "%"}, "c"),
        ({"field": "description", "op": "contains", "value": "discount"}, "c"),
        ({"field": "name", "values": ["a", "D"]}, "ad"),
        ({"field": "amount", "op": "above", "value": 10}, "b"),
        ({"field": "amount", "op": "empty"}, "d"),
        ({"field": "currency", "value": "eur"}, "c"),
        ({"field": "close_date", "op": "below", "value": "2027-04-01"}, "a"),
        ({"field": "status", "op": "is_not", "values": ["won", "lost"]}, "d"),
        ({"field": "stage", "value": "lost"}, "c"),
        ({"field": "owner", "op": "is_not", "value": "me"}, "b"),
        ({"field": "account", "op": "not_empty"}, "ab"),
        ({"field": "tag", "value": "HOT"}, "ad"),
        ({"field": "tag", "op": "is_not", "values": ["hot", "cold"]}, "bc"),
        ({"field": "source", "value": "fair"}, "a"),
        ({"field": "Seats", "op": "above", "value": 9}, "b"),
        ({"field": "created_at", "value": today}, "d"),
        ({"field": "updated_at", "op": "below", "value": today}, "abc"),
    ]:
        assert names(assistant, where=[where]) == expected, where
    both = [{"field": "tag", "value": "hot"}, {"field": "status", "value": "won"}]
    assert assistant.call("list_records", kind="deal", where=both)["total_matching"] == 1


def test_a_filter_that_could_only_mislead_is_refused(assistant, deals):
    for where in [
        {"field": "sorce", "op": "empty"},
        {"field": "amount", "value": "lots"},
        {"field": "amount", "op": "contains", "value": "1"},
        {"field": "close_date", "value": "31/03/2027"},
        {"field": "status", "value": "closed"},
        {"field": "currency", "value": "euros"},
        {"field": "owner", "op": "above", "value": "me"},
        {"field": "name"},
        {"field": "name", "op": "empty", "value": "a"},
        {"field": "tag", "values": ["hot", "new"]},
    ]:
        assistant.refused("invalid_input", "list_deals", where=[where])
    assistant.refused("not_found", "list_deals", where=[{"field": "owner", "value": "Nobody"}])
    assistant.refused("invalid_input", "list_deals", sort_by="sorce")


def test_any_field_can_be_sorted_by(world, assistant, deals):
    assert names(assistant, sort_by="account") == "bacd"
    assert names(assistant, sort_by="product", order="desc") == "bacd"
    assert names(assistant, sort_by="seats") == "bacd"
    assistant.change("define_custom_field", applies_to="deal", name="Seats", type="number")
    assert names(assistant, sort_by="seats") == "abcd"
    world.connect(areas=("deals",)).refused("invalid_input", "list_deals", sort_by="account")


class TestTypedCustomFields:
    def custom(self, assistant, deal):
        return {text(f["name"]): text(f["value"]) for f in assistant.fetch(deal)["custom_fields"]}

    def test_a_value_that_commits_just_before_the_type_makes_it_stale(
        self, world, assistant, monkeypatch
    ):
        typing = assistant.preview(
            "define_custom_field", applies_to="deal", name="Seats", type="number"
        )
        append, other = world.engine.store.append, world.connect()

        async def overtaken(decided):
            monkeypatch.undo()
            await asyncio.to_thread(other.create, "deal", name="a", custom_fields={"Seats": "lots"})
            await append(decided)

        monkeypatch.setattr(world.engine.store, "append", overtaken)

        assistant.refused("stale_preview", "apply_change", token=typing["token"])

    def test_values_must_fit_and_are_stored_in_one_form(self, assistant):
        for name, type_ in {"seats": "number", "renews": "date", "signed": "checkbox"}.items():
            assistant.change("define_custom_field", applies_to="deal", name=name, type=type_)
        assistant.change(
            "define_custom_field",
            applies_to="deal",
            name="Tier",
            type="choice",
            options=["Gold", "Silver"],
        )

        deal = assistant.create(
            "deal",
            name="a",
            custom_fields={"Seats": "1.50", "renews": "2030-01-31", "signed": True, "tier": "gold"},
        )

        assert self.custom(assistant, deal) == {
            "seats": "1.5",
            "renews": "2030-01-31",
            "signed": "true",
            "tier": "Gold",
        }
        assistant.create("deal", name="b")
        assert names(assistant, where=[{"field": "signed", "value": False}]) == "b"
        for name in ("seats", "renews", "signed", "tier"):
            fields = {"deal": deal, "custom_fields": {name: "perhaps"}}
            refusal = assistant.refused(
                "invalid_input", "preview_change", action="update_deal", fields=fields
            )
            assert "should be" in text(refusal["reason"])
        assistant.create("account", name="Other kinds are free", custom_fields={"seats": "perhaps"})

    def test_a_type_converts_what_is_there_or_names_what_does_not_fit(self, assistant):
        deal = assistant.create("deal", name="a", custom_fields={"signed": "Yes"})
        definition = {"applies_to": "deal", "name": "signed"}

        refusal = assistant.refused(
            "change_refused",
            "preview_change",
            action="define_custom_field",
            fields=definition | {"type": "date"},
        )
        receipt = assistant.change("define_custom_field", **definition, type="checkbox")

        assert (deal in refusal["message"], self.custom(assistant, deal)) == (
            True,
            {"signed": "true"},
        )
        assistant.undo(receipt)
        assert self.custom(assistant, deal) == {"signed": "Yes"}


def totals(assistant, group_by, **filters):
    def label(group):
        return group if not isinstance(group, dict) else text(group.get("name", group))

    groups = assistant.call("get_pipeline_totals", group_by=group_by, **filters)["groups"]
    return [(label(group["group"]), group["count"], group["total_amount"]) for group in groups]


def test_totals_by_stage_owner_product_period_or_a_custom_field(assistant, deals):
    assert totals(assistant, "stage") == [
        ("Prospecting", 1, "0.00"),
        ("Won", 2, "30.50"),
        ("Lost", 1, "0.00"),
    ]
    assert totals(assistant, "status") == [
        ("open", 1, "0.00"),
        ("won", 2, "30.50"),
        ("lost", 1, "0.00"),
    ]
    assert totals(assistant, "pipeline") == [("Sales", 4, "30.50")]
    assert totals(assistant, "owner", status="won") == [
        ("Blake", 1, "20.50"),
        ("Avery Admin", 1, "10.00"),
    ]
    assert totals(assistant, "product", status="won") == [("GTX Pro", 2, "30.50")]
    assert totals(assistant, "quarter", close_to="2027-12-31") == [
        ("2027-Q1", 1, "10.00"),
        ("2027-Q2", 1, "20.50"),
    ]
    assert totals(assistant, "year") == [
        ("2027", 2, "30.50"),
        ("2028", 1, "0.00"),
        (None, 1, "0.00"),
    ]
    assert totals(assistant, "source") == [(None, 3, "20.50"), ("Fair", 1, "10.00")]
    assert assistant.call("get_pipeline_totals", group_by="year")["other_currency_totals"] == {
        "EUR": "30.00"
    }
    for group_by in ("week", "amount", "currency"):
        refusal = assistant.refused("invalid_input", "get_pipeline_totals", group_by=group_by)
        assert "month, quarter" in refusal["hint"]


def test_totals_cover_only_what_the_person_sees(world, deals):
    world.command("member", "set", "blake@example.com", "--sees", "own")
    blake = world.assistant(
        world.command("token", "issue", "--user", "blake@example.com").split()[0]
    )

    (group,) = blake.call("get_pipeline_totals", group_by="account")["groups"]

    assert (group["total_amount"], list(group["group"])) == ("20.50", ["id"])


def test_a_checkbox_filter_with_both_values_passes_all_or_none(assistant):
    assistant.change("define_custom_field", applies_to="deal", name="Hot", type="checkbox")
    assistant.create("deal", name="a", custom_fields={"Hot": True})
    assistant.create("deal", name="b")

    for op, values, expected in [
        ("is", [True, False], "ab"),
        ("is_not", [True, False], ""),
        ("is", [True, "yes"], "a"),
        ("is", [False], "b"),
        ("is_not", [False], "a"),
    ]:
        where = [{"field": "Hot", "op": op, "values": values}]
        assert names(assistant, where=where, sort_by="name") == expected


def test_names_that_only_filters_take_are_explained(assistant):
    unknown = assistant.refused("invalid_input", "list_deals", where=[{"field": "x", "value": 1}])
    unsortable = assistant.refused("invalid_input", "list_deals", sort_by="currency")

    assert all(name in unknown["hint"] for name in ("status", "pipeline", "currency", "tag,"))
    assert "only be filtered" in unsortable["message"]
