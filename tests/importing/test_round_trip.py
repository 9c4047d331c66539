"""What export writes, import reads back: into the same store as no change, elsewhere as a copy."""

import asyncio
import csv
import io
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from countermand.application.changes.exporting import exported_rows
from countermand.application.signal.connector import SIGNAL
from countermand.domain.changes.records import is_id
from tests.support.world import run_command

IN_ORDER = "person custom_field stage account contact deal prospect task note activity"
KINDS = [*IN_ORDER.split(), "call_off", "company"]
AWKWARD = ["=1+1", "+44 20", "-x", "'quoted", "'=1", "@me", '="7"', "N/A", "_x0041_", "-5", "é;,"]


def fill(world, assistant):
    world.configure(modules={"signal.property": True})
    world.new_member("Avery Admin", email="namesake@example.com")
    create, change = assistant.create, assistant.change
    change("create_pipeline", name="=Renewals", stages=["-Due"])
    change("create_stage", pipeline="=Renewals", name="Signed", status="won")
    for name, type_ in {"Seats": "number", "Renews": "date", "Paid": "checkbox"}.items():
        change("define_custom_field", applies_to="deal", name=name, type=type_)
    change("define_custom_field", applies_to="deal", name="Tier", type="choice", options=["+", "-"])
    for text in AWKWARD:
        account = create("account", name=text, phone=text, tags=[text, "Plain"])
        create("contact", name=text, account=account, custom_fields={"er": text, "name": "EUR"})
    twins = [create("account", name="Twin", **more) for more in ({}, {"external_id": "007"}, {})]
    contact = create("contact", name="Jo Lee", account=twins[0])
    typed = {"Seats": "-1.125", "Renews": "1850-02-01", "Paid": "false", "Tier": "-"}
    deal = create(
        "deal", name="Big", amount="1.234", currency="KWD", account=twins[1], contact=contact,
        pipeline="=Renewals", stage="Signed", product="=X", custom_fields=typed,
    )  # fmt: skip
    create(
        "deal", name="Big", amount="999999999999.9999", account=twins[2], close_date="2026-02-01"
    )
    change("archive_record", record=twins[2])
    prospect = create("prospect", name="Elm", contact_name="Al", email="al@example.com")
    change("convert_prospect", prospect=prospect)
    create("task", name="-call", status="done", due_date="2026-03-04", deal=deal, tags=["a"])
    create("note", text="=two\nlines", prospect=prospect)
    create("activity", name="Lunch", type="meeting", contact=contact, account=twins[1])
    call_off = create("call_off", name="Plot 1", deal=deal, amount=5)
    change("invoice_call_off", call_off=call_off, invoice_number="0012")
    create("company", name="Oak", employees=1200, custom_fields={"Founded": "1999"})


def contents(world, workspace):
    """Each record's values, with what it refers to in place of ids."""
    call = world.system.as_operator(SIGNAL, workspace)
    kinds = [SIGNAL.kind_named[kind] for kind in (*KINDS, "pipeline")]
    query = lambda lens: [r for k in kinds for r in lens.every(lens.select(k, archived=True))]  # noqa: E731
    records = {record.id: record for record in world.run(call.read(query))}

    def spelled(record):
        return sorted(
            (name, repr(spelled(records[value])) if is_id(value) else value)
            for name, value in record.values.items()
            if not (name == "external_id" and is_id(value))
        )

    return sorted((record.kind, spelled(record)) for record in records.values())


def formulas_in(file):
    if file.suffix == ".xlsx":
        return [c.value for row in load_workbook(file).active for c in row if c.data_type == "f"]
    cells = (cell for row in csv.reader(io.StringIO(file.read_text("utf-8-sig"))) for cell in row)
    return [c for c in cells if c.startswith(tuple("=+-@")) and c not in ("-5", "-1.1250")]


@pytest.mark.parametrize("format_", ["csv", "xlsx"])
def test_every_kind_comes_back_as_it_was(world, assistant, tmp_path, format_):
    assert set(KINDS) == {importer.kind.name for importer in SIGNAL.importers}
    fill(world, assistant)
    empty = world.new_workspace("Empty")

    for kind in KINDS:
        file = tmp_path / f"{kind}.{format_}"
        world.command("export", file, "--kind", kind, "--workspace", "Main")
        assert formulas_in(file) == []
        load = ("import", file, "--kind", kind, "--yes", "--workspace")
        assert "Changes nothing" in world.command(*load, "Main"), kind
        assert "Applied as" in world.command(*load, "Empty"), kind
        assert "Changes nothing" in world.command(*load, "Empty"), kind

    assert contents(world, empty) == contents(world, world.workspace)


def test_an_export_of_several_pages_fills_a_new_store(desk, tmp_path):
    desk.load("name,account\n" + "".join(f"Deal {n},Firm {n}\n" for n in range(900)))
    desk.file.write_text(desk.world.command("export", "--kind", "deal"), "utf-8")

    output = run_command(tmp_path / "new", "import", desk.file, "--kind", "deal", "--yes")

    assert "Creates 900 deals, 900 accounts." in output


@pytest.mark.only_on("sqlite")
def test_an_export_outlasts_the_removal_of_what_a_row_referred_to(world, assistant):
    accounts = [assistant.create("account", name="Firm")]
    assistant.create("deal", name="Pilot", account=accounts[0])
    call = world.system.as_operator(SIGNAL, world.workspace)

    def merge():
        accounts.append(assistant.create("account", name="Firm"))
        assistant.change("merge_records", kind="account", keep=accounts[-1], duplicate=accounts[-2])

    async def read_and_be_overtaken(query):
        found = await call.read(query)
        await asyncio.to_thread(merge)
        return found

    async def export():
        overtaken = SimpleNamespace(engine=call.engine, read=read_and_be_overtaken)
        deals = next(importer for importer in SIGNAL.importers if importer.kind.name == "deal")
        return [row async for row in exported_rows(overtaken, deals)]

    headings, row = world.run(export())
    assert row[headings.index("account")] == "Firm"
