"""Syncing an objective to a source.

The objective holds only the question. Each reading is the whole figure and replaces the last, so
nothing can count twice.
"""

from typing import Literal

from pydantic import Field

from countermand.domain.gps.kinds import OBJECTIVE, SYNC_FIELDS, check_window, window
from countermand.domain.kit import (
    GA4,
    NO_SOURCE,
    Action,
    Currency,
    Edit,
    Ga4Name,
    Inputs,
    IsoDay,
    Line,
    Plan,
    Reason,
    Record,
    Records,
    Refusal,
    Values,
    editing,
    invalid,
)


class ObjectiveSync(Inputs):
    objective: Line = Field(description="Its title or id.")
    source: Line = Field(
        "signal_won_deals",
        description=f"Or `{GA4}`, or a JSON source's name. `{NO_SOURCE}` stops the sync,"
        " and check-ins count again.",
    )
    measure: Literal["amount", "count"] = "amount"
    metric: Ga4Name | None = Field(None, description=f"For {GA4}: its API name, such as sessions.")
    event_name: Line | None = Field(
        None, description=f"For {GA4}: only this event, such as sign_up."
    )
    from_date: IsoDay | None = Field(None, description="Inclusive. Default: the period's start.")
    to_date: IsoDay | None = Field(None, description="Inclusive. Default: the period's end.")
    currency: Currency | None = Field(None, description="Default: the organization's.")


def sync_values(inputs: ObjectiveSync, objective: Record, me: str | None, currency: str) -> Values:
    """A date that is not given is not stored, so that it follows the objective's period."""
    values: dict[str, str | None] = dict.fromkeys(field.name for field in SYNC_FIELDS)
    if inputs.source == NO_SOURCE:
        return values
    if me is None:
        raise invalid("source", "is read as a person, so a member has to set up the sync")
    if inputs.source == GA4 and not inputs.metric:
        raise invalid("metric", f"is required for {GA4}", "Give its API name, such as sessions.")
    if inputs.source != GA4 and (inputs.metric or inputs.event_name):
        raise invalid("metric" if inputs.metric else "event_name", f"is only for the source {GA4}")
    values |= {
        "sync_source": inputs.source,
        "sync_measure": inputs.measure,
        "sync_currency": inputs.currency or currency if inputs.measure == "amount" else None,
        "sync_metric": inputs.metric,
        "sync_event_name": inputs.event_name,
        "sync_from": inputs.from_date.isoformat() if inputs.from_date else None,
        "sync_to": inputs.to_date.isoformat() if inputs.to_date else None,
        "sync_as": me,
    }
    check_window({**objective.values, **values}, "to_date")
    return values


def check_window_move(objective: Record, changed: Values, me: str | None) -> None:
    """Whoever chooses the dates could read the source day by day, with another's access."""
    reader = objective.get("sync_as")
    moves = window({**objective.values, **changed}) != window(objective.values)
    if reader and moves and me not in (reader, None):
        raise Refusal(
            Reason.PERMISSION_DENIED,
            "The objective's sync follows its period, and is read as someone else.",
            "Ask them to move it, or first take over or stop the sync with preview_objective_sync.",
        )


def set_objective_sync(inputs: ObjectiveSync, records: Records) -> Plan:
    objective = records.get(OBJECTIVE, inputs.objective)
    values = sync_values(inputs, objective, records.me, records.currency)
    if all(objective.get(name) == value for name, value in values.items()):
        return Plan([Edit(objective)])
    # The fields are one setting, so all are written: undoing an older sync must not mix two.
    written = {name: value for name, value in values.items() if value or objective.get(name)}
    note = "The source is read as you, and everyone who can see the objective sees the total."
    return Plan(
        [Edit(objective, written, insists=True)], notes=[note] if values["sync_source"] else []
    )


SET_OBJECTIVE_SYNC = Action(
    "set_objective_sync",
    "Makes an objective's current value follow a source, or stop following it.",
    ObjectiveSync,
    set_objective_sync,
    touches=editing(OBJECTIVE, fields=["sync_*"]),
)
