"""A small third-party connector, of which each release is the first with a few parts replaced."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import defstruct
from pydantic import Field, create_model

from countermand import kit
from countermand.application.standard.conventions import STANDARD_DIALECT

Name = Annotated[str, Field(max_length=50)]
INPUTS = {
    "query": (Name, ...),
    "limit": (int, Field(25, ge=1, le=100)),
    "order": (Literal["asc", "desc"], "asc"),
    "price": (float | None, Field(None, gt=0)),
    "notes": (dict[Name, str] | None, None),
    "ids": (list[Name] | None, None),
}
ROW = {"id": str, "total": int, "status": Literal["open", "paid"]}
FIELDS = {
    "name": kit.Text("name", required=True),
    "status": kit.Choice("status", options=("open", "paid")),
    "buyer": kit.Reference("buyer", to="person"),
}


def given(usual, changes):
    """None takes an entry out."""
    return {name: value for name, value in (usual | (changes or {})).items() if value is not None}


def tool(name="list_orders", inputs=None, row=None, **options):
    output = defstruct("Orders", [("orders", list[defstruct("Row", given(ROW, row).items())])])
    usual = {"title": "Orders", "description": "Lists orders.", "kind": kit.ToolKind.READ}
    model = create_model(name, __base__=kit.Inputs, **given(INPUTS, inputs))
    return kit.Tool(name, inputs=model, output=output, run=None, **usual | options)


def shop(orders=None, more=(), fields=None, action=None, prompt=None, widget=None, **options):
    """`orders`, `action`, `prompt` and `widget` are changes to those, or False to remove one.

    A tool in `more` is added, or replaces that of its name.
    """
    order = kit.Kind("order", list(given(FIELDS, fields).values()), plural="orders")
    tools = [tool("purge", kind=kit.ToolKind.REMOVES, open_world=True), tool("find")]
    tools += [] if orders is False else [tool(**orders or {})]
    pay = replace(
        kit.updates(order, "Pays an order.", only=["status"]),
        **{"name": "pay", "touches": kit.editing(order, fields=["status"])} | (action or {}),
    )
    review = kit.Prompt("review", title="Review", description="", text="Find.", tools=["find"])
    board = kit.Widget(
        "board",
        title="Board",
        description="",
        tools=["find"],
        reads=["orders.total"],
        extras=["colours"],
        files=[],
    )
    parts = {
        "name": "shop",
        "title": "Shop",
        "kinds": [order],
        "actions": [] if action is False else [pay],
        "tools": list({each.name: each for each in (*tools, *more)}.values()),
        "prompts": [] if prompt is False else [replace(review, **prompt or {})],
        "widgets": [] if widget is False else [replace(board, **widget or {})],
        "refusal_codes": {"sold_out": "None are left."},
        "dialect": STANDARD_DIALECT,
        "rates": [],
        "areas": {"sales": "Sales"},
    }
    return kit.Connector(**parts | options)
