"""Holding a connector to its snapshot: each difference, and whether it may ship."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from countermand.domain.contract.changelog import Entry
from countermand.domain.contract.differences import Difference, Rule, differences
from countermand.domain.contract.items import Contract, Item, deprecation_of, name_of, sort_of

OVERLAP = timedelta(days=90)
_MEANT_AS_DEPRECATION = re.compile(r"^\W*deprecated|deprecated:", re.IGNORECASE)

Verdict = Literal["additive", "unlogged", "breaking", "safety fix"]


class Finding(Struct, frozen=True):
    difference: Difference
    verdict: Verdict

    @property
    def may_ship(self) -> bool:
        return self.verdict in ("additive", "safety fix")


def next_contract(
    old: Contract, items: Mapping[str, Item], entries: Sequence[Entry], today: date
) -> Contract:
    """The snapshot that these items would make."""

    def dated(key: str, item: Item) -> Item:
        since = old.items[key].deprecated_on if key in old.items else None
        return replace(item, deprecated_on=(since or today) if deprecation_of(item) else None)

    return Contract(
        {key: dated(key, item) for key, item in sorted(items.items())},
        old.retired | {key: today for key in old.items if key not in items},
        sorted({*old.entries, *(entry.digest for entry in entries)}),
    )


def review(old: Contract, new: Contract, entries: Sequence[Entry], today: date) -> list[Finding]:
    fresh = [entry for entry in entries if entry.digest not in old.entries]
    return [Finding(found, _verdict(found, fresh)) for found in _differences(old, new, today)]


def unused_safety_fixes(old: Contract, entries: Sequence[Entry]) -> list[Entry]:
    """Until a snapshot has seen one, it could excuse some other break of the same item."""
    names = set(map(name_of, old.items))
    return [
        e for e in entries if e.is_safety_fix and e.names & names and e.digest not in old.entries
    ]


def _verdict(difference: Difference, fresh: Sequence[Entry]) -> Verdict:
    if difference.breaks is None:
        return "additive" if any(e.accounts_for(difference) for e in fresh) else "unlogged"
    # No hole is closed by reusing a name, or by misspelling a deprecation.
    can_be_excused = difference.breaks not in (Rule.RETIRED, Rule.WORDING)
    is_excused = can_be_excused and any(entry.excuses(difference) for entry in fresh)
    return "safety fix" if is_excused else "breaking"


def _differences(old: Contract, new: Contract, today: date) -> Iterator[Difference]:
    deprecated = [key for key, item in new.items.items() if item.deprecated_on]
    going = set(map(name_of, [*deprecated, *new.retired]))
    for key in sorted(old.items | new.items):
        before, after = old.items.get(key), new.items.get(key)
        if before and after:
            for found in differences(key, before, after, going):
                is_frozen = after.deprecated_on and found.is_behaviour and not found.breaks
                yield replace(found, breaks=Rule.FROZEN) if is_frozen else found
            yield from _undrawable(key, old, new)
        elif before:
            yield _removal(key, before, today)
        elif retired_on := old.retired.get(key):
            yield Difference(key, f"was retired on {retired_on}, and is back", Rule.RETIRED)
        else:
            yield Difference(key, "is new")
        if after:
            yield from _of_deprecation(key, before, after, new)


def _removal(key: str, item: Item, today: date) -> Difference:
    if (deprecation := deprecation_of(item)) is None:
        return Difference(key, "is gone", Rule.REMOVED)
    if today <= deprecation.removed_after:
        return Difference(
            key, f"is gone, but must stay to {deprecation.removed_after}", Rule.OVERLAP
        )
    return Difference(key, "is retired")


def _of_deprecation(
    key: str, before: Item | None, item: Item, contract: Contract
) -> Iterator[Difference]:
    deprecation = deprecation_of(item)
    if deprecation is None or item.deprecated_on is None:
        if _MEANT_AS_DEPRECATION.search(item.description):
            yield Difference(key, "is deprecated in other words", Rule.WORDING)
        return
    successor = f"{sort_of(key)} {deprecation.successor}"
    if successor == key or successor not in contract.items:
        yield Difference(key, f"gives way to {successor}, which is not beside it", Rule.OVERLAP)
    promised = before and deprecation_of(before)
    earliest = promised.removed_after if promised else item.deprecated_on + OVERLAP
    if deprecation.removed_after < earliest:
        what = f"would be removed after {deprecation.removed_after}, but must stay to {earliest}"
        yield Difference(key, what, Rule.OVERLAP)


def _undrawable(key: str, old: Contract, new: Contract) -> Iterator[Difference]:
    """Hosts keep the widget that they have, so what that reads must go on arriving."""
    facts = old.items[key].facts
    for tool in facts.get("linked_by", ()):
        before, after = (contract.items.get(f"tool {tool}") for contract in (old, new))
        for found in differences(key, before, after, ()) if before and after else ():
            path = (found.field or "").replace("[]", "")
            if found.breaks and found.what.startswith("output") and _is_read(path, facts["reads"]):
                yield replace(found, what=f"{tool}'s {found.what}", breaks=Rule.PAYLOAD)


def _is_read(path: str, reads: Sequence[str]) -> bool:
    return any(
        read == "*" or f"{path}.".startswith(f"{read}.") or read.startswith(f"{path}.")
        for read in reads
    )
