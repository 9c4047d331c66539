"""Apps' labels, as erasures have left them.

A caller or a job learns its label once, and a read model keeps the old one until the sweep. An
event stamped from either would bring an erased name back into the log for good.
"""

from msgspec.structs import replace

from countermand.application.ports import View
from countermand.domain.access.connections import ConnectionOpened
from countermand.domain.events import Actor

MAX_LABELS_KEPT = 10_000


class Labels:
    def __init__(self) -> None:
        self._known: dict[tuple[str, int], str] = {}

    def up_to_date(self, actor: Actor, erasures: int, view: View) -> Actor:
        """Reads the log once for each connection and each version of the stream of erasures."""
        if not (erasures and actor.connection):
            return actor
        key = actor.connection, erasures
        if (label := self._known.get(key)) is None:
            first = (recorded.event for recorded in view.log.at({actor.connection: 1}))
            label = next((e.app.name for e in first if isinstance(e, ConnectionOpened)), actor.app)
            if len(self._known) >= MAX_LABELS_KEPT:
                self._known.clear()
            self._known[key] = label
        return actor if label == actor.app else replace(actor, app=label)
