"""Finding prospects with Spark, and converting them."""

from tests.support.assistant import text


class TestConversion:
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
        assistant.refused_preview("change_refused", "convert_prospect", prospect=prospect)
        assistant.undo(receipt)
        assert (assistant.count("account"), assistant.fetch(prospect)["status"]) == (0, "new")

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
        refusal = blake.refused_preview("change_refused", "convert_prospect", prospect="Alder")
        blake.refused_preview("change_refused", "convert_prospect", prospect="Fir")

        assert [text(prospect["name"]) for prospect in found] == ["Yew"]
        assert [told for told in (theirs, "Avery") if told in str(refusal)] == []
        assistant.change("assign_record", record=theirs, owner="Blake")
        assert blake.change("convert_prospect", prospect="Alder")["record_count"] == 2

    def test_it_needs_the_areas_that_it_writes_to(self, world, assistant):
        assistant.create("prospect", name="Alder")
        assistant.create("prospect", name="Fir", contact_name="Robin")

        for prospect, areas in [("Alder", ["accounts"]), ("Fir", ["accounts", "deals"])]:
            narrow = world.connect(areas=("prospects", *areas))
            narrow.refused_preview("toolset_not_granted", "convert_prospect", prospect=prospect)


def test_actions_that_read_accounts_are_not_offered_without_that_area(world):
    def offered(*areas):
        return world.connect(areas=areas).offered() & {"convert_prospect", "run_prospect_spark"}

    assert (len(offered("prospects")), len(offered("prospects", "accounts"))) == (0, 2)


class TestProspectSpark:
    def test_with_no_source_it_refuses_and_says_so(self, assistant):
        refusal = assistant.refused_preview("change_refused", "run_prospect_spark")

        assert "no source" in refusal["message"]

    def test_it_filters_ranks_and_leaves_out_what_is_known(self, assistant):
        assistant.create("account", name="Known by name", industry="Shipping")
        assistant.create("account", name="Another name", website="https://www.known.example/")
        for name, industry, employees, more in [
            ("Known by name", "Shipping", 900, {}),
            ("Known by site", "Shipping", 900, {"website": "known.example"}),
            ("Too small", "Shipping", 9, {}),
            ("Other trade", "Baking", 900, {}),
            ("Large", "Rail", 500, {}),
            ("Like our accounts", "Shipping", 50, {}),
            ("Both words", "Rail", 20, {"description": "Cold freight"}),
        ]:
            assistant.create(
                "company",
                name=name,
                industry=industry,
                employees=employees,
                **{"description": "Freight"} | more,
            )
        search = {
            "industries": ["shipping", "rail"],
            "min_employees": 10,
            "keywords": "cold freight",
        }

        change = assistant.finished(assistant.change("run_prospect_spark", **search))

        assert [text(found["name"]) for found in change["results"]] == [
            "Both words",
            "Like our accounts",
            "Large",
        ]
        assert assistant.preview("run_prospect_spark", **search)["card"]["summary"].startswith(
            "Changes nothing"
        )


def test_no_edit_at_apply_can_change_what_spark_searches_for(assistant):
    assistant.create("company", name="Shown", location="Oslo", employees=9)
    assistant.create("company", name="Never shown", location="Lima", employees=1)

    preview = assistant.preview("run_prospect_spark", limit=1)

    assert preview["editable"] == []
    (found,) = assistant.preview("run_prospect_spark", located_in="lim")["card"]["changes"]
    assert text(found["name"]) == "Never shown"


def test_spark_says_what_is_wrong_with_a_search(assistant, monkeypatch):
    def refusal(code, **fields):
        return assistant.refused(code, "preview_change", action="run_prospect_spark", fields=fields)

    for name in ("Fir", "Oak"):
        assistant.create("company", name=name)
    refusal("invalid_input", keywords="***")
    refusal("invalid_input", min_employees=10, max_employees=0)
    monkeypatch.setattr("countermand.domain.signal.spark.MAX_RANKED", 1)

    assert "industries" in refusal("change_refused")["hint"]
