"""The activity tool."""

from typing import Any

from countermand.application.changes.activity.tool import (
    ABOUT_ACTIVITY,
    Activity,
    AskedPage,
    list_activity,
)
from countermand.application.connector import Tool, ToolKind
from countermand.application.standard.conventions import FENCE_NOTE, InWorkspace


class ListActivity(AskedPage, InWorkspace):
    pass


ACTIVITY: Tool[Any] = Tool(
    "get_activity",
    title="Get the AI activity",
    description=f"{ABOUT_ACTIVITY} {FENCE_NOTE}",
    kind=ToolKind.READ,
    inputs=ListActivity,
    output=Activity,
    run=list_activity,
)
