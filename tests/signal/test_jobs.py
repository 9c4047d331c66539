"""Changes that run in the background."""

import asyncio
import signal

import pytest

from countermand.application.changes import applying, jobs
from countermand.domain.changes.importing.delimited import read_table
from countermand.domain.changes.jobs import LARGE_CHANGE_WRITES, PART_SIZE
from countermand.domain.refusals import Refusal
from tests.support.assistant import at_once, text
from tests.support.process import Demo, start_command, wait_until

ROWS = LARGE_CHANGE_WRITES + 100


def deals_file(rows, amount=1):
    return "id,name,account,amount\n" + "".join(
        f"{n},Deal {n},Account {n % 7},{amount}\n" for n in range(rows)
    )


def test_a_report_is_queued_once_and_its_results_are_fetched(world, assistant):
    for amount, stage, day in [
        (10, "Won", "2027-01-31"),
        (5, "Won", "2027-04-01"),
        (7, "Lost", "2027-04-01"),
    ]:
        assistant.create(
            "deal", name="Pilot", amount=amount, stage=stage, close_date=day, product="Pro"
        )
    token = assistant.preview("create_sales_report")["token"]
    assistant.create(
        "deal", name="After the preview", amount=1, stage="Won", close_date="2027-06-30"
    )

    receipts = at_once([lambda: assistant.call("apply_change", token=token)] * 10)

    change = assistant.finished(receipts[0])
    assert (receipts, receipts[0]["status"], change["status"]) == (
        [receipts[0]] * 10,
        "queued",
        "applied",
    )
    assert assistant.call("apply_change", token=token) == receipts[0]
    (report,) = change["results"]
    quarters = report["results"]["won_by_quarter"]["groups"]
    assert [(q["group"], q["total_amount"]) for q in quarters] == [
        ("2027-Q1", "10.00"),
        ("2027-Q2", "6.00"),
    ]
    assert text(report["results"]["won_by_product"]["groups"][0]["group"]) == "Pro"
    world.connect(world.new_member()).refused("not_found", "fetch", id=report["id"])
    assistant.undo(change)


def test_a_reports_results_follow_the_edits_at_apply(assistant):
    for amount, day in [(10, "2027-01-31"), (5, "2027-04-01")]:
        assistant.create("deal", name="Pilot", amount=amount, stage="Won", close_date=day)
    token = assistant.preview("create_sales_report", close_from="2027-01-01")["token"]

    receipt = assistant.call("apply_change", token=token, edits={"close_from": "2027-02-01"})

    (report,) = assistant.finished(receipt)["results"]
    (quarter,) = report["results"]["won_by_quarter"]["groups"]
    assert (report["close_from"], quarter["total_amount"]) == ("2027-02-01", "5.00")


class TestProspectSpark:
    def test_with_no_source_it_refuses_and_says_so(self, assistant):
        refusal = assistant.refused(
            "change_refused", "preview_change", action="run_prospect_spark", fields={}
        )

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


class TestALargeImport:
    @pytest.fixture
    def gate(self, world, monkeypatch):
        """Holds the job once it has committed two parts."""
        held, opened, append = asyncio.Event(), asyncio.Event(), world.system.store.append

        async def holding(new):
            await append(new)
            if any(getattr(each.event, "parts_done", 0) == 2 for each in new.events):
                held.set()
                await opened.wait()

        async def release():
            opened.set()

        monkeypatch.setattr(world.system.store, "append", holding)
        return lambda: world.run(held.wait()), lambda: world.run(release())

    def start(self, world, csv):
        call = world.system.as_operator(world.system.connectors["signal"], world.workspace)
        importer = next(i for i in call.connector.importers if i.kind.name == "deal")
        table = read_table(csv, importer.vocabulary.knowing({}), None)
        preview = world.run(applying.preview(call, importer.action, {"table": table}))
        return {"change_id": world.run(applying.apply(call, preview.token)).change_id}

    def test_it_shows_progress_lets_others_work_and_resumes_after_a_restart(
        self, world, assistant, gate
    ):
        receipt = self.start(world, deals_file(ROWS))
        gate[0]()

        running, *_ = assistant.call("list_changes", by="everyone")["changes"]
        assert (running["status"], running["progress"]) == (
            "running",
            {"done": 2 * PART_SIZE, "of": ROWS + 7},
        )
        assert all("name" in deal["account"] for deal in assistant.call("list_deals")["deals"])
        assistant.create("contact", name="Meanwhile")
        assistant.refused("change_refused", "undo_change", change_id=receipt["change_id"])
        with pytest.raises(Refusal, match="still being applied"):
            self.start(world, deals_file(ROWS))
        world.restart()

        assert assistant.finished(receipt)["record_count"] == ROWS + 7
        assert assistant.call("list_deals")["total_matching"] == ROWS
        assistant.undo(receipt)
        assert assistant.call("list_deals")["total_matching"] == 0

    def test_it_is_named_when_it_stands_in_the_way_of_an_undo(self, world, assistant, gate):
        account = assistant.change("create_account", name="Account 1")
        receipt = self.start(world, deals_file(ROWS))
        gate[0]()

        refusal = assistant.attempt("undo_change", change_id=account["change_id"])
        listed = assistant.attempt("list_changes")
        gate[1]()

        assert (refusal["code"], receipt["change_id"] in refusal["hint"]) == (
            "change_refused",
            True,
        )
        assert listed["changes"][0]["can_undo"] is False
        assert assistant.finished(receipt)["status"] == "applied"

    def test_it_stops_at_a_value_that_does_not_fit_a_type_defined_meanwhile(
        self, world, assistant, gate
    ):
        rows = "".join(f"Deal {n},{'lots' if n == 1200 else ''}\n" for n in range(ROWS))
        receipt = self.start(world, "name,Seats\n" + rows)
        gate[0]()
        typed = assistant.change(
            "define_custom_field", applies_to="deal", name="Seats", type="number"
        )
        gate[1]()

        change = assistant.finished(receipt)

        assert change["summary"] == f"Stopped after 1,000 of {ROWS:,} records."
        assert typed["records"][0] in change["error"]["message"]

    def test_it_stops_at_a_record_that_someone_changed_and_what_it_wrote_can_be_undone(
        self, world, assistant, gate, tmp_path
    ):
        (tmp_path / "deals.csv").write_text(deals_file(ROWS))
        world.command("import", tmp_path / "deals.csv", "--kind", "deal", "--yes")
        receipt = self.start(world, deals_file(ROWS, amount=2))
        gate[0]()
        edited = assistant.change("update_deal", deal="Deal 1200", amount=100)["records"][0]
        gate[1]()

        change = assistant.finished(receipt)

        assert (change["status"], change["summary"]) == (
            "failed",
            f"Stopped after 1,000 of {ROWS:,} records.",
        )
        assert (change["error"]["code"], edited in change["error"]["message"]) == (
            "stale_preview",
            True,
        )
        assistant.undo(receipt)
        assert assistant.call("list_deals")["total_amount"] == f"{ROWS + 99}.00"


def test_a_job_is_checked_for_access_when_it_runs(world, assistant, monkeypatch):
    async def nothing_to_do(self):
        return []

    with monkeypatch.context() as patched:
        patched.setattr(jobs.Jobs, "_open", nothing_to_do)
        receipt = assistant.change("create_sales_report")
        world.configure(assistants="read")

    change = assistant.finished(receipt)

    assert (change["status"], change["error"]["code"], change["results"]) == (
        "failed",
        "workspace_read_only",
        [],
    )


def test_an_import_killed_halfway_finishes_after_a_restart_with_each_row_once(tmp_path):
    rows, demo = 12_000, Demo(tmp_path / "store")
    (tmp_path / "deals.csv").write_text(deals_file(rows))
    try:
        assistant = demo.start().assistant()
        before = assistant.call("list_deals")["total_matching"]

        def imported():
            return assistant.call("list_deals", limit=1)["total_matching"] - before

        with start_command(
            demo.folder, "import", tmp_path / "deals.csv", "--kind", "deal", "--yes"
        ) as command:
            wait_until(imported)
            command.kill()
        assert imported() < rows
        demo.stop(signal.SIGKILL)
        assistant = demo.start().assistant()

        change = assistant.finished(
            assistant.call("list_changes", by="everyone", limit=1)["changes"][0]
        )

        assert (change["status"], imported()) == ("applied", rows)
        demo.command("projections", "verify")
    finally:
        demo.kill()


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
