"""The action that asks for a rewind. Its writes come from the log, so the engine supplies them."""

from datetime import UTC, datetime

from pydantic import Field

from countermand.domain.changes.change import UNDO_WINDOW
from countermand.domain.changes.footprints import creating, editing, removing
from countermand.domain.changes.plans import Action, Plan, Records
from countermand.domain.inputs import Inputs, Instant, Line
from countermand.domain.refusals import invalid

MAX_CHANGES = 5_000
"""More than a connection can make in a day before it is paused."""
MAX_WRITES = 50_000


class Rewind(Inputs):
    since: Instant | None = Field(
        None, description="Such as 2027-01-31T14:00:00+01:00. Default: 7 days ago."
    )
    until: Instant | None = Field(None, description="Up to just before this. Default: now.")
    connection: Line | None = Field(
        None, description="A connection's id. With no person or app either, it is this one."
    )
    person: Line | None = Field(
        None, description="`me`: their changes through any app, and by hand."
    )
    app: Line | None = Field(None, description="An app's name, as list_changes gives it.")

    def start(self, now: datetime) -> datetime:
        """Of the part of the window in which changes can still be undone."""
        return max(self.since or now - UNDO_WINDOW, now - UNDO_WINDOW)


def _plan(inputs: Rewind, records: Records) -> Plan:
    now = records.now
    start, end = inputs.start(now), min(inputs.until or now, now)
    if inputs.since and inputs.since > now:
        raise invalid("since", f"is in the future: it is now {_in_words(now)}")
    if inputs.since and inputs.until and inputs.until <= inputs.since:
        raise invalid("until", "should be after since")
    if end < start:
        raise invalid("until", "is more than 7 days ago, and older changes cannot be undone")
    notes = [f"It covers {_in_words(start)} to {_in_words(end)}."]
    if inputs.since and inputs.since < start:
        notes.append("Changes before that are more than 7 days old, and stay.")
    return Plan([], notes=notes)


def _in_words(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


REWIND = Action(
    "rewind_changes",
    "Take back all that this connection, the person or one of their apps changed in a time"
    " window, as one change that can be undone. Later edits by others stay, and the card's"
    " `rewind.leftovers` says what cannot go back and why.",
    Rewind,
    _plan,
    touches=creating() | editing() | removing(),
)
