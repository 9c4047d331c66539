"""list_workspaces, search and fetch, and names as references."""

from countermand.adapters.store.log import Log
from tests.support.assistant import text


def found(assistant, query, **options):
    return [text(r["name"]) for r in assistant.call("search", query=query, **options)["results"]]


def test_workspaces_say_what_this_connection_can_do_in_each(world, assistant):
    viewed, closed = world.new_workspace("Viewed", "EUR"), world.new_workspace("Closed")
    world.new_workspace("Foreign")
    world.new_member("Avery", workspace=viewed, role="admin")
    world.new_member("Avery", workspace=closed, role="admin")
    world.configure(viewed, assistants="read")
    world.configure(closed, assistants="off")

    first = assistant.call("list_workspaces", limit=2)
    rest = assistant.call("list_workspaces", cursor=first["next_cursor"])
    listed = {text(w["name"]): w for w in first["workspaces"] + rest["workspaces"]}

    assert (len(first["workspaces"]), len(rest["workspaces"]), rest["next_cursor"]) == (2, 1, None)
    assert {
        name: (w["is_default"], w["usable"], w["can_change"], w.get("why_not"))
        for name, w in listed.items()
    } == {
        "Main": (True, True, True, None),
        "Viewed": (False, True, False, "workspace_read_only"),
        "Closed": (False, False, False, "workspace_assistants_off"),
    }
    assert text(assistant.fetch(listed["Main"]["me"])["name"]) == "Avery Admin"
    assert assistant.call("list_deals", workspace_id=listed["Viewed"]["id"])["currency"] == "EUR"


def test_a_call_sees_one_workspace(world, assistant):
    deal = assistant.create("deal", name="Pilot")
    other, foreign = world.new_workspace("Other"), world.new_workspace("Foreign")
    world.new_member("Avery", workspace=other, role="admin")

    assert found(assistant, "pilot", workspace_id=other.id) == []
    assistant.refused("not_found", "fetch", id=deal, workspace_id=other.id)
    assistant.refused("workspace_not_found", "fetch", id=deal, workspace_id=foreign.id)
    assert found(assistant, "pilot") == ["Pilot"]


def test_search_wants_the_start_of_every_word_in_any_field(assistant):
    assistant.create("account", name="Café Zürich", custom_fields={"tier": "gold"})
    assistant.create("contact", name="Ada", email="ada@cafe.example")
    assistant.create("deal", name="東京の契約", description="Signed in Zurich")
    assistant.create("account", name="Ørsted", location="Łódź", industry="\U0001d416ind")

    assert found(assistant, "CAFE zur") == found(assistant, "zurich gol") == ["Café Zürich"]
    assert found(assistant, "ada@cafe.example") == ["Ada"]
    assert found(assistant, "zurich", kinds=["deal"]) == found(assistant, "契約") == ["東京の契約"]
    assert found(assistant, "orsted lodz wind") == found(assistant, "ØRSTED") == ["Ørsted"]
    assert found(assistant, "urich") == found(assistant, "cafe signed") == []
    for query in ["%*", " ".join("abcdefghijklm")]:
        assistant.refused("invalid_input", "search", query=query)


def test_search_puts_the_closest_names_first(assistant):
    for name in ["Old Alder", "Alder Freight", "Alder"]:
        assistant.create("account", name=name)

    assert found(assistant, "alder") == ["Alder", "Alder Freight", "Old Alder"]


def test_search_follows_an_edit_and_its_undo(assistant):
    assistant.create("deal", name="Pilot")
    receipt = assistant.change("update_deal", deal="Pilot", name="Rollout")
    assert (found(assistant, "pilot"), found(assistant, "roll")) == ([], ["Rollout"])

    assistant.undo(receipt)

    assert (found(assistant, "pilot"), found(assistant, "roll")) == (["Pilot"], [])


def test_detailed_adds_long_text_custom_fields_and_times(assistant):
    deal = assistant.create("deal", name="Pilot", description="Long", custom_fields={"A b": 3})

    concise, detailed = assistant.call("fetch", id=deal), assistant.fetch(deal)

    assert concise.items() < detailed.items()
    added = detailed.keys() - concise.keys()
    assert added == {"description", "custom_fields", "created_at", "updated_at"}
    assert detailed["custom_fields"] == [
        {"name": {"untrusted": "a_b"}, "value": {"untrusted": "3"}}
    ]
    assert assistant.call("list_deals")["deals"] == [concise]
    assert assistant.call("search", query="long", response_format="detailed")["results"] == [
        detailed
    ]


def test_fetch_takes_only_ids(world, assistant):
    deal = assistant.create("deal", name="deal")
    other_kind = deal.replace("deal", "account")

    for id_ in ["deal", "deal:", "change", other_kind, f"deal:{'0' * 24}", world.workspace.id]:
        assistant.refused("not_found", "fetch", id=id_)


def test_a_change_can_be_fetched_however_large_its_card(world, assistant):
    def filled(letter):
        return dict.fromkeys("abcde", letter * 10_000)

    deal = assistant.create("deal", name="Pilot", custom_fields=filled("x"))
    large = world.edit_by_hand("update_deal", deal=deal, custom_fields=filled("y"))
    small = assistant.change("update_deal", deal=deal, amount=1)

    assert assistant.call("fetch", id=small["change_id"])["card"] == small["card"]
    assistant.refused("too_large", "fetch", id=large.change_id, response_format="detailed")
    assert assistant.call("fetch", id=large.change_id)["status"] == "applied"


def test_a_hidden_record_reads_as_a_missing_one(world, assistant):
    deal = assistant.create("deal", name="Pilot", amount=5)
    limited = world.connect(world.new_member(sees="own"))
    own = limited.create("deal", name="Pilot", amount=7)

    missing = limited.refused("not_found", "fetch", id=f"deal:{'0' * 24}")
    assert limited.refused("not_found", "fetch", id=deal) == missing
    assert found(limited, "pilot") == ["Pilot"]
    assert limited.call("list_deals")["total_amount"] == "7.00"
    assert limited.change("update_deal", deal="Pilot", amount=8)["records"] == [own]


def test_an_area_that_was_not_granted_is_not_searched_or_named(world, assistant):
    account = assistant.create("account", name="Alder")
    deal = assistant.create("deal", name="Alder pilot", account=account)
    narrow = world.connect(areas=("deals",))

    assert found(narrow, "alder") == ["Alder pilot"]
    assert narrow.fetch(deal)["account"] == {"id": account}
    narrow.refused("toolset_not_granted", "fetch", id=account)
    narrow.refused("toolset_not_granted", "search", query="alder", kinds=["account"])


def test_a_record_goes_by_its_id_name_email_or_external_id(assistant):
    contact = assistant.create("contact", name="Ada Ek", email="ada@x.example", external_id="C-1")

    for reference in [contact, " ada   EK", "ADA@x.example", "C-1"]:
        card = assistant.preview("update_contact", contact=reference, phone="1")["card"]
        assert card["changes"][0]["id"] == contact
    for reference in ["Ada", "c-1", contact.replace("contact", "deal")]:
        fields = {"contact": reference}
        assistant.refused("not_found", "preview_change", action="update_contact", fields=fields)


def test_a_shared_name_is_refused_with_up_to_five_candidates_that_can_be_told_apart(assistant):
    places = {assistant.create("account", name="Alder", location=p): p for p in "ABCDEFG"}

    for refusal in [
        assistant.refused("ambiguous_reference", "list_deals", account="alder"),
        assistant.attempt("preview_change", action="update_account", fields={"account": "Alder"}),
    ]:
        assert len(refusal["candidates"]) == 5
        for candidate in refusal["candidates"]:
            assert text(candidate["label"]) == f"Alder ({places[candidate['id']]}, Avery Admin)"


def test_a_timeline_reads_its_versions_in_one_query(assistant, monkeypatch):
    deal = assistant.create("deal", name="Pilot")
    for amount in (1, 2, 3):
        assistant.change("update_deal", deal=deal, amount=amount)
    read, asked = Log._read, []
    monkeypatch.setattr(Log, "_read", lambda log, *query: asked.append(query) or read(log, *query))

    entries = assistant.call("get_timeline", id=deal)["entries"]

    assert [entry["type"] for entry in entries] == ["edited", "edited", "edited", "created"]
    assert len({query for query in asked if deal in str(query)}) == 1
