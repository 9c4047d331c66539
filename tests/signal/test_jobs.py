"""Changes that run in the background."""

import asyncio
import signal
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from countermand.application.changes import applying, jobs
from countermand.domain.changes.importing.delimited import read_table
from countermand.domain.changes.jobs import LARGE_CHANGE_WRITES, PART_SIZE
from countermand.domain.changes.leases import TERM
from countermand.domain.refusals import Refusal
from tests.support.assistant import at_once, text
from tests.support.process import run_process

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
        return SimpleNamespace(
            wait=lambda: world.run(held.wait()), open=lambda: world.run(release())
        )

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
        gate.wait()

        running, *_ = assistant.call("list_changes", by="everyone")["changes"]
        assert (running["status"], running["progress"]) == (
            "running",
            {"done": 2 * PART_SIZE, "of": ROWS + 7},
        )
        assert {"name" in deal["account"] for deal in assistant.call("list_deals")["deals"]} == {
            True
        }
        assistant.create("contact", name="Meanwhile")
        assistant.refused_undo("change_refused", receipt)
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
        gate.wait()

        refusal = assistant.attempt("undo_change", change_id=account["change_id"])
        listed = assistant.attempt("list_changes")
        gate.open()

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
        gate.wait()
        typed = assistant.change(
            "define_custom_field", applies_to="deal", name="Seats", type="number"
        )
        gate.open()

        change = assistant.finished(receipt)

        assert change["summary"] == f"Stopped after 1,000 of {ROWS:,} records."
        assert typed["records"][0] in change["error"]["message"]

    def test_it_stops_at_a_record_that_someone_changed_and_what_it_wrote_can_be_undone(
        self, world, assistant, gate, tmp_path
    ):
        (tmp_path / "deals.csv").write_text(deals_file(ROWS))
        world.command("import", tmp_path / "deals.csv", "--kind", "deal", "--yes")
        receipt = self.start(world, deals_file(ROWS, amount=2))
        gate.wait()
        edited = assistant.change("update_deal", deal="Deal 1200", amount=100)["records"][0]
        gate.open()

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


def test_a_server_finishes_an_import_that_was_killed_halfway_with_each_row_once(
    world, assistant, tmp_path
):
    (tmp_path / "deals.csv").write_text(deals_file(ROWS))
    run_process(
        world.folder,
        *("import", tmp_path / "deals.csv", "--kind", "deal", "--yes"),
        database_url=world.database_url,
        variant="killed_importing",
        exit_code=-signal.SIGKILL,
    )
    (killed,) = assistant.call("list_changes", by="everyone")["changes"]
    assert killed["progress"] == {"done": 2 * PART_SIZE, "of": ROWS + 7}

    world.clock.now = datetime.now(UTC) + 2 * TERM  # The command took its lease by the real clock.

    assert (assistant.finished(killed)["status"], assistant.count("deal")) == ("applied", ROWS)
    world.command("projections", "verify")
