"""GPS's widgets. Each of their tools names its payload in the answer's `contract`."""

from importlib.resources import files
from importlib.resources.abc import Traversable

from countermand.application.kit import Widget

_VIEWS = files(__package__) / "views"
_OBJECTIVE = "title status current_value target unit progress_percent expected_percent owner url"
_ACTION = "id title status due_date overdue owner objective url"


def _files(name: str) -> list[Traversable]:
    return [_VIEWS / "plan.js", _VIEWS / "plan.css", _VIEWS / f"{name}.js"]


def _each(path: str, fields: str) -> list[str]:
    return [f"{path}.{field}" for field in fields.split()]


WIDGETS = [
    Widget(
        "scorecard",
        title="Scorecard",
        description="Every goal and objective against pace.",
        tools=["get_plan_scorecard"],
        reads=[
            *("as_of", "objectives_by_status", "overdue_actions", "url"),
            *_each("goals", "title url"),
            *_each("goals.objectives", f"{_OBJECTIVE} sync_problem"),
            *_each("objectives_without_goal", f"{_OBJECTIVE} sync_problem"),
        ],
        files=_files("scorecard"),
    ),
    Widget(
        "trend",
        title="Objective trend",
        description="An objective's value over time, beside the line to its target.",
        tools=["get_objective_trend"],
        reads=[
            *("organization_id", "as_of", "points.date", "points.value", "hint"),
            *_each("objective", f"{_OBJECTIVE} id goal start period_start period_end sync_problem"),
            *_each("latest_check_ins", "date value add note recorded_by"),
        ],
        extras=["may_change"],
        calls=[
            "get_objective_trend",
            "preview_progress_batch",
            "record_progress_batch",
            "undo_change",
        ],
        files=[*_files("trend"), _VIEWS / "check_in.js", _VIEWS / "trend.css"],
    ),
    Widget(
        "org_chart",
        title="Org chart",
        description="Who holds which position, under whom.",
        tools=["get_org_chart"],
        reads=[
            *("total_matching", "empty_positions", "url"),
            *_each("positions", "id title holder department reports_to.id url"),
        ],
        files=[*_files("org_chart"), _VIEWS / "org_chart.css"],
    ),
    Widget(
        "actions",
        title="Actions",
        description="Actions by when they are due, which can be ticked off.",
        tools=["list_actions"],
        reads=[
            "organization_id",
            "total_matching",
            "next_cursor",
            "url",
            *_each("actions", _ACTION),
        ],
        extras=["may_change"],
        calls=["list_actions", "update_action", "undo_change"],
        files=_files("actions"),
    ),
    Widget(
        "meeting",
        title="Meeting brief",
        description="A meeting's agenda, with what is due and what is behind.",
        tools=["get_meeting_brief"],
        reads=[
            "hint",
            *_each("meeting", "title date time status organizer attendees agenda notes url"),
            *_each("actions_due", _ACTION),
            *_each("actions_from_meeting", _ACTION),
            *_each("objectives_needing_attention", f"{_OBJECTIVE} sync_problem"),
        ],
        files=_files("meeting"),
    ),
    Widget(
        "timesheet",
        title="Timesheet",
        description="One person's hours for a week.",
        tools=["get_timesheet"],
        reads=[
            *("organization_id", "as_of", "person", "days", "hours", "total_hours", "url"),
            *_each("rows", "title hours total_hours"),
        ],
        calls=["get_timesheet"],
        files=[*_files("timesheet"), _VIEWS / "timesheet.css"],
    ),
]
