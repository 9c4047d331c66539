"""An objective's past values, worked out from its check-ins."""

from collections.abc import Sequence
from decimal import Decimal

from countermand.domain.kit import Record


def values_by_day(
    objective: Record, check_ins: Sequence[Record], *, from_first: bool, has_gaps: bool
) -> dict[str, Decimal]:
    """The value at the end of each day, in order. A day whose value cannot be known is left out.

    `from_first` says that no earlier check-ins are missing; `has_gaps`, that any others may be.
    """
    in_order = sorted(check_ins, key=lambda one: (one.values["date"], one.created_at, one.id))
    current, start = (Decimal(objective.values[name]) for name in ("current_value", "start"))
    opening = start if from_first else None
    if not has_gaps and all("add" in one.values for one in in_order):
        # Counted back from today, since the start may have been edited after they were made.
        opening = current - sum(Decimal(one.values["add"]) for one in in_order)
    values = _running(in_order, opening)
    if has_gaps and list(values.values())[-1:] != [current]:
        return _running([one for one in in_order if "value" in one.values], None)
    return values


def _running(check_ins: Sequence[Record], value: Decimal | None) -> dict[str, Decimal]:
    values = {}
    for check_in in check_ins:
        if "value" in check_in.values:
            value = Decimal(check_in.values["value"])
        elif value is not None:
            value += Decimal(check_in.values["add"])
        if value is not None:
            values[check_in.values["date"]] = value
    return values
