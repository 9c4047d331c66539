"""Text that people wrote never appears outside a fence.

A marker goes into every text input of every action, and into the names of the workspace, the
person and the app. Every tool is then called, and every answer is searched.
"""

import json
import re

import pytest

from countermand.application.schemas import input_schema
from countermand.application.signal.connector import SIGNAL
from countermand.domain.access.connections import App
from countermand.domain.changes.fields import Email, Identifier, Text
from tests.support.examples import GROUNDWORK, SEEDS, example

MARK = "qmark"
CREATED = ["account", "contact", "deal"]


def unfenced(value):
    """The answer without its fences."""
    if isinstance(value, dict) and list(value) != ["untrusted"]:
        return {key: unfenced(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [unfenced(inner) for inner in value]
    return None if isinstance(value, dict) else value


def marked(kind, suffix=""):
    """A value for each of the kind's text fields, and for a custom one."""
    values = {
        field.name: f"{MARK}{suffix}" + ("@x.example" if isinstance(field, Email) else "")
        for field in SIGNAL.kind_named[kind].fields
        if isinstance(field, Text | Identifier)
    }
    return values | ({"custom_fields": {MARK: f"{MARK}{suffix}"}} if kind in CREATED else {})


def with_marks(fields):
    """An example's fields, with the marker in each name and text."""
    return json.loads(
        re.sub(
            r"\b(Seed|New|Twin|Old|Hot|Fair|Seats|Corrected|Unknown)\b",
            rf"{MARK} \1",
            json.dumps(fields),
        )
    )


MARKED_SEEDS = [(action, with_marks(fields)) for _, action, fields in SEEDS["signal"]]


@pytest.fixture
def watched(world):
    """An assistant that checks each answer, and notes what it has covered."""
    workspace = world.new_workspace(MARK)
    world.configure(workspace, modules={"signal.property": True})
    person = world.new_member(MARK, workspace=workspace, role="admin")
    assistant = world.connect(person, app=App(MARK, MARK))
    assistant.covered = set()
    result_of = assistant.result

    def checked(tool, /, **arguments):
        result = result_of(tool, **arguments)
        answer = result["structuredContent"]
        assert MARK not in json.dumps(unfenced(answer)).lower(), (tool, answer)
        assistant.covered.add(tool)
        if MARK in json.dumps(answer):
            assistant.covered |= {answer.get("action"), answer.get("code")}
        return result

    assistant.result = checked
    return assistant


def test_no_answer_or_card_shows_peoples_text_unfenced(watched):
    receipts = [watched.change("create_pipeline", name=MARK, stages=[MARK])]
    ids = dict(zip(["pipeline", "stage"], receipts[0]["records"], strict=False))
    for kind in CREATED:
        takes = SIGNAL.action_named[f"create_{kind}"].inputs.model_fields
        links = {name: id_ for name, id_ in ids.items() if name in takes}
        receipts.append(watched.change(f"create_{kind}", **marked(kind), **links))
        ids[kind] = receipts[-1]["records"][0]
    receipts += [
        *(watched.change(f"update_{k}", **{k: id_}, **marked(k, "2")) for k, id_ in ids.items()),
        watched.change("create_stage", pipeline=ids["pipeline"], name=f"{MARK}3"),
        watched.change("move_deal_stage", deal=ids["deal"], stage=f"{MARK}3"),
        watched.change(
            "update_deal", deal=ids["deal"], clear=["owner"], clear_custom_fields=[MARK]
        ),
        watched.change("assign_record", record=ids["deal"], owner=MARK),
    ]
    for receipt in (watched.change(action, **fields) for action, fields in MARKED_SEEDS):
        receipts.append(receipt)
        ids.setdefault(receipt["records"][0].partition(":")[0], receipt["records"][0])
    for action in (a.name for a in SIGNAL.actions if a.listed and a.name not in watched.covered):
        before = (
            [watched.change(GROUNDWORK[action][0], **with_marks(GROUNDWORK[action][1]))]
            if action in GROUNDWORK
            else []
        )
        seeds = {
            kind: receipt["records"][0]
            for (kind, *_), receipt in zip(
                SEEDS["signal"], receipts[-len(MARKED_SEEDS) :], strict=True
            )
        }
        change = watched.finished(watched.change(action, **with_marks(example(action, seeds))))
        for made in (change, *before):
            watched.undo(made)
    fetched = [*ids.values(), *(receipt["change_id"] for receipt in receipts)]
    reads = [
        ("list_workspaces", {}),
        ("list_change_actions", {}),
        ("list_changes", {}),
        ("get_activity", {}),
        ("list_deals", {}),
        ("get_pipeline_board", {"pipeline": ids["pipeline"]}),
        ("search", {"query": MARK}),
        *(("list_records", {"kind": kind}) for kind in SIGNAL.kind_named),
        *(("get_timeline", {"id": id_}) for id_ in ids.values()),
        *(
            ("get_pipeline_totals", {"group_by": by})
            for by in ("stage", "pipeline", "owner", "product", f"{MARK} Seed")
        ),
        *(("fetch", {"id": id_}) for id_ in fetched),
    ]

    for tool, arguments in reads:
        inputs = input_schema(SIGNAL.tool_named[tool].inputs)["properties"]
        formats = inputs.get("response_format", {}).get("enum", ())
        for options in [{"response_format": name} for name in formats] or [{}]:
            watched.call(tool, **arguments, **options)
    for receipt in reversed(receipts):
        watched.undo(receipt)

    listed = {action.name for action in SIGNAL.actions if action.listed}
    # A website report holds nobody's records. Its fences are tested against its service.
    assert watched.covered >= listed | SIGNAL.tool_named.keys() - {"get_website_report"}


def test_no_refusal_shows_peoples_text_unfenced(watched):
    def refused(code, action, **fields):
        watched.refused(code, "preview_change", action=action, fields=fields)

    for kind in [*CREATED, "pipeline"]:
        fields = marked(kind) | ({} if kind in CREATED else {"stages": [MARK]})
        record, _ = (watched.create(kind, **fields) for _ in range(2))
        refused("ambiguous_reference", f"update_{kind}", **{kind: MARK})
        refused("not_found", f"update_{kind}", **{kind: f"{MARK} unknown"})
    refused("ambiguous_reference", "update_stage", stage=MARK)
    refused("not_found", "create_deal", name=MARK, pipeline=record, stage="Unknown")
    refused("invalid_input", "create_stage", pipeline=record, name=MARK)
    refused("invalid_input", MARK)
    for fields in [
        {"custom_fields": {MARK: [MARK]}},
        {"custom_fields": {MARK: "\0"}},
        {"custom_fields": MARK},
        {"amount": MARK, "currency": MARK, "close_date": MARK},
        {f"{MARK} {MARK}": MARK},
    ]:
        refused("invalid_input", "create_deal", name=MARK, **fields)

    created = watched.change("create_deal", **marked("deal"))
    edit = {"deal": created["records"][0], "custom_fields": {MARK: "new"}}
    token = watched.preview("update_deal", **edit)["token"]
    other = {"custom_fields": {f"{MARK}2": MARK}}
    watched.refused("invalid_input", "apply_change", token=token, edits=other)
    watched.change("update_deal", **edit)
    watched.refused("stale_preview", "apply_change", token=token)
    watched.refused_undo("change_refused", created)

    assert watched.covered >= {"ambiguous_reference", "not_found", "change_refused"}
