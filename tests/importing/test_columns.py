"""Which column is which, in other CRMs' exports and by the person's own mapping."""

import pytest

EXPORTS = {
    "HubSpot": "Record ID,Deal Name,Amount,Currency,Deal Stage,Pipeline,Close Date,Deal owner,"
    "Associated Company\n7,Pilot,900,EUR,Won,Sales,2026-03-01 14:05,Ada Ash,Alder\n",
    "Salesforce": "Opportunity ID,Opportunity Name,Amount,CurrencyIsoCode,StageName,CloseDate,"
    "Opportunity Owner,Account ID,Account Name\n7,Pilot,900,EUR,Won,2026-03-01,Ada Ash,001,Alder\n",
    "Pipedrive": "Deal - ID,Deal - Title,Deal - Value,Deal - Currency of Value,Deal - Stage,"
    "Deal - Status,Deal - Expected close date,Deal - Owner,Deal - Organization\n"
    "7,Pilot,900,EUR,Proposal,Won,2026-03-01,Ada Ash,Alder\n",
}


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("export", EXPORTS)
def test_other_crms_deals_need_no_mapping(desk, export):
    desk.load(EXPORTS[export])
    assert desk.values("external_id name amount currency status close_date owner account") == [
        "7,Pilot,900.00,EUR,won,2026-03-01,Ada Ash,Alder"
    ]
    assert "Changes nothing" in desk.load(EXPORTS[export])


def test_a_new_pipeline_gets_its_stages_and_somewhere_to_win_and_lose(desk):
    content = "id,pipeline,stage\n1,Renewals,Due\n2,renewals,closedwon\n3,Renewals,Won't say\n"
    output = desk.load(content)

    assert "Will create 1 pipeline: Renewals." in output
    assert "Due (open), closedwon (won), Won't say (open), Lost (lost)." in output
    assert "Changes nothing" in desk.load(content)


def test_a_lone_status_column_that_names_stages_is_the_stage(desk):
    desk.load("name,status\nOne,Proposal\nTwo,won\n")
    assert desk.values("stage") == ["Proposal", "Won"]


def test_two_columns_that_claim_one_field_wait_for_a_choice(desk):
    content = "name,Amount,Value\nOne,5,6\n"
    assert '#2 "Amount", #3 "Value"' in desk.refused(content)

    desk.load(content, "--map", "value=amount")
    assert (desk.values("amount"), desk.custom()) == (["6.00"], {"amount": "5"})


def test_a_name_beside_a_surname_waits_for_a_choice(desk):
    content = "Name,Surname\nAda,Ash\n"
    assert "whole name or a part" in desk.refused(content, kind="contact")

    desk.load(content, "--map", "Name=first_name", kind="contact")
    assert desk.values("name", "contact") == ["Ada Ash"]


def test_a_mapping_overrides_and_a_skipped_column_stays_out_of_the_log(desk):
    maps = ["Titel=name", "stage=custom", "#5=skip"]
    desk.load("Titel,Stage,Kit,Kit,Kit\nOne,Seed,a,b,hush-hush\n", *(f"--map={m}" for m in maps))

    assert desk.values("name stage") == ["One,Prospecting"]
    assert desk.custom() == {"stage": "Seed", "kit": "a", "kit_2": "b"}
    log = desk.world.stored_bytes()
    assert b"Seed" in log
    assert b"hush-hush" not in log


@pytest.mark.parametrize(
    ("maps", "expected"),
    [
        (["nmae=name"], "names no column of the file"),
        (["name=headline"], "Choose from name, amount"),
        (["name=name", "x=name"], "gives name more than one column"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(refused, maps, expected):
    assert expected in refused("name,x\nOne,Two\n", *(f"--map={m}" for m in maps))
