"""What a connection is shown: only what it could use, in at least one workspace."""

from countermand.application.access.callers import Caller
from countermand.application.connector import AnyTool, ConnectionTool, Connector, Tool
from countermand.application.prompts import Prompt
from countermand.application.widgets import Widget
from countermand.domain.access.authority import Authority
from countermand.domain.changes.plans import AnyAction
from countermand.domain.refusals import Reason


def is_shown(tool: AnyTool, caller: Caller) -> bool:
    if isinstance(tool, ConnectionTool):
        return tool.shown_to is None or tool.shown_to(caller)
    return any(authority.allows(tool.full_need) for authority in caller.authorities.values())


def is_on_offer(action: AnyAction, authority: Authority) -> bool:
    return action.listed and obstacle_to(action, authority) is None


def obstacle_to(action: AnyAction, authority: Authority) -> Reason | None:
    """It takes its own need, every kind that it also reads, and one of those that it works on."""
    needs = [action.need.for_writing(), *(kind.need for kind in action.also_reads)]
    if not any(authority.allows(kind.need) for kind in action.works_on):
        needs += [kind.need for kind in action.works_on]
    return next(filter(None, map(authority.obstacle, needs)), None)


def widgets_for(connector: Connector, caller: Caller) -> list[Widget]:
    return [
        widget
        for widget in connector.widgets
        if any(is_shown(connector.tool_named[name], caller) for name in widget.tools)
    ]


def prompts_for(connector: Connector, caller: Caller) -> list[Prompt]:
    """A routine runs in one workspace, so one must allow all of it."""

    def can_run(prompt: Prompt, authority: Authority) -> bool:
        tools = (connector.tool_named[name] for name in prompt.tools)
        return all(
            authority.allows(tool.full_need) if isinstance(tool, Tool) else is_shown(tool, caller)
            for tool in tools
        ) and all(is_on_offer(connector.action_named[name], authority) for name in prompt.actions)

    return [
        prompt
        for prompt in connector.prompts
        if any(can_run(prompt, authority) for authority in caller.authorities.values())
    ]
