"""Each kind of difference that the versioning rules list, through the command."""

from dataclasses import replace
from typing import Annotated, Literal

import pytest
from msgspec import defstruct
from pydantic import Field, create_model

from countermand import kit
from countermand.adapters.contract import describing
from countermand.application.signal.connector import SIGNAL
from countermand.domain.contract.differences import Rule
from tests.contract.shop import STANDARD_DIALECT, Name, shop, tool

PROMPT, BOARD, PAY = shop().prompts[0], shop().widgets[0], shop().actions[0]
ORDERS = "tool list_orders"
Short = Annotated[str, Field(max_length=9)]


def taking(**inputs):
    return {"orders": {"inputs": inputs}}


def answering(**row):
    return {"orders": {"row": row}}


def arguments(**fields):
    return create_model("Arguments", __base__=kit.Inputs, **fields)


def purge(kind=kit.ToolKind.REMOVES, open_world=True):
    return {"more": [tool("purge", kind=kind, open_world=open_world)]}


ADDITIVE = {
    "a new tool": ("tool count", {"more": [tool("count")]}),
    "a new action": ("action repay", {"actions": [PAY, replace(PAY, name="repay")]}),
    "a new prompt": ("prompt tidy", {"prompts": [PROMPT, replace(PROMPT, name="tidy")]}),
    "a new widget version": (
        "widget shop.board/2",
        {"widgets": [BOARD, replace(BOARD, version=2, tools=["list_orders"])]},
    ),
    "a new code": ("code shut", {"refusal_codes": {"sold_out": "None are left.", "shut": ""}}),
    "an optional input": (ORDERS, taking(page=(arguments(number=(int, ...)) | None, None))),
    "an optional argument": ("prompt review", {"prompt": {"inputs": arguments(day=(str, "1"))}}),
    "an input no longer required": (ORDERS, taking(query=(Name | None, None))),
    "one given a default": (ORDERS, taking(query=(Name, "all"))),
    "a bound that lets itself in": (ORDERS, taking(price=(float | None, Field(None, ge=0)))),
    "an example": (ORDERS, taking(query=(Name, Field(examples=["pens"])))),
    "an output field": (ORDERS, answering(due=str)),
    "a record's field": ("record order", {"fields": {"due": kit.Day("due")}}),
    "an output value": (ORDERS, answering(status=Literal["open", "paid", "void"])),
    "a longer limit": (ORDERS, taking(limit=(int, Field(25, ge=1, le=200)))),
    "no limit": (ORDERS, taking(query=(str, ...))),
    "longer keys": (ORDERS, taking(notes=(dict[str, str] | None, None))),
    "an accepted value": (ORDERS, taking(order=(Literal["asc", "desc", "any"], "asc"))),
    "a wider type": (ORDERS, taking(limit=(float, Field(25, ge=1, le=100)))),
    "a clearer title": (ORDERS, {"orders": {"title": "List orders"}}),
    "a clearer description": (ORDERS, taking(query=(Name, Field(description="Words.")))),
    "a prompt's text": ("prompt review", {"prompt": {"text": "Find them."}}),
    "a widget that reads better": ("widget shop.board/1", {"widget": {"reads": ["orders"]}}),
    "a more careful annotation": ("tool purge", purge(kit.ToolKind.CHECK_IN)),
}

BREAKING = {
    "a removed tool": (ORDERS, Rule.REMOVED, {"orders": False}),
    "a renamed tool": (ORDERS, Rule.REMOVED, {"orders": {"name": "orders"}}),
    "a renamed action": ("action pay", Rule.REMOVED, {"action": {"name": "settle"}}),
    "a removed prompt": ("prompt review", Rule.REMOVED, {"prompt": False}),
    "a renamed widget": ("widget shop.board/1", Rule.REMOVED, {"widget": {"id": "wall"}}),
    "a widget's version": ("widget shop.board/1", Rule.REMOVED, {"widget": {"version": 2}}),
    "a renamed code": ("code sold_out", Rule.REMOVED, {"refusal_codes": {"gone": ""}}),
    "a reused code": (
        "code permission_denied",
        Rule.RETYPED,
        {"dialect": replace(STANDARD_DIALECT, code_for=str)},
    ),
    "a renamed input": (ORDERS, Rule.REMOVED, taking(ids=None, keys=(list[Name] | None, None))),
    "a renamed output": (ORDERS, Rule.REMOVED, answering(total=None, amount=int)),
    "a renamed output value": (ORDERS, Rule.REMOVED, answering(status=Literal["open", "done"])),
    "a record's field": ("record order", Rule.REMOVED, {"fields": {"buyer": None}}),
    "a prompt's tool": ("prompt review", Rule.REMOVED, {"prompt": {"tools": ["purge"]}}),
    "a new required input": (ORDERS, Rule.REQUIRED, taking(shop=(str, ...))),
    "an input made required": (ORDERS, Rule.REQUIRED, taking(ids=(list[Name], ...))),
    "a required argument": (
        "prompt review",
        Rule.REQUIRED,
        {"prompt": {"inputs": arguments(day=(str, ...))}},
    ),
    "a shorter limit": (ORDERS, Rule.NARROWER, taking(limit=(int, Field(25, ge=1, le=50)))),
    "a higher floor": (ORDERS, Rule.NARROWER, taking(limit=(int, Field(25, ge=5, le=100)))),
    "a bound that leaves itself out": (
        ORDERS,
        Rule.NARROWER,
        taking(limit=(int, Field(25, ge=1, lt=100))),
    ),
    "a shortest text": (ORDERS, Rule.NARROWER, taking(query=(Name, Field(min_length=3)))),
    "shorter keys": (ORDERS, Rule.NARROWER, taking(notes=(dict[Short, str] | None, None))),
    "a value refused": (ORDERS, Rule.NARROWER, taking(order=(Literal["asc"], "asc"))),
    "a new pattern": (ORDERS, Rule.NARROWER, taking(query=(Name, Field(pattern="^a")))),
    "a list's items": (ORDERS, Rule.NARROWER, taking(ids=(list[Short] | None, None))),
    "an input's type": (ORDERS, Rule.RETYPED, taking(query=(int, ...))),
    "an output's type": (ORDERS, Rule.RETYPED, answering(total=str)),
    "an output that may be null": (ORDERS, Rule.RETYPED, answering(total=int | None)),
    "a field's meaning": (
        "record order",
        Rule.RETYPED,
        {"fields": {"buyer": kit.Reference("buyer", to="order")}},
    ),
    "a default": (ORDERS, Rule.DEFAULT, taking(order=(Literal["asc", "desc"], "desc"))),
    "a new record's default": (
        "record order",
        Rule.DEFAULT,
        {"fields": {"status": kit.Choice("status", options=("paid", "open"))}},
    ),
    "claiming to read only": ("tool purge", Rule.SAFETY, purge(kit.ToolKind.READ)),
    "no longer destructive": ("tool purge", Rule.SAFETY, purge(kit.ToolKind.ADDS)),
    "no longer open world": ("tool purge", Rule.SAFETY, purge(open_world=False)),
    "hidden from View only": (ORDERS, Rule.NEEDS, {"orders": {"kind": kit.ToolKind.PREVIEW}}),
    "another area": (ORDERS, Rule.NEEDS, {"orders": {"need": kit.Need(area="sales")}}),
    "a larger plan": ("action pay", Rule.NEEDS, {"action": {"need": kit.Need(plan="drive")}}),
    "an admin": ("action pay", Rule.NEEDS, {"action": {"need": kit.Need(admin=True)}}),
    "more fields": ("action pay", Rule.DOES_MORE, {"action": {"touches": kit.editing()}}),
    "anything": ("action pay", Rule.DOES_MORE, {"action": {"touches": None}}),
    "emails": ("action pay", Rule.DOES_MORE, {"action": {"emails": True}}),
    "no undo": ("action pay", Rule.UNDO, {"action": {"touches": PAY.touches | kit.IRREVERSIBLY}}),
    "a field that a widget reads": (
        "widget shop.board/1",
        Rule.PAYLOAD,
        {"more": [tool("find", row={"total": None})], "widget": {"reads": ["orders.id"]}},
    ),
    "a widget's extras": ("widget shop.board/1", Rule.PAYLOAD, {"widget": {"extras": []}}),
    "a widget's tool": ("widget shop.board/1", Rule.PAYLOAD, {"widget": {"tools": ["purge"]}}),
}


def is_broken(printed, item, rule):
    lines = printed.splitlines()
    return any(f"BREAKING {item}: " in line and f"Rule: {rule}." in line for line in lines)


@pytest.mark.parametrize(("item", "changes"), ADDITIVE.values(), ids=ADDITIVE)
def test_an_additive_difference_ships_with_a_changelog_entry(project, item, changes):
    project.release("Something about `other`.", **changes)
    printed = project.refuses()
    assert f"additive {item}: " in printed
    assert "BREAKING" not in printed

    project.log(f"A long entry, which is wrapped\n  before it names `{item.split()[1]}`.")
    project.ships()


@pytest.mark.parametrize(("item", "rule", "changes"), BREAKING.values(), ids=BREAKING)
def test_a_breaking_difference_fails_whatever_the_changelog_says(project, item, rule, changes):
    project.release(f"Changed `{item.split()[1]}`.", **changes)

    assert is_broken(project.refuses(), item, rule)


def test_the_endpoints_the_scopes_and_the_engines_own_rules_are_covered(project, monkeypatch):
    monkeypatch.setattr(describing, "ROUTES", describing.ROUTES[:-1])
    monkeypatch.setattr(describing, "UNDO_WINDOW", describing.UNDO_WINDOW / 2)
    monkeypatch.setattr(describing, "APPS_PROTOCOL_VERSION", "2031-01-01")
    monkeypatch.setattr(kit.Connector, "scopes", ("shop:read", "shop:edit", "offline_access"))

    printed = project.refuses()

    assert is_broken(printed, "endpoint /oauth/revoke", Rule.REMOVED)
    assert is_broken(printed, "scope shop:write", Rule.REMOVED)
    assert is_broken(printed, "action pay", Rule.UNDO)
    assert is_broken(printed, "widget shop.board/1", Rule.PAYLOAD)


def test_a_renamed_field_or_a_narrowed_input_of_signals_fails(project):
    project.connectors.append(SIGNAL)
    project.run("init", "signal")
    fetch, deal = SIGNAL.tool_named["fetch"], SIGNAL.kind_named["deal"]
    narrowed = create_model("Fetch", __base__=fetch.inputs, id=(Name, ...))
    activity = SIGNAL.tool_named["get_activity"]
    vaguer = replace(activity, output=defstruct("Activity", [("entries", list[dict])]))
    changed = {fetch.name: replace(fetch, inputs=narrowed), activity.name: vaguer}
    renamed = [replace(f, name="offering") if f.name == "product" else f for f in deal.fields]

    project.connectors[1] = replace(
        SIGNAL,
        tools=[changed.get(t.name, t) for t in SIGNAL.tools],
        kinds=[replace(k, fields=renamed) if k is deal else k for k in SIGNAL.kinds],
    )

    printed = project.run("check", "signal", fails=True)
    assert "BREAKING tool fetch: input id maxLength was 200, and is 50." in printed
    assert "BREAKING record deal: output product is gone." in printed
    assert "BREAKING tool get_activity: output entries[].by is gone." in printed
