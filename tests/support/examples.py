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

PREVIEW_TOOLS = {
    "preview_progress_batch": "record_progress_batch",
    "preview_actions_batch": "create_actions_batch",
    "preview_org_chart_positions": "create_org_chart_positions",
    "preview_timesheet_entries": "fill_timesheet",
    "preview_strategy_template": "apply_strategy_template",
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
        "kind": "deal",
        "id": ids["person"],
        "action": "create_deal",
        "fields": ACTION_EXAMPLES["create_deal"],
        "change_id": ids["change"],
        "token": ids.get(tool.name),
        "preview_token": ids.get(tool.name),
    }
    return {name: by_input[name] for name in required}
