"""The reference page of a connector, written from its contract."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from countermand.application.connector import Connector
from countermand.domain.contract.items import (
    Contract,
    Fields,
    Item,
    Shape,
    name_of,
    parent_of,
    sort_of,
)

_HINTS = {
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open world",
}
_BOUNDS = {
    "minimum": "at least {:,}",
    "exclusiveMinimum": "above {:,}",
    "maximum": "at most {:,}",
    "exclusiveMaximum": "below {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,}",
    "maxProperties": "up to {:,}",
    "refers_to": "a link to `{}`",
}


def reference_of(connector: Connector, contract: Contract) -> str:
    def each(sort: str) -> dict[str, Item]:
        return {name_of(key): item for key, item in contract.items.items() if sort_of(key) == sort}

    tools = each("tool")
    # An action that has a tool of its own is described there, with the inputs that it really takes.
    actions = each("action") if "preview_change" in tools else {}
    blocks = [
        f"# {connector.title} reference",
        "`countermand contract update` writes this page from the connector's registries."
        " In what a change may do, `*` stands for any kind or field.",
        *_sections("Tools", tools, (_tool(t, each("action").get(n)) for n, t in tools.items())),
        *_sections("Change actions", actions, map(_action, actions.values())),
        *_listing("Records", ["Kind", "Fields"], each("record"), lambda r: [_fields(r.outputs)]),
        *_listing("Prompts", ["Prompt", "For", "Arguments", "Uses"], each("prompt"), _prompt),
        *_listing("Widgets", ["Payload", "Draws", "Resource", "Tools"], each("widget"), _widget),
        *_listing("Refusal codes", ["Code", "Meaning"], each("code"), lambda c: [c.description]),
        *_listing("Endpoints", ["Path", "Method"], each("endpoint"), lambda e: e.facts["methods"]),
        f"The scopes are {_coded(each('scope'))}.",
    ]
    if contract.retired:
        retired = ([f"`{name_of(k)}`", sort_of(k), str(on)] for k, on in contract.retired.items())
        blocks += ["## Retired names", _table(["Name", "Was a", "Removed"], retired)]
    return "\n\n".join(blocks) + "\n"


def _sections(heading: str, items: dict[str, Item], bodies: Iterable[list[str]]) -> Iterator[str]:
    if items:
        yield f"## {heading}"
        yield " · ".join(f"[{name}](#{name})" for name in items)
    for name, body in zip(items, bodies, strict=True):
        yield f"### {name}"
        yield from body


def _listing(
    heading: str, columns: list[str], items: dict[str, Item], cells: Callable[[Item], list[str]]
) -> list[str]:
    rows = [[f"`{name}`", *cells(item)] for name, item in items.items()]
    return [f"## {heading}", _table(columns, rows)] if rows else []


def _tool(tool: Item, action: Item | None) -> list[str]:
    facts = tool.facts
    meaningful = _HINTS if facts["writes"] else ["openWorldHint"]
    hints = [_HINTS[hint] for hint in meaningful if facts[hint]]
    does = "Writes" if facts["writes"] else "Reads"
    shown = "Shown" if facts["view_only"] else "Not shown"
    about = [
        f"{does} ({', '.join(hints)})." if hints else f"{does}.",
        f"{shown} to View only connections.",
        *_needs(facts),
        *(_effects(action.facts) if action else ()),
    ]
    answers = f"Answers {_fields(tool.outputs)}."
    return [_prose(tool.description), " ".join(about), *_inputs(tool.inputs), answers]


def _action(action: Item) -> list[str]:
    about = " ".join([*_needs(action.facts), *_effects(action.facts)])
    return [_prose(action.description), about, *_inputs(action.inputs)]


def _prompt(prompt: Item) -> list[str]:
    return [prompt.description, _fields(prompt.inputs), _coded(prompt.facts["names"])]


def _widget(widget: Item) -> list[str]:
    return [widget.description, f"`{widget.facts['resource']}`", _coded(widget.facts["linked_by"])]


def _needs(facts: dict[str, Any]) -> list[str]:
    needs = [f"the {sort} `{facts[sort]}`" for sort in ("area", "module") if sort in facts]
    needs += [f"the plan `{facts['plan']}` or a larger"] * (facts["plan"] != "launch")
    needs += ["an admin"] * ("admin" in facts)
    needs += [f"access to `{kind}`" for kind in facts.get("also_needs", ())]
    return [f"Needs {', '.join(needs)}."] if needs else []


def _effects(facts: dict[str, Any]) -> Iterator[str]:
    if "changes" in facts:
        yield f"May {_coded(change.removesuffix('.*') for change in facts['changes'])}."
    if "works_on" in facts:
        yield f"Works on {_coded(facts['works_on'])}."
    if "emails" in facts:
        yield "May email people."
    if facts["background"] != "never":
        yield f"Runs in the background{' if it is large' * (facts['background'] == 'if_large')}."
    days = facts["undo_days"]
    yield f"Can be undone for {days} days." if days else "May be irreversible, as its card says."


def _inputs(inputs: Fields) -> list[str]:
    rows = [
        [f"`{path}`" + " (required)" * shape.get("required", False), *_described(path, inputs)]
        for path, shape in inputs.items()
        if not path.endswith(("[]", "*"))
    ]
    return [_table(["Input", "Type", "Meaning"], rows)] if rows else []


def _described(path: str, fields: Fields) -> tuple[str, str]:
    shape, type_ = fields[path], _type(fields[path])
    if inner := fields.get(f"{path}[]") or fields.get(f"{path}.*"):
        type_ += f"; each {_type(inner)}"
    default = [f"Default: `{json.dumps(shape['default'])}`."] if "default" in shape else []
    return type_, " ".join([shape.get("description", ""), *default]).strip()


def _type(shape: Shape) -> str:
    if "enum" in shape:
        return f"one of {_coded(shape['enum'])}"
    bounds = (words.format(shape[key]) for key, words in _BOUNDS.items() if key in shape)
    return ", ".join([str(shape.get("format", shape["type"])), *bounds])


def _fields(fields: Fields) -> str:
    return _coded([path for path in fields if not parent_of(path)])


def _coded(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _prose(text: str) -> str:
    """Outside code, Markdown would take `<id>` for a tag."""
    parts = " ".join(text.split()).split("`")
    return "`".join(part if n % 2 else part.replace("<", "&lt;") for n, part in enumerate(parts))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (
        "| " + " | ".join(_prose(cell).replace("|", "\\|") for cell in row) + " |"
        for row in (headings, *rows)
    )
    return "\n".join([head, "|" + "---|" * len(headings), *body])
