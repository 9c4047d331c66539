"""Saying what changed and who changed it."""

from collections.abc import Iterable

from countermand.application.ports import View
from countermand.domain.changes.plans import Records
from countermand.domain.changes.records import kind_of
from countermand.domain.events import Actor, Recorded

OPERATOR = "the operator"


def name_of(actor: Actor, view: View) -> str:
    if actor.user is None:
        return OPERATOR
    return view.access.users([actor.user])[actor.user].name_in(actor.workspace)


def blame(
    record_id: str,
    what: str,
    fields: Iterable[str],
    culprit: Recorded,
    who: str,
    records: Records,
) -> str:
    """One sentence, which quotes people's text."""
    record = records.load([record_id]).get(record_id)
    named = f'"{record.name}"' if record and records.can_see(record) else record_id
    listed = ", ".join(map(records.kinds[kind_of(record_id)].public_name, fields))
    return (
        f"{named} {what}{f' ({listed})' if listed else ''} by {who}"
        f" through {culprit.actor.app}, at {culprit.at:%Y-%m-%d %H:%M} UTC."
    )
