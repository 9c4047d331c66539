"""The changelog's entries, and which difference each accounts for."""

import hashlib
import re

from msgspec import Struct

from countermand.domain.contract.differences import Difference
from countermand.domain.contract.items import name_of

_ENTRY = re.compile(r"^[-*] +(.*(?:\n +\S.*)*)", re.MULTILINE)


class Entry(Struct, frozen=True):
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]

    @property
    def names(self) -> set[str]:
        return set(re.findall("`([^`]+)`", self.text))

    @property
    def is_safety_fix(self) -> bool:
        return self.text.startswith(("Security:", "Privacy:"))

    def accounts_for(self, difference: Difference) -> bool:
        """One new field may reach many items, so it is enough to name the field."""
        return self._names_item(difference) or self._names_field(difference)

    def excuses(self, difference: Difference) -> bool:
        """A safety fix excuses only what it names exactly."""
        is_named = difference.field is None or self._names_field(difference)
        return self.is_safety_fix and self._names_item(difference) and is_named

    def _names_item(self, difference: Difference) -> bool:
        return name_of(difference.item) in self.names

    def _names_field(self, difference: Difference) -> bool:
        path = difference.field or ""
        return not self.names.isdisjoint([path, *re.findall(r"\w+", path)[-1:]])


def entries_of(changelog: str) -> list[Entry]:
    """Each bullet, however it is wrapped."""
    return [Entry(" ".join(text.split())) for text in _ENTRY.findall(changelog)]
