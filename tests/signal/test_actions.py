"""list_change_actions, and the rules of each action."""

import pytest

from tests.support.assistant import text

FOR_ADMINS = {
    "create_company",
    "update_company",
    "define_custom_field",
    "import_records",
    "create_pipeline",
    "update_pipeline",
    "create_stage",
    "update_stage",
}
A_DEALS_FIELD = {"applies_to": "deal", "name": "tier", "type": "text"}


@pytest.fixture
def deal(assistant):
    return assistant.create("deal", name="Pilot", amount=100)


def stages(assistant, pipeline):
    (found,) = assistant.call("search", query=pipeline, kinds=["pipeline"])["results"]
    return [text(stage["name"]) for stage in found["stages"]]


def standing(assistant, deal):
    shown = assistant.fetch(deal)
    pipeline = assistant.fetch(shown["pipeline_id"])
    return text(pipeline["name"]), text(shown["stage"]["name"]), shown["status"]


def test_only_what_the_connection_may_preview_is_offered(world, assistant):
    member = world.connect(world.new_member())
    world.configure(modules={"signal.property": True})
    narrow = world.connect(areas=("property",))

    assert assistant.offered() - member.offered() == FOR_ADMINS
    call_offs = {"create_call_off", "update_call_off", "invoice_call_off"}
    assert narrow.offered() == {*call_offs, "import_records", "rewind_changes"}
    narrow.refused_preview("toolset_not_granted", "import_records", kind="deal", csv="name\nPilot")
    member.refused_preview("permission_denied", "create_pipeline", name="New", stages=["Lead"])
    narrow.refused_preview("toolset_not_granted", "create_deal", name="Pilot")
    narrow.refused_preview("toolset_not_granted", "define_custom_field", **A_DEALS_FIELD)
    narrow.refused("toolset_not_granted", "list_change_actions", actions=["assign_record"])
    world.connect(may_write=False).refused("insufficient_scope", "list_change_actions")


def test_an_action_on_several_kinds_keeps_to_the_areas_that_were_granted(world, assistant, deal):
    narrow = world.connect(areas=("contacts",))
    definition = "name,applies_to,type\ntier,deal,text"
    for code, action, fields in [
        ("toolset_not_granted", "define_custom_field", A_DEALS_FIELD),
        ("invalid_input", "import_records", {"kind": "custom_field", "csv": definition}),
        ("toolset_not_granted", "import_records", {"kind": "deal", "csv": "name\nPilot"}),
        ("toolset_not_granted", "assign_record", {"record": deal, "owner": "me"}),
        ("toolset_not_granted", "add_tags", {"record": deal, "tags": ["a"]}),
        ("toolset_not_granted", "remove_tags", {"record": deal, "tags": ["a"]}),
        ("not_found", "archive_record", {"record": deal}),
        ("not_found", "restore_record", {"record": deal}),
        ("toolset_not_granted", "merge_records", {"kind": "deal", "keep": deal, "duplicate": "B"}),
        (
            "toolset_not_granted",
            "bulk_update",
            {
                "kind": "deal",
                "where": [{"field": "name", "op": "is", "value": "B"}],
                "archived": True,
            },
        ),
    ]:
        narrow.refused_preview(code, action, **fields)
    narrow.undo(narrow.change("define_custom_field", **A_DEALS_FIELD | {"applies_to": "contact"}))


def test_a_type_is_taken_back_only_with_the_area_of_its_kind(world, assistant):
    narrow = world.connect(areas=("contacts",))
    for type_ in ("text", "number"):
        defined = assistant.change("define_custom_field", **A_DEALS_FIELD | {"type": type_})
        narrow.refused("toolset_not_granted", "undo_change", change_id=defined["change_id"])
    world.clock.advance(seconds=1)

    card = narrow.preview("rewind_changes", person="me")["card"]

    assert (card["changes"], len(card["rewind"]["leftovers"])) == ([], 2)


def test_up_to_five_actions_are_given_in_full(assistant):
    brief = assistant.call("list_change_actions", limit=100)["actions"]
    names = [action["name"] for action in brief]

    full = assistant.call("list_change_actions", actions=names[:5])["actions"]

    for summary, action in zip(brief[:5], full, strict=True):
        schema = action.pop("fields")
        assert action == summary
        assert list(schema["properties"]) == schema["required"] + summary["optional"]
    assistant.refused("invalid_input", "list_change_actions", actions=names[:6])
    hint = assistant.refused("invalid_input", "list_change_actions", actions=["nothing"])["hint"]
    assert all(name in hint for name in names)


def test_actions_come_25_to_a_page_and_losing_some_meanwhile_skips_no_other(world):
    assistant = world.connect(world.new_member())
    before, first = assistant.offered(), assistant.call("list_change_actions")
    assert len(first["actions"]) == 25

    narrow = world.connect(areas=("accounts", "prospects", "activities"))
    rest = narrow.call("list_change_actions", cursor=first["next_cursor"])

    unseen = before - {action["name"] for action in first["actions"]}
    assert {action["name"] for action in rest["actions"]} >= unseen & narrow.offered() > set()
    assert rest["next_cursor"] is None


@pytest.mark.parametrize("kind", ["account", "contact", "deal"])
def test_an_update_sets_and_clears_only_what_it_names(assistant, kind):
    custom = {"Lead Source": "web", "tier": "gold", "size": 3}
    record = assistant.create(
        kind, name="A", description="B", external_id="C", custom_fields=custom
    )
    edits = {"custom_fields": {"lead_source": "fair"}, "clear_custom_fields": ["Tier"]}

    assistant.change(f"update_{kind}", **{kind: record}, name="Z", clear=["description"], **edits)

    shown = assistant.fetch(record)
    assert (text(shown["name"]), text(shown["external_id"])) == ("Z", "C")
    assert "description" not in shown
    values = {text(field["name"]): text(field["value"]) for field in shown["custom_fields"]}
    assert values == {"lead_source": "fair", "size": "3"}


def test_values_that_make_no_sense_are_refused(assistant, deal):
    for fields in [
        {"amount": -1},
        {"amount": 10**12},
        {"currency": "EUR"},
        {"amount": 1, "currency": "euro"},
        {"close_date": "2027-02-30"},
        {"close_date": "1/2/2027"},
        {"name": "two\nlines"},
        {"clear": ["name"]},
        {"clear": ["stage"]},
        {"clear": ["amount"], "amount": 1},
    ]:
        assistant.refused_preview("invalid_input", "update_deal", deal=deal, **fields)
    assistant.refused_preview("invalid_input", "create_contact", name="Ada", email="ada at home")


def test_a_new_amount_keeps_the_deals_currency(assistant):
    deal = assistant.create("deal", name="Pilot", amount=1, currency="eur")

    assistant.change("update_deal", deal=deal, amount=2)

    assert [assistant.fetch(deal)[name] for name in ("amount", "currency")] == ["2.00", "EUR"]


def test_moving_a_deal_wins_loses_and_reopens_it(assistant, deal):
    assert standing(assistant, deal) == ("Sales", "Prospecting", "open")

    for stage, status in [("Won", "won"), ("Lost", "lost"), ("Proposal", "open")]:
        assistant.change("move_deal_stage", deal="Pilot", stage=stage.lower())
        assert standing(assistant, deal) == ("Sales", stage, status)


def test_a_stages_name_means_the_deals_pipeline_unless_another_is_named(world, assistant, deal):
    world.clock.advance(seconds=-1)  # Previewed before Sales was made, so its id sorts first.
    token = assistant.preview("create_pipeline", name="Renewals", stages=["Due"])["token"]
    world.clock.advance(seconds=1)
    due = assistant.call("apply_change", token=token)["records"][1]

    refusal = assistant.refused_preview("not_found", "move_deal_stage", deal=deal, stage="Due")
    assert "Prospecting, Qualified" in text(refusal["reason"])
    assistant.refused_preview(
        "not_found", "move_deal_stage", deal=deal, stage=due, pipeline="Sales"
    )

    for fields, expected in [
        ({"stage": due}, ("Renewals", "Due", "open")),
        ({"stage": "Won"}, ("Renewals", "Won", "won")),
        ({"stage": "Won", "pipeline": "Sales"}, ("Sales", "Won", "won")),
    ]:
        assistant.change("move_deal_stage", deal=deal, **fields)
        assert standing(assistant, deal) == expected
    assert standing(assistant, assistant.create("deal", name="New"))[0] == "Sales"


def test_changing_only_the_pipeline_keeps_the_deals_status(assistant, deal):
    assistant.change("create_pipeline", name="Renewals", stages=["Due"])
    won = assistant.create("deal", name="Closed", stage="Won", pipeline="Sales")

    for record in [deal, won]:
        assistant.change("update_deal", deal=record, pipeline="Renewals")

    assert standing(assistant, deal) == ("Renewals", "Due", "open")
    assert standing(assistant, won) == ("Renewals", "Won", "won")


@pytest.mark.parametrize("kind", ["account", "contact", "deal"])
def test_a_record_is_assigned_by_name_email_id_or_me(world, assistant, kind):
    record = assistant.create(kind, name="Alder")
    blair, me = world.new_member("Blair Ek").person, world.admin.person

    for owner, expected in [
        ("blair ek", blair),
        ("Me", me),
        ("blair@example.com", blair),
        (me, me),
    ]:
        assistant.change("assign_record", record=record, owner=owner)
        assert assistant.fetch(record)["owner"]["id"] == expected


def test_assigning_needs_an_assignable_record_and_one_person_of_the_workspace(
    world, assistant, deal
):
    stranger = world.new_member("Sam", workspace=world.new_workspace("Other"), role="admin")
    for email in ["one@example.com", "two@example.com"]:
        world.new_member("Blair", email=email)

    assistant.refused_preview("ambiguous_reference", "assign_record", record=deal, owner="Blair")
    assistant.refused_preview("not_found", "assign_record", record=deal, owner=stranger.person)
    for record in ["Pilot", "deal", assistant.fetch(deal)["pipeline_id"]]:
        assistant.refused_preview("invalid_input", "assign_record", record=record, owner="me")
    narrow = world.connect(areas=("contacts",))
    narrow.refused_preview("toolset_not_granted", "assign_record", record=deal, owner="me")


def test_a_pipeline_has_its_open_stages_then_won_and_lost(assistant):
    assistant.change("create_pipeline", name="Draft", stages=["Due", "won", "Sent"])
    assistant.change("update_pipeline", pipeline="Draft", name="Renewals")

    assert stages(assistant, "Renewals") == ["Due", "Sent", "Won", "Lost"]
    for given in [[], ["Due", "DUE"], ["Won", "Lost"], [str(n) for n in range(21)]]:
        assistant.refused_preview("invalid_input", "create_pipeline", name="New", stages=given)


def test_a_stage_is_added_after_those_of_its_status_and_can_be_reordered(assistant):
    assistant.change("create_pipeline", name="Renewals", stages=["Due", "Sent"])

    assistant.change("create_stage", pipeline="Renewals", name="Paid", status="won")
    assistant.change("create_stage", pipeline="Renewals", name="Chased")
    assert stages(assistant, "Renewals") == ["Due", "Sent", "Chased", "Won", "Paid", "Lost"]

    assistant.change("update_stage", stage="Chased", name="Called", position=1.5)
    assert stages(assistant, "Renewals") == ["Due", "Called", "Sent", "Won", "Paid", "Lost"]


def test_two_stages_of_a_pipeline_cannot_share_a_name(assistant):
    assistant.change("create_pipeline", name="Renewals", stages=["Due"])

    assistant.refused_preview("invalid_input", "create_stage", pipeline="Sales", name="proposal")
    assistant.refused_preview("invalid_input", "update_stage", stage="Qualified", name="proposal")
    assistant.refused_preview("ambiguous_reference", "update_stage", stage="Won", name="Signed")

    assistant.change("update_stage", stage="Qualified", name="QUALIFIED")
    assistant.change("update_stage", stage="Due", name="Proposal")
    assert stages(assistant, "Renewals")[0] == "Proposal"


def test_call_offs_need_their_module_and_are_invoiced_once(world, assistant):
    fields = {"name": "Plot 4", "deal": assistant.create("deal", name="Estate"), "amount": 900}
    assistant.refused_preview("module_disabled", "create_call_off", **fields)
    world.command("workspace", "set", "--enable", "signal.property")
    assistant.create("call_off", **fields)
    invoicing = assistant.change("invoice_call_off", call_off="Plot 4", invoice_number="INV-7")

    for number in ("INV-7", "INV-8"):
        refusal = assistant.refused_preview(
            "already_invoiced",
            "invoice_call_off",
            call_off="Plot 4",
            invoice_number=number,
        )
        assert "INV-7" in text(refusal["reason"])
    assistant.refused_preview("already_invoiced", "update_call_off", call_off="Plot 4", amount=1)
    assistant.undo(invoicing)
    assistant.change("update_call_off", call_off="Plot 4", amount=1)


def test_a_plan_limits_pipelines_at_preview_and_again_at_apply(world, assistant):
    token = assistant.preview("create_pipeline", name="Renewals", stages=["Due"])["token"]
    world.configure(plan="launch")

    assert (
        "allows 1 pipeline"
        in assistant.refused("plan_limit", "apply_change", token=token)["message"]
    )
    assistant.refused_preview("plan_limit", "create_pipeline", name="Renewals", stages=["Due"])
    for action in ("create_sales_report", "run_prospect_spark"):
        assistant.refused_preview("plan_feature", action)
