"""How one item differs from what it was, and which of that could hurt someone who relied on it."""

from collections.abc import Callable, Collection, Iterator
from enum import StrEnum
from math import inf
from typing import Any

from msgspec import Struct

from countermand.domain.access.needs import PLANS
from countermand.domain.changes.footprints import beyond
from countermand.domain.contract.items import ANY, Fields, Item, Shape, parent_of

_FLOORS = "minimum", "exclusiveMinimum"
_CEILINGS = "maximum", "exclusiveMaximum"


class Rule(StrEnum):
    """What a breaking difference breaks."""

    REMOVED = "an item or a field is never removed or renamed"
    REQUIRED = "an input is never newly required"
    NARROWER = "an accepted input never gets narrower"
    RETYPED = "a type or a meaning never changes"
    DEFAULT = "a default never changes"
    SAFETY = "an annotation never loosens safety"
    NEEDS = "an item never needs more than it did"
    DOES_MORE = "a change action never changes more than its card used to say"
    UNDO = "an undo rule never gets narrower"
    PAYLOAD = "a widget can always draw its version of the payload"
    RETIRED = "a name is never used again"
    WORDING = 'a deprecation starts "Deprecated: use NAME (removed after YYYY-MM-DD)"'
    OVERLAP = "the old item and the new both stay for at least 90 days"
    FROZEN = "a deprecated item behaves exactly as it did"


class Difference(Struct, frozen=True):
    item: str
    what: str
    breaks: Rule | None = None
    field: str | None = None
    is_behaviour: bool = True
    """False for wording, and for an output that clients who do not know it ignore."""


Judge = Callable[[Any, Any], Rule | None]
"""Is given a value as it was and as it is, which differ. None is no value."""


def _always(rule: Rule | None) -> Judge:
    return lambda old, new: rule


def _if_now(value: object, rule: Rule) -> Judge:
    return lambda old, new: rule if new == value else None


def _if_lost(rule: Rule) -> Judge:
    return lambda old, new: rule if set(old or ()) - set(new or ()) else None


def _if_set(rule: Rule) -> Judge:
    return lambda old, new: rule if new else None


def _admits(wide: str, narrow: str) -> bool:
    allowed = {*wide.split(" or "), *(["integer"] if "number" in wide else [])}
    return wide == ANY or allowed.issuperset(narrow.split(" or "))


def _input_type(old: str, new: str) -> Rule | None:
    return None if _admits(new, old) else Rule.NARROWER if _admits(old, new) else Rule.RETYPED


def _ceiling(old: float | None, new: float | None) -> Rule | None:
    return Rule.NARROWER if new is not None and new < (inf if old is None else old) else None


def _floor(old: float | None, new: float | None) -> Rule | None:
    return Rule.NARROWER if new is not None and new > (-inf if old is None else old) else None


def _keys(old: Shape | None, new: Shape | None) -> Rule | None:
    changed = _changed(old or {}, new or {})
    rules = (_INPUT.get(keyword, _if_set(Rule.NARROWER))(*both) for keyword, *both in changed)
    return next(filter(None, rules), None)


def _range(shape: Shape) -> list[tuple[float, bool]]:
    """Its floor, and its ceiling negated, each with whether it is itself left out."""
    ends = []
    for sign, closed, open_ in ((1, *_FLOORS), (-1, *_CEILINGS)):
        given = [(sign * shape[k], k == open_) for k in (closed, open_) if k in shape]
        end, is_open = max(given, default=(-inf, False))
        ends.append((end + is_open, False) if shape["type"] == "integer" else (end, is_open))
    return ends


def _does_more(old: list[str] | None, new: list[str] | None) -> Rule | None:
    """An action that declares nothing may change anything."""
    return Rule.DOES_MORE if old is not None and (new is None or beyond(old, new)) else None


_INPUT: dict[str, Judge] = {
    "type": _input_type,
    "required": _if_set(Rule.REQUIRED),
    "enum": lambda old, new: Rule.NARROWER if new and not (old and {*old} <= {*new}) else None,
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), _ceiling),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), _floor),
    "propertyNames": _keys,
}
_OUTPUT: dict[str, Judge] = {
    "type": lambda old, new: None if _admits(old, new) else Rule.RETYPED,
    "required": _if_now(None, Rule.REMOVED),
    "concise": _if_now(None, Rule.REMOVED),
    "default": _always(Rule.DEFAULT),
    "enum": lambda old, new: Rule.REMOVED if old and new and {*old} - {*new} else None,
}
_FACTS: dict[str, Judge] = {
    # A host asks the person less often when a tool claims to be safer.
    "readOnlyHint": _if_now(True, Rule.SAFETY),
    "destructiveHint": _if_now(False, Rule.SAFETY),
    "idempotentHint": _if_now(True, Rule.SAFETY),
    "openWorldHint": _if_now(False, Rule.SAFETY),
    "view_only": lambda old, new: Rule.SAFETY if new else Rule.NEEDS,
    **dict.fromkeys(("area", "module", "admin", "shown_to_some"), _if_set(Rule.NEEDS)),
    "also_needs": lambda old, new: Rule.NEEDS if set(new or ()) - set(old or ()) else None,
    "plan": lambda old, new: Rule.NEEDS if PLANS.index(new) > PLANS.index(old) else None,
    "changes": _does_more,
    "emails": _if_set(Rule.DOES_MORE),
    "undo_days": lambda old, new: Rule.UNDO if new < old else None,
    "works_on": _if_lost(Rule.NARROWER),
    "names": _if_lost(Rule.REMOVED),
    "methods": _if_lost(Rule.REMOVED),
    "reasons": _if_lost(Rule.RETYPED),
    **dict.fromkeys(("linked_by", "extras"), _if_lost(Rule.PAYLOAD)),
    "protocol": _always(Rule.PAYLOAD),
    **dict.fromkeys(("reads", "calls", "text"), _always(None)),
}


def differences(key: str, old: Item, new: Item, going: Collection[str]) -> Iterator[Difference]:
    """`going` are the names that are deprecated or retired, which other items may let go of."""
    if (old.title, old.description) != (new.title, new.description):
        yield Difference(key, "is worded differently", is_behaviour=False)
    for fact, before, after in _changed(old.facts, new.facts):
        staying = (
            [n for n in before if n not in going] if fact in ("names", "linked_by") else before
        )
        rule = _FACTS.get(fact, _always(Rule.RETYPED))(staying, after)
        yield Difference(key, _in_words(fact, before, after), rule)
    yield from _of_fields(key, "input", old.inputs, new.inputs)
    yield from _of_fields(key, "output", old.outputs, new.outputs)


def _of_fields(key: str, side: str, old: Fields, new: Fields) -> Iterator[Difference]:
    is_input = side == "input"
    for path in old | new:
        if (parent := parent_of(path)) and not (parent in old and parent in new):
            continue  # What is said of its parent says it all.
        if path not in new:
            # A list or a mapping may stop saying what it holds only if that is an input.
            is_wider = is_input and path.endswith(("[]", "*")) and _holds_anything(new, path)
            yield Difference(
                key, f"{side} {path} is gone", None if is_wider else Rule.REMOVED, path
            )
        elif path not in old:
            rule = _of_new_input(path, new[path], old) if is_input else None
            yield Difference(key, f"{side} {path} is new", rule, path, is_behaviour=is_input)
        else:
            judges = _of_input(old[path], new[path]) if is_input else _OUTPUT
            otherwise = _if_set(Rule.NARROWER) if is_input else _always(Rule.RETYPED)
            for keyword, before, after in _changed(old[path], new[path]):
                is_wording = keyword in ("description", "examples")
                rule = None if is_wording else judges.get(keyword, otherwise)(before, after)
                what = "is worded differently" if is_wording else _in_words(keyword, before, after)
                yield Difference(
                    key, f"{side} {path} {what}", rule, path, is_input and not is_wording
                )


def _of_input(old: Shape, new: Shape) -> dict[str, Judge]:
    """With those whose verdict depends on the field's other keywords."""
    is_narrower = any(now > was for was, now in zip(_range(old), _range(new), strict=True))
    bounds = _always(Rule.NARROWER if is_narrower else None)
    judges = _INPUT | dict.fromkeys((*_FLOORS, *_CEILINGS), bounds)
    # Nobody has relied on the default of an input that they had to give.
    return judges | {"default": _always(None if old.get("required") else Rule.DEFAULT)}


def _of_new_input(path: str, shape: Shape, old: Fields) -> Rule | None:
    if shape.get("required"):
        return Rule.REQUIRED
    return Rule.NARROWER if shape["type"] != ANY and _holds_anything(old, path) else None


def _holds_anything(fields: Fields, path: str) -> bool:
    """Whether the path's parent is a list or a mapping that says nothing of what is in it."""
    parent = parent_of(path)
    container = "array" if path.endswith("[]") else "object"
    is_one = parent in fields and container in fields[parent]["type"]
    return is_one and not any(parent_of(other) == parent for other in fields)


def _changed(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    return ((k, old.get(k), new.get(k)) for k in old | new if old.get(k) != new.get(k))


def _in_words(name: str, old: Any, new: Any) -> str:
    if isinstance(old, list) and isinstance(new, list):
        lost, gained = ([str(v) for v in a if v not in b] for a, b in ((old, new), (new, old)))
        moves = [f"{verb} {', '.join(v)}" for verb, v in (("loses", lost), ("gains", gained)) if v]
        return f"{name} {' and '.join(moves) or 'is in another order'}"
    before, after = ("not set" if value is None else value for value in (old, new))
    return f"{name} was {before}, and is {after}"
