"""JSON Schemas in the plain subset that every model and client accepts.

Nothing is referenced, and each input has exactly one type: some clients reject `$ref`, type arrays
or a union at the root.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec

from countermand.domain.inputs import Inputs

Schema = dict[str, Any]

UNLISTED = msgspec.Meta(extra_json_schema={"unlisted": True})
"""Marks an object in an answer whose fields are in the contract, but left out of the tool list."""

_NULL = {"type": "null"}
# Spelled out, because clients that trip on `true` as a schema trip on `{}` too.
_ANY_VALUE = {
    "anyOf": [{"type": name} for name in ("string", "object", "array", "number", "boolean", "null")]
}
_NOISE = frozenset({"title", "$defs"})
_FINE_PRINT = frozenset({"minLength", "propertyNames"})


input_schema: Callable[[type[Inputs]], Schema] = cache(
    lambda inputs: _without_fine_print(full_input_schema(inputs))
)
"""As models are shown it. Every preview asks for it, so it is kept, and must not be changed."""


def full_input_schema(inputs: type[Inputs]) -> Schema:
    schema = inputs.model_json_schema()
    schema.pop("description", None)
    # A model reads from the top, so what it must give comes before what it may.
    required = schema.get("required", ())
    in_order = sorted(schema["properties"].items(), key=lambda item: item[0] not in required)
    return _plain(schema | {"properties": dict(in_order)}, schema.get("$defs", {}), is_input=True)


def output_schema(success: Any, refusal: Any, *, fences_text: bool = True) -> Schema:
    """Admits a refusal too, because strict clients validate those against it."""
    answered, refused = (full_schema(each, fences_text=fences_text) for each in (success, refusal))
    # Every tool would repeat the refusal's fields, so only those that it always has are named.
    refused = {"required": refused["required"]}
    return {"type": "object", "anyOf": [_outline(answered, levels=2), refused]}


def full_schema(answer: Any, *, fences_text: bool) -> Schema:
    (schema,), definitions = msgspec.json.schema_components([answer], ref_template="{name}")
    if not fences_text:
        definitions["Untrusted"] = {"type": "string"}
    # Any other object sends its default, which may be null.
    for name in definitions.keys() - set(_omitting_defaults(msgspec.inspect.type_info(answer))):
        for field in definitions[name].get("properties", {}).values():
            field.pop("default", None)
    return _plain(schema, definitions, is_input=False)


def _omitting_defaults(part: object) -> Iterator[str]:
    """The names of the structs in a type that leave out a field which has its default."""
    if isinstance(part, msgspec.inspect.StructType) and part.cls.__struct_config__.omit_defaults:
        yield part.cls.__name__
    if isinstance(part, msgspec.inspect.Type | msgspec.inspect.Field):
        part = msgspec.structs.astuple(part)
    for inner in part if isinstance(part, tuple) else ():
        yield from _omitting_defaults(inner)


def _without_fine_print(schema: Schema) -> Schema:
    kept = (key for key in schema if key not in _FINE_PRINT)
    return {key: _descend(key, schema[key], _without_fine_print) for key in kept}


def _outline(schema: Schema, levels: int) -> Schema:
    """Spells out the answer and the items that it lists, and no more: every chat pays for it."""
    properties = schema.get("properties")
    if properties and (not levels or "untrusted" in properties or "unlisted" in schema):
        return {"type": "object"}

    def inner(part: Schema) -> Schema:
        is_one_object = properties and "properties" in part
        return _outline(part, 0 if is_one_object else levels - bool(properties))

    return {key: _descend(key, value, inner) for key, value in schema.items()}


def _plain(schema: Schema, definitions: dict[str, Schema], *, is_input: bool) -> Schema:
    def plain(inner: Schema) -> Schema:
        return _plain(inner, definitions, is_input=is_input)

    noise = _NOISE if is_input else _NOISE | _FINE_PRINT
    schema = {key: value for key, value in schema.items() if key not in noise}
    if reference := schema.pop("$ref", None):
        definition = dict(definitions[reference.rpartition("/")[2]])
        definition.pop("description", None)  # A class's docstring is written for maintainers.
        return plain(definition | schema)
    # An optional value is left out, not sent as null.
    if _NULL in schema.get("anyOf", ()) and (is_input or "default" in schema):
        choices = [choice for choice in schema.pop("anyOf") if choice != _NULL]
        return plain((choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema)
    if schema.get("default", True) is None or not is_input:
        schema.pop("default", None)
    if schema.get("additionalProperties") is True or not is_input:
        schema.pop("additionalProperties", None)  # Answers stay open, so that they can gain fields.
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "enum" in schema and all(isinstance(value, str) for value in schema["enum"]):
        schema.setdefault("type", "string")
    if schema.get("required") == []:
        del schema["required"]
    return {key: _descend(key, value, plain) for key, value in schema.items()}


def _descend(key: str, value: Any, plain: Callable[[Schema], Schema]) -> Any:
    match key, value:
        case "properties", _:
            return {name: plain(inner or _ANY_VALUE) for name, inner in value.items()}
        case "anyOf" | "prefixItems", _:
            return [plain(inner) for inner in value]
        case "items" | "additionalProperties", dict():
            return plain(value)
    return value
