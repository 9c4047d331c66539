"""A record of every kind, and a call that works for every action and tool of both connectors."""

from countermand.application.gps.connector import GPS
from countermand.application.schemas import input_schema
from countermand.application.signal.connector import SIGNAL

CONNECTORS = {"signal": SIGNAL, "gps": GPS}
DAY = "2020-01-01"

SEEDS = {
    "signal": [
        ("account", "create_account", {"name": "Seed"}),
        ("contact", "create_contact", {"name": "Seed"}),
        ("deal", "create_deal", {"name": "Seed"}),
        ("pipeline", "create_pipeline", {"name": "Seed", "stages": ["Lead"]}),
        ("stage", "create_stage", {"pipeline": "Seed", "name": "Seed"}),
        (
            "prospect",
            "create_prospect",
            {"name": "Seed", "email": "seed@example.com", "tags": ["Old"]},
        ),
        ("task", "create_task", {"name": "Seed"}),
        ("note", "create_note", {"text": "Seed", "deal": "Seed"}),
        ("activity", "create_activity", {"name": "Seed", "deal": "Seed"}),
        ("call_off", "create_call_off", {"name": "Seed", "deal": "Seed"}),
        ("company", "create_company", {"name": "Seed", "industry": "Farming"}),
        (
            "custom_field",
            "define_custom_field",
            {"applies_to": "deal", "name": "Seed", "type": "date"},
        ),
    ],
    "gps": [
        ("goal", "create_goal", {"title": "Seed"}),
        ("objective", "create_objective", {"title": "Seed", "target": 10}),
        ("meeting", "create_meeting", {"title": "Seed", "date": DAY}),
        ("action", "create_action", {"title": "Seed"}),
        ("position", "create_org_chart_positions", {"items": [{"title": "Seed"}]}),
        ("file", "create_file", {"name": "Seed", "type": "text/csv"}),
        (
            "timesheet_entry",
            "fill_timesheet",
            {"items": [{"title": "Seed", "date": DAY, "hours": 1}]},
        ),
    ],
}

_CHECK_IN = {"objective": "Seed", "add": 2, "external_id": "invoice-1"}
ACTION_EXAMPLES = {
    "create_account": {"name": "New", "custom_fields": {"Tier": "Gold"}},
    "update_account": {"account": "Seed", "website": "seed.example"},
    "create_contact": {"name": "New", "account": "Seed"},
    "update_contact": {"contact": "Seed", "email": "seed@example.com"},
    "create_deal": {"name": "New", "amount": 5, "account": "Seed"},
    "update_deal": {"deal": "Seed", "amount": 7},
    "move_deal_stage": {"deal": "Seed", "stage": "Won"},
    "assign_record": {"record": "<deal>", "owner": "<person>"},
    "create_pipeline": {"name": "New", "stages": ["One", "Two"]},
    "update_pipeline": {"pipeline": "Seed", "name": "Renamed"},
    "create_stage": {"pipeline": "Seed", "name": "New"},
    "update_stage": {"stage": "Seed", "name": "Renamed"},
    "create_prospect": {"name": "New", "tags": ["Fair"]},
    "update_prospect": {"prospect": "Seed", "status": "working", "remove_tags": ["old"]},
    "convert_prospect": {"prospect": "Seed", "amount": 5},
    "create_company": {"name": "New"},
    "update_company": {"company": "Seed", "employees": 5},
    "run_prospect_spark": {"industries": ["farming"]},
    "create_task": {"name": "New", "deal": "Seed"},
    "update_task": {"task": "Seed", "status": "done"},
    "create_note": {"text": "New", "account": "Seed"},
    "update_note": {"note": "Seed", "text": "Corrected"},
    "create_activity": {"name": "New", "contact": "Seed"},
    "update_activity": {"activity": "Seed", "type": "email"},
    "add_tags": {"record": "<deal>", "tags": ["Hot"]},
    "remove_tags": {"record": "<prospect>", "tags": ["Old"]},
    "archive_record": {"record": "<deal>"},
    "restore_record": {"record": "<deal>"},
    "merge_records": {"kind": "deal", "keep": "Twin", "duplicate": "Seed"},
    "bulk_update": {
        "kind": "deal",
        "where": [{"field": "status", "value": "open"}],
        "set": {"amount": 1},
    },
    "define_custom_field": {"applies_to": "deal", "name": "Seats", "type": "number"},
    "import_records": {"kind": "deal", "csv": "name,account,tags\nNew,Seed,Hot\n"},
    "create_sales_report": {},
    "rewind_changes": {"person": "me"},
    "create_call_off": {"name": "New", "deal": "Seed"},
    "update_call_off": {"call_off": "Seed", "amount": 5},
    "invoice_call_off": {"call_off": "Seed", "invoice_number": "7"},
    "create_goal": {"title": "New"},
    "update_goal": {"goal": "Seed", "due_date": DAY},
    "create_objective": {"title": "New", "start": 9, "target": 3, "goal": "Seed"},
    "update_objective": {"objective": "Seed", "start": 1},
    "record_objective_progress": _CHECK_IN,
    "record_progress_batch": {"items": [_CHECK_IN, {"objective": "Seed", "add": 0.5}]},
    "set_objective_sync": {"objective": "Seed"},
    "create_action": {"title": "New", "meeting": "Seed"},
    "update_action": {"action": "Seed", "status": "done"},
    "create_actions_batch": {"items": [{"title": "One"}, {"title": "Two", "follows": "One"}]},
    "create_meeting": {"title": "New", "date": DAY, "attendees": ["me"]},
    "update_meeting": {"meeting": "Seed", "notes": "Held", "attendees": ["me"]},
    "create_org_chart_positions": {"items": [{"title": "New", "reports_to": "Seed"}]},
    "update_position": {"position": "Seed", "holder": "me"},
    "remove_empty_position": {"position": "Seed"},
    "fill_timesheet": {"items": [{"title": "New", "date": DAY, "hours": 2}]},
    "apply_strategy_template": {"template": "balanced_scorecard"},
    "create_file": {"name": "New", "type": "text/csv", "location": "somewhere"},
}

# What an example needs besides the seeds, in order to change something.
GROUNDWORK = {
    "assign_record": ("update_deal", {"deal": "Seed", "clear": ["owner"]}),
    "merge_records": ("create_deal", {"name": "Twin"}),
    "restore_record": (
        "bulk_update",
        {"kind": "deal", "where": [{"field": "name", "value": "Seed"}], "archived": True},
    ),
    "run_prospect_spark": ("create_company", {"name": "Unknown", "industry": "Farming"}),
}

# What a good call answers in a workspace that has connected nothing.
UNCONNECTED = {"get_website_report": "ga4_not_connected"}

PREVIEW_TOOLS = {
    "preview_progress_batch": "record_progress_batch",
    "preview_actions_batch": "create_actions_batch",
    "preview_org_chart_positions": "create_org_chart_positions",
    "preview_timesheet_entries": "fill_timesheet",
    "preview_strategy_template": "apply_strategy_template",
    "preview_rewind": "rewind_changes",
    "preview_objective_sync": "set_objective_sync",
}


def example(action, ids):
    """With each `<kind>` replaced by that kind's id."""
    return {
        name: ids[value.strip("<>")] if str(value).startswith("<") else value
        for name, value in ACTION_EXAMPLES[action].items()
    }


def tool_example(tool, ids):
    """`ids` also holds a `change`, and under each applying tool's name a token for it."""
    required = input_schema(tool.inputs).get("required", ())
    if {"token", "preview_token"}.isdisjoint(required) and (
        action := PREVIEW_TOOLS.get(tool.name, tool.name)
    ) in ACTION_EXAMPLES:
        return example(action, ids)
    by_input = {
        "query": "seed",
        "group_by": "stage",
        "objective": "Seed",
        "kind": "deal",
        "id": ids["person"],
        "action": "create_deal",
        "fields": ACTION_EXAMPLES["create_deal"],
        "change_id": ids["change"],
        "token": ids.get(tool.name),
        "preview_token": ids.get(tool.name),
    }
    return {name: by_input[name] for name in required}
