"""What an action may write. It is part of the contract, and every preview is held to it."""

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import RecordCreated, RecordEdited, Write

Footprint = frozenset[str]
"""Patterns such as `create deal`, `edit deal.stage` and `edit *.tag.*`. Join them with `|`."""

IRREVERSIBLY: Footprint = frozenset({"cannot be undone"})
"""For an action whose plans may be irreversible."""


def creating(*kinds: Kind) -> Footprint:
    """With none given, any kind."""
    return frozenset(f"create {name}" for name in _names(kinds))


def editing(*kinds: Kind, fields: Collection[str] = ("*",)) -> Footprint:
    return frozenset(f"edit {name}.{field}" for name in _names(kinds) for field in fields)


def removing(*kinds: Kind) -> Footprint:
    return frozenset(f"remove {name}" for name in _names(kinds))


def beyond(allowed: Collection[str], touched: Iterable[str]) -> list[str]:
    unlisted = set(touched).difference(allowed)
    return sorted(t for t in unlisted if not any(fnmatchcase(t, pattern) for pattern in allowed))


def touched_by(writes: Iterable[Write]) -> Iterator[str]:
    for write in writes:
        if isinstance(write, RecordEdited):
            yield from (f"edit {write.record.kind}.{field}" for field in write.before)
        else:
            verb = "create" if isinstance(write, RecordCreated) else "remove"
            yield f"{verb} {write.record.kind}"


def _names(kinds: Collection[Kind]) -> list[str]:
    return [kind.name for kind in kinds] or ["*"]
