"""A connector's own kind is erased by its declaration alone, and what is left is still a record."""

from decimal import Decimal

from countermand.domain import kit
from countermand.domain.changes.cards import Card, Problem
from countermand.domain.changes.change import ChangeApplied, ChangePreviewed
from countermand.domain.changes.records import Record, RecordCreated
from countermand.domain.erasure.identity import Clues, Identity, Life, identify
from countermand.domain.erasure.redaction import Redactor
from countermand.domain.events import Actor, Recorded
from countermand.domain.sources.readings import Kept, Reading, ReadingFailed
from countermand.domain.text import fence
from tests.store.notes import NOW

PATIENT = kit.Kind(
    "patient",
    [
        kit.Text("name", required=True, personal=True),
        kit.Day("born", required=True, personal=True),
        kit.Number("weight", required=True, personal=True),
        kit.Choice("blood", options=("unknown", "ab"), personal=True),
        kit.Number("height", personal=True),
        kit.Day("admitted"),
    ],
    plural="patients",
)


def left_of(event, identity):
    recorded = Recorded(1, "stream", 1, NOW, Actor("test"), event)
    return Redactor(identity, {"patient": PATIENT}).left_of(recorded).event


def test_a_personal_field_that_must_have_a_value_gets_one_of_its_type():
    personal = {"name": "Will", "born": "1980-02-03", "weight": "70", "blood": "ab", "height": "2"}
    kept = {"admitted": "2027-01-01"}
    record = Record(f"patient:{'0' * 24}", "here", 1, personal | kept, "change", NOW, NOW)
    created = RecordCreated("change", record)
    clues = Clues({record.id: Life(PATIENT, [created], stands=True)})

    left = left_of(created, identify([record.id], clues)).record.values

    assert left == kept | {
        "name": "[erased]",
        "born": "1970-01-01",
        "weight": "0",
        "blood": "unknown",
    }


def test_a_failed_job_no_longer_says_that_a_member_with_a_common_name_was_in_its_way():
    reason = '"Will and testament" was changed by {} through the web pages.'
    failure = Problem(
        "stale_preview", "It changed.", "Preview again.", fence(reason.format("Will"))
    )
    failed = ChangeApplied("import", Card("Failed.", [], undoable=False), failure=failure)

    left = left_of(failed, Identity(own=frozenset(["person:1"]), doubtful=frozenset(["Will"])))

    assert left.failure.reason == fence(reason.format("[erased]"))


def test_what_an_outside_source_said_of_them_goes_and_its_figure_stays():
    reading = Reading(Decimal(7), 2)
    failed = ReadingFailed(Kept(NOW, reading, NOW, "It refused Dana Scully.", failures=1))

    left = left_of(failed, Identity(sure=frozenset(["Dana Scully"])))

    assert left.kept == Kept(NOW, reading, NOW, "It refused [erased].", failures=1)


def test_a_number_in_a_file_is_their_id_only_if_the_import_would_write_their_record():
    her, table = f"patient:{'0' * 24}", {"columns": [{"cells": ["7", "8"]}, {"cells": ["a", "b"]}]}
    identity = Identity(own=frozenset([her]), copies=frozenset(["7"]))

    def second_column(versions):
        card = Card("Imports.", [], undoable=True, records_not_shown=2)
        previewed = ChangePreviewed("import", "", {"table": table}, card, "", versions)
        return left_of(previewed, identity).inputs["table"]["columns"][1]["cells"]

    assert (second_column({}), second_column({her: 1})) == (["a", "b"], ["", "b"])
