"""A contract as data: each item that clients can come to rely on, and what it promises."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec import Struct

Schema = Mapping[str, Any]
Shape = dict[str, Any]
"""One field: its `type`, whether it is `required`, and its other JSON Schema keywords."""
Fields = dict[str, Shape]
"""By path, such as `where[].field`. `*` stands for a mapping's keys."""

ANY = "any"
_JSON_TYPES = {"string", "object", "array", "number", "boolean", "null"}
_STRUCTURE = {"type", "properties", "required", "items", "additionalProperties", "anyOf"}
_NO_PROMISE = _STRUCTURE | {"unlisted"}
_DEPRECATION = re.compile(r"Deprecated: use `?([\w./]+)`? \(removed after (\d{4}-\d\d-\d\d)\)")


class Item(Struct, frozen=True, omit_defaults=True):
    title: str = ""
    description: str = ""
    facts: dict[str, Any] = {}
    inputs: Fields = {}
    outputs: Fields = {}
    deprecated_on: date | None = None
    """When a snapshot first had it as deprecated."""


class Contract(Struct, frozen=True, omit_defaults=True):
    items: dict[str, Item]
    """By sort and name, such as `tool list_deals`."""
    retired: dict[str, date] = {}
    """What was removed, and when. These names are never used again."""
    entries: list[str] = []
    """Digests of the changelog's entries so far, none of which accounts for a later change."""


class Deprecation(Struct, frozen=True):
    successor: str
    removed_after: date


def sort_of(key: str) -> str:
    return key.partition(" ")[0]


def name_of(key: str) -> str:
    return key.partition(" ")[2]


def deprecation_of(item: Item) -> Deprecation | None:
    if found := _DEPRECATION.match(item.description):
        try:
            return Deprecation(found[1], date.fromisoformat(found[2]))
        except ValueError:
            return None
    return None


def parent_of(path: str) -> str:
    return path.removesuffix("[]") if path.endswith("[]") else path.rpartition(".")[0]


def fields_of(schema: Schema) -> Fields:
    """Takes a schema with no references."""
    return dict(_below([schema], ""))


def _below(choices: Sequence[Schema], path: str) -> Iterator[tuple[str, Shape]]:
    objects = [choice for choice in choices if _type_of(choice) == "object"]
    prefix = f"{path}." if path else ""
    for name in dict.fromkeys(name for each in objects for name in each.get("properties", ())):
        inner = [each["properties"][name] for each in objects if name in each.get("properties", ())]
        is_required = all(name in each.get("required", ()) for each in objects)
        yield from _field(inner, prefix + name, is_required)
    for keyword, inner_path in (("items", f"{path}[]"), ("additionalProperties", f"{prefix}*")):
        if inner := [each[keyword] for each in choices if isinstance(each.get(keyword), dict)]:
            yield from _field(inner, inner_path, is_required=False)


def _field(schemas: Sequence[Schema], path: str, is_required: bool) -> Iterator[tuple[str, Shape]]:
    choices = [choice for schema in schemas for choice in schema.get("anyOf", [schema])]
    types = set(map(_type_of, choices))
    is_anything = ANY in types or types >= _JSON_TYPES
    shape: Shape = {"type": ANY if is_anything else " or ".join(sorted(types))}
    shape |= {"required": True} if is_required else {}
    for schema in (*choices, *schemas):
        shape |= {key: value for key, value in schema.items() if key not in _NO_PROMISE}
    if "enum" in shape:
        shape["enum"] = sorted({v for choice in choices for v in choice.get("enum", ())}, key=str)
    yield path, shape
    yield from _below(choices, path)


def _type_of(schema: Schema) -> str:
    is_fenced = list(schema.get("properties", ())) == ["untrusted"]
    return "fenced text" if is_fenced else schema.get("type", ANY)
