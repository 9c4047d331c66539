"""A figure that one connector offers to the others, such as the value of the deals won."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from weakref import WeakKeyDictionary

from msgspec import Struct

from countermand.application.changes.lens import Lens
from countermand.domain.access.authority import Authority, refusal_for
from countermand.domain.access.needs import Module
from countermand.domain.refusals import Reason


class Question(Struct, frozen=True):
    first_day: str
    last_day: str
    currency: str | None
    """To total the amounts in. With none, the records are counted."""


class Reading(Struct, frozen=True):
    value: Decimal
    record_count: int
    left_out: Sequence[str] = ()
    """What a person might expect to be in the figure, and is not."""


# A lens lasts for one read, so nothing kept under it can go stale.
_READINGS = WeakKeyDictionary[Lens, dict[tuple[str, str | None, Question], Reading]]()


@dataclass(frozen=True)
class Source:
    name: str
    connector: str
    read: Callable[[Lens, Question], Reading]

    def read_as(self, person: str | None, lens: Lens, question: Question) -> Reading:
        """With that person's access as it is now, whoever is looking."""
        readings, asked = _READINGS.setdefault(lens, {}), (self.name, person, question)
        if asked not in readings:
            readings[asked] = self.read(self._lens_of(person, lens), question)
        return readings[asked]

    def _lens_of(self, person: str | None, lens: Lens) -> Lens:
        workspace = lens.authority.workspace
        member = next(
            (m for m in lens.view.access.members(workspace.id) if m.person == person), None
        )
        if member is None or member.via_portal:
            raise refusal_for(Reason.PERMISSION_DENIED)
        if not workspace.has(Module(self.connector)):
            raise refusal_for(Reason.MODULE_DISABLED)
        return Lens(lens.view, Authority(workspace, member), lens.kinds)
