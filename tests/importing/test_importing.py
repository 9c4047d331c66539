"""An import is one change: previewed, applied once, matched on a second run, and undone whole."""

import asyncio

import pytest

from countermand.adapters.bootstrap import open_system, operator
from countermand.adapters.settings import Settings
from countermand.application.access.workspaces import NewWorkspace, create_first_workspace
from countermand.projections import replay
from tests.support.process import start_command
from tests.support.world import run_command

DEALS = """\
opportunity_id,sales_agent,product,account,deal_stage,close_date,close_value
a1,Zoë Müller,Basic,Alder,Won,2026-03-01,1054.5
A1,Avery Admin,Pro,ALDER,Closed Lost,2026-03-25,0
b2,Zoë Müller,Pro,,Engaging,,
"""


def test_deals_come_with_the_accounts_stages_and_owners_they_name(desk):
    output = desk.load(DEALS)

    assert desk.values("name account owner stage status amount currency close_date") == [
        "Alder a1,Alder,Zoë Müller,Won,won,1054.50,USD,2026-03-01",
        "ALDER A1,Alder,Avery Admin,Closed Lost,lost,0.00,USD,2026-03-25",
        "Deal b2,,Zoë Müller,Engaging,open,,,",
    ]
    assert desk.values("product") == ["Basic", "Pro", "Pro"]
    assert 'Column "close_value" → amount' in output
    assert "Will create 1 account: Alder." in output
    assert "Will create 2 stages: Closed Lost (lost), Engaging (open)." in output
    assert "Will create 1 owner without a sign-in: Zoë Müller." in output


def test_a_second_import_changes_nothing_and_undo_removes_the_first(desk):
    stages = desk.values("name", "stage")
    first = desk.load(DEALS)
    assert "Changes nothing" in desk.load(DEALS)

    desk.undo(first)

    assert desk.rows() == desk.rows("account") == []
    assert desk.values("name", "person") == ["Avery Admin"]
    assert desk.values("name", "stage") == stages


def test_a_later_file_updates_only_what_differs(desk, assistant):
    desk.load(DEALS)
    assistant.change("update_deal", deal="a1", name="Renamed", amount=5, currency="EUR")

    output = desk.load("id,account,stage,amount,close date\na1,,,7,\nb2,,Engaging,,\nc3,,,,\n")

    assert "Edits 1 deal. Creates 1 deal." in output
    shown = "name account stage amount currency close_date"
    assert desk.values(shown)[0] == "Renamed,Alder,Won,7.00,EUR,2026-03-01"
    desk.undo(output)
    assert desk.values("amount") == ["5.00", "0.00", ""]


@pytest.mark.only_on("sqlite")
def test_declining_the_card_imports_nothing(desk):
    assert "Creates 3 deals" in desk.run(DEALS, input="n\n", exit_code=1)
    assert desk.rows() == []


def test_accounts_match_by_name_and_take_over_those_that_deals_created(desk):
    desk.load(DEALS)
    desk.load("account,sector,subsidiary_of\nalder,Freight,Birch\nBirch,Care,\n", kind="account")
    desk.load("Record ID,Company name\n7,Alder\n8,Cedar\n9,Cedar\n", kind="account")

    assert desk.values("name industry external_id", "account") == [
        "Alder,Freight,7",
        "Birch,Care,",
        "Cedar,,8",
        "Cedar,,9",
    ]
    assert desk.custom("account") == {"subsidiary_of": "Birch"}


def test_contacts_match_by_email_and_half_a_name_replaces_none(desk):
    headings = "First Name,Last Name,Email\n"
    first = desk.load(
        f"{headings}Ada,Ash,ada@example.com\nBen,Bay,\n,,c@example.com", kind="contact"
    )
    desk.load(f"{headings}Ada,,ADA@example.com\nCy,Cox,c@example.com\n", kind="contact")

    assert "1 row with no id or email cannot be matched" in first
    assert desk.values("name email", "contact") == [
        "Ada Ash,ada@example.com",
        "Ben Bay,",
        "Cy Cox,c@example.com",
    ]


def test_deals_with_neither_id_nor_name_get_distinct_names_and_a_warning(desk):
    assert "2 rows with no id cannot be matched" in desk.load("account,amount\nElm,1\nElm,1\n")
    assert len(set(desk.values("name"))) == 2


def test_a_contacts_account_tells_it_from_a_namesake(desk):
    desk.load("name,company\nJo Lee,Alder\nJo Lee,Birch\n", kind="contact")
    desk.load("name,account,contact\nOne,Birch,Jo Lee\nTwo,Cedar,Jo Lee\n")

    contacts = desk.rows("contact")
    assert [contact["account"] for contact in contacts] == ["Alder", "Birch", "Cedar"]
    linked = [desk.assistant.fetch(deal["id"])["contact"]["id"] for deal in desk.rows()]
    assert linked == [contacts[1]["id"], contacts[2]["id"]]


def test_an_ambiguous_reference_is_reported_by_line_and_an_id_settles_it(desk, assistant):
    twins = [assistant.create("account", name="Alder", location=city) for city in ("Oslo", "Rome")]

    output = desk.refused("id,account\n1,Birch\n2,Alder\n")
    assert f'Line 3, column "account": "Alder" could be any of 2 accounts ({min(twins)}' in output

    desk.load(f"id,account\n2,{twins[1]}\n")
    assert assistant.fetch(desk.rows()[0]["id"])["account"]["id"] == twins[1]
    assert "Changes nothing" in desk.load("id,account\n2,Alder\n")


def test_a_stages_id_brings_its_pipeline_and_never_names_a_new_stage(desk, assistant):
    due = assistant.change("create_pipeline", name="Renewals", stages=["Due"])["records"][1]

    output = desk.refused(f"name,pipeline,stage\nOne,Sales,{due}\nTwo,,stage:{'0' * 24}\n")
    assert output.count("no stage of the pipeline has the id") == 2

    desk.load(f"name,stage\nOne,{due}\n")
    assert desk.values("stage") == ["Due"]


def test_every_bad_cell_is_reported_by_its_line_in_the_file(desk):
    output = desk.refused(
        'Pipeline report\n\nid,description,amount,close date\n1,"two\nlines",5,2026-02-30\n\n'
        "1,,-4,\n3,a\0b,about 5,46082\n"
    )

    assert "6 problems" in output
    for expected in (
        'Line 4, column "close date": "2026-02-30" is not a date',
        'Line 7, column "amount": "-4" should be greater than or equal to 0',
        'Line 7, column "id": "1" is also on line 4',
        'Line 8, column "amount": "about 5" is not a number',
        'Line 8, column "close date": "46082" is a spreadsheet\'s day number',
        "holds the control character U+0000",
    ):
        assert expected in output


@pytest.mark.parametrize(
    ("kind", "content", "expected"),
    [
        ("account", "name\nAlder\nalder\n", 'Line 3, column "name": "alder" is also on line 2'),
        ("account", "name,industry\n,Care\nElm,\n", 'Line 2, column "name": a new account needs'),
        ("contact", "name,email\nAda,ada@\n", '"ada@" should be an email address'),
        ("deal", "id,name\n1.23457E+11,One\n", "an id that a spreadsheet has rounded"),
        ("deal", "NAME,ACCOUNTID\nOne,0015g\n", 'no account has the id "0015g"'),
        ("deal", "name,stage,status\nOne,Lost,Won\n", 'is won, but the stage "Lost" is lost'),
    ],
)
def test_a_row_that_cannot_be_taken_at_its_word_is_refused(refused, kind, content, expected):
    assert expected in refused(content, kind=kind)


@pytest.mark.only_on("sqlite")
def test_assistants_are_not_offered_the_commands_own_action(assistant):
    assistant.refused_preview("invalid_input", "import_deals")


@pytest.mark.parametrize("content", ["id,amount\n1,5\n1,6\n", "id,amount\n1,¥5\n", ""])
def test_a_refused_file_creates_no_store(tmp_path, content):
    (file := tmp_path / "deals.csv").write_text(content, "utf-8")
    output = run_command(tmp_path / "store", "import", file, "--kind", "deal", "-y", exit_code=1)
    assert "nothing was imported" in output
    assert not (tmp_path / "store").exists()


def test_two_imports_at_once_into_an_empty_store_double_nothing(tmp_path):
    (file := tmp_path / "deals.csv").write_text(
        "id,account\n" + "".join(f"{n},Firm {n % 7}\n" for n in range(500))
    )
    arguments = ["import", file, "--kind", "deal", "--yes"]
    runs = [start_command(tmp_path / "store", *arguments) for _ in "ab"]
    outputs = "".join(run.communicate()[0] for run in runs)

    assert outputs.count("Created the workspace") == outputs.count("Applied as") == 1, outputs
    assert "Traceback" not in outputs
    assert "500 of 500 already here" in run_command(tmp_path / "store", *arguments)


def test_first_workspaces_made_at_once_are_one(tmp_path, database_url):
    async def race(system):
        new, connectors = NewWorkspace(name="Main"), system.connectors.values()
        attempts = (
            create_first_workspace(system.engine, operator(), new, connectors) for _ in "abc"
        )
        return await asyncio.gather(*attempts)

    with open_system(Settings(data=tmp_path, database_url=database_url)) as system:
        replay.prepare(system.store.runner)
        assert sum(created is not None for created in asyncio.run(race(system))) == 1


def test_a_large_import_leaves_read_models_that_a_replay_agrees_with(desk, assistant):
    desk.load("id,stage,amount\n" + "".join(f"{n},Won,{n}\n" for n in range(1, 5_101)))

    won = assistant.call("list_deals", status="won", limit=1)
    assert (won["total_matching"], won["total_amount"]) == (5_100, "13007550.00")
    desk.world.command("projections", "verify")
