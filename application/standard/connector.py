"""A connector with the standard tools, conventions and limits."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from countermand.application.changes.filters import reference_filters
from countermand.application.connector import AnyTool, Connector
from countermand.application.standard.activity import ACTIVITY
from countermand.application.standard.change_tools import CHANGE_TOOLS
from countermand.application.standard.conventions import STANDARD_DIALECT
from countermand.application.standard.limits import STANDARD_RATES
from countermand.application.standard.listing import list_records_tool
from countermand.application.standard.read_tools import read_tools
from countermand.application.standard.timeline import TIMELINE
from countermand.application.standard.widgets import STANDARD_WIDGETS
from countermand.application.widgets import Widget
from countermand.domain.changes.actions.rewinding import REWIND
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import AnyAction


def standard_connector(
    name: str,
    title: str,
    *,
    kinds: Sequence[Kind],
    actions: Sequence[AnyAction],
    more_tools: Sequence[AnyTool] = (),
    more_widgets: Sequence[Widget] = (),
    shortcuts: Collection[str] | None = None,
    **options: Any,
) -> Connector:
    """`options` are any of Connector's other fields."""
    shortcuts = reference_filters(kinds).keys() if shortcuts is None else shortcuts
    emails = any(action.emails for action in actions)
    tools = [
        *read_tools(kinds),
        TIMELINE,
        ACTIVITY,
        list_records_tool(kinds, shortcuts),
        *more_tools,
        *(replace(t, open_world=emails) if t.name == "apply_change" else t for t in CHANGE_TOOLS),
    ]
    options.setdefault("dialect", STANDARD_DIALECT)
    options.setdefault("rates", STANDARD_RATES)
    options.setdefault("widgets", [*STANDARD_WIDGETS, *more_widgets])
    return Connector(
        name=name, title=title, kinds=kinds, actions=[*actions, REWIND], tools=tools, **options
    )
