"""What an operator did to the read models. Only the audit trail reads these events."""

from countermand.domain.events import Event
from countermand.domain.text import counted


class ProjectionRebuilt(Event, frozen=True):
    topic = "projection.rebuilt/1"
    concerns_every_workspace = True
    version: str
    rows_changed: int | None = None
    """None if there were no tables of this version to compare with."""

    @property
    def summary(self) -> str:
        if self.rows_changed is None:
            return f"Built version {self.version} from the log."
        return f"Rebuilt version {self.version}, changing {counted(self.rows_changed, 'row')}."


class ProjectionRolledBack(Event, frozen=True):
    topic = "projection.rolled_back/1"
    concerns_every_workspace = True
    version: str

    @property
    def summary(self) -> str:
        return f"Went back to the previous tables of version {self.version}."


ReplayEvent = ProjectionRebuilt | ProjectionRolledBack
