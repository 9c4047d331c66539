"""A connector's contract, read off its registries."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from countermand.adapters.mcp.methods import describe
from countermand.adapters.mcp.widgets import MIME_TYPE
from countermand.adapters.oauth.endpoints import ROUTES
from countermand.adapters.pages.routes import AUTHORIZE_PATH
from countermand.adapters.web.site import Site
from countermand.application.connector import AnyTool, ConnectionTool, Connector
from countermand.application.prompts import Prompt
from countermand.application.schemas import full_input_schema, full_schema
from countermand.application.widgets import APPS_PROTOCOL_VERSION, Widget
from countermand.domain.access.needs import Need
from countermand.domain.changes.change import UNDO_WINDOW
from countermand.domain.changes.fields import Choice, Reference
from countermand.domain.changes.footprints import IRREVERSIBLY
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.plans import AnyAction
from countermand.domain.contract.items import Fields, Item, fields_of
from countermand.domain.inputs import Inputs
from countermand.domain.refusals import MEANINGS, Reason


def items_of(connector: Connector) -> dict[str, Item]:
    return dict(_items(connector))


def _items(connector: Connector) -> Iterator[tuple[str, Item]]:
    for tool in connector.tools:
        yield f"tool {tool.name}", _tool(tool, connector)
    for action in connector.actions:
        if action.listed:
            yield f"action {action.name}", _action(action)
    for kind in connector.kind_named.values():
        yield f"record {kind.name}", _record(kind, connector)
    for prompt in connector.prompts:
        yield f"prompt {prompt.name}", _prompt(prompt)
    for widget in connector.widgets:
        yield f"widget {widget.contract(connector.name)}", _widget(widget, connector)
    yield "envelope refusal", Item(outputs=_outputs(connector.dialect.refusal_type, connector))
    yield from _codes(connector)
    yield from _endpoints(connector)
    for scope in connector.scopes:
        yield f"scope {scope}", Item()


def _tool(tool: AnyTool, connector: Connector) -> Item:
    listed = describe(tool, connector.dialect)
    if isinstance(tool, ConnectionTool):
        access = _needs(Need()) | {"view_only": True, "shown_to_some": bool(tool.shown_to) or None}
    else:
        access = _needs(tool.need) | {"view_only": not tool.full_need.writes}
    facts = {"writes": not tool.kind.hints.read_only, **listed["annotations"], **access}
    inputs, outputs = _inputs(tool.inputs), _outputs(tool.output, connector)
    return Item(tool.title, tool.description, _given(facts), inputs, outputs)


def _action(action: AnyAction) -> Item:
    touches = action.touches
    facts = _needs(action.need) | {
        "also_needs": sorted(kind.name for kind in action.also_reads) or None,
        "works_on": sorted(kind.name for kind in action.works_on) or None,
        "changes": None if touches is None else sorted(touches - IRREVERSIBLY),
        "undo_days": 0 if touches and touches >= IRREVERSIBLY else UNDO_WINDOW.days,
        "emails": action.emails or None,
        "background": action.background,
    }
    return Item("", action.description, _given(facts), _inputs(action.inputs))


def _record(kind: Kind, connector: Connector) -> Item:
    """Tools' own schemas leave a record's fields open, since they follow from its kind."""
    typed_dict: Any = TypedDict
    shown = kind.output_types() | {"url": str} | dict(connector.derived_types.get(kind.name, {}))
    outputs = _outputs(
        typed_dict(kind.name, {n: NotRequired[t] for n, t in shown.items()}), connector
    )
    for field in kind.fields:
        about = {
            "concise": field.concise or None,
            "refers_to": field.to if isinstance(field, Reference) else None,
            "default": field.options[0] if isinstance(field, Choice) else None,
        }
        if field.public_name in outputs:
            outputs[field.public_name] |= _given(about)
    return Item(facts=_given(_needs(kind.need)), outputs=outputs)


def _prompt(prompt: Prompt) -> Item:
    facts = {
        "names": sorted({*prompt.tools, *prompt.actions}),
        "text": hashlib.sha256(" ".join(prompt.text.split()).encode()).hexdigest()[:8],
    }
    return Item(prompt.title, prompt.description, facts, _inputs(prompt.inputs))


def _widget(widget: Widget, connector: Connector) -> Item:
    facts = {
        "resource": widget.uri(connector.name),
        "mime_type": MIME_TYPE,
        "protocol": APPS_PROTOCOL_VERSION,
        "linked_by": sorted(widget.tools),
        "reads": sorted(widget.reads),
        "extras": sorted(widget.extras),
        "calls": sorted(widget.calls),
    }
    return Item(widget.title, widget.description, facts)


def _codes(connector: Connector) -> Iterator[tuple[str, Item]]:
    reasons: dict[str, list[Reason]] = defaultdict(list)
    for reason in Reason:
        reasons[connector.dialect.code_for(reason)].append(reason)
    for code, causes in reasons.items():
        meaning = " ".join(MEANINGS[reason] for reason in causes)
        yield f"code {code}", Item("", meaning, {"reasons": sorted(map(str, causes))})
    for code, meaning in connector.refusal_codes.items():
        yield f"code {code}", Item("", meaning)


def _endpoints(connector: Connector) -> Iterator[tuple[str, Item]]:
    routes = [(method, path) for method, paths, _ in ROUTES for path in paths]
    for method, path in [
        ("POST", Site(connector, "", "").mcp_url),
        ("GET", AUTHORIZE_PATH),
        *routes,
    ]:
        yield f"endpoint {path}", Item(facts={"methods": [method]})


def _needs(need: Need) -> dict[str, Any]:
    module = need.module.name if need.module else None
    return {"area": need.area, "module": module, "plan": need.plan, "admin": need.admin or None}


def _inputs(inputs: type[Inputs]) -> Fields:
    return fields_of(full_input_schema(inputs))


def _outputs(answer: Any, connector: Connector) -> Fields:
    return fields_of(full_schema(answer, fences_text=connector.dialect.fences_text))


def _given(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if value is not None}
