"""Deals counted and totalled by group."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NotRequired, TypedDict

from countermand.domain.kit import (
    Condition,
    Grouping,
    Records,
    Reference,
    Refusal,
    Tally,
    combined,
    fence,
    invalid,
    stored_field,
)
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import STAGE, STATUSES, in_order

GROUPINGS = "stage, status, pipeline, owner, product, month, quarter, year, or another field."
MAX_GROUPS = 200

_PERIODS: Mapping[str, Callable[[str], str]] = {
    "month": lambda month: month,
    "quarter": lambda month: f"{month[:4]}-Q{(int(month[5:]) + 2) // 3}",
    "year": lambda month: month[:4],
}
_Groups = list[tuple[Any, Tally]]


class InMoney(TypedDict):
    total_amount: str
    other_currency_totals: NotRequired[dict[str, str]]


def in_money(tally: Tally, home: str) -> InMoney:
    figures = tally.figures
    answer = InMoney(total_amount=figures.pop(home, "0.00"))
    return answer | {"other_currency_totals": figures} if figures else answer


def totals_by(
    name: str, conditions: Sequence[Condition], records: Records, most: int = MAX_GROUPS
) -> dict[str, Any]:
    """Periods and stages keep their order, others by worth. Deals with no value are `null`."""
    if name in _PERIODS:
        groups = _by_period(_PERIODS[name], conditions, records)
    elif name in ("stage", "status", "pipeline"):
        groups = _by_stage(name, conditions, records)
    else:
        groups = _by_field(name, conditions, records, most)
    whole, home = combined(tally for _, tally in groups), records.currency
    shown = [{"group": key, "count": t.count, **in_money(t, home)} for key, t in groups[:most]]
    answer = {
        "groups": shown,
        "total_matching": whole.count,
        **in_money(whole, home),
        "currency": home,
    }
    return answer | {"groups_not_shown": len(groups) - most} if len(groups) > most else answer


def _by_period(
    period: Callable[[str], str], conditions: Sequence[Condition], records: Records
) -> _Groups:
    months = records.tally(DEAL, conditions, Grouping("close_date", len("2027-01")))
    merged = _merged(months, lambda month: month and period(month))
    return sorted(merged.items(), key=lambda group: group[0] or "~")


def _by_stage(name: str, conditions: Sequence[Condition], records: Records) -> _Groups:
    tallies = records.tally(DEAL, conditions, Grouping("stage"))
    stages = records.load(tallies)
    if name == "status":
        merged = _merged(tallies, lambda stage: stages[stage].values["status"])
        return [(status, merged[status]) for status in STATUSES if status in merged]
    if name == "pipeline":
        merged = _merged(tallies, lambda stage: stages[stage].values["pipeline"])
        pipelines = records.load(merged)
        return [
            (STAGE.field("pipeline").show(id_, pipelines), merged[id_]) for id_ in sorted(merged)
        ]
    ordered = sorted(in_order(stages.values()), key=lambda stage: stage.values["pipeline"])
    return [
        ({"id": s.id, "name": fence(s.name), "pipeline_id": s.get("pipeline")}, tallies[s.id])
        for s in ordered
    ]


def _by_field(name: str, conditions: Sequence[Condition], records: Records, most: int) -> _Groups:
    stored = _grouped_field(name, records)
    field, home = DEAL.field(stored), records.currency
    tallies = records.tally(DEAL, conditions, Grouping(stored)).values()
    ranked = sorted(tallies, key=lambda t: (-t.totals.get(home, Decimal(0)), -t.count, t.example))
    # Groups are keyed without letter case, so each is named as one of its deals spells it.
    examples = records.load([tally.example or "" for tally in ranked[:most]])
    values = {id_: deal.get(stored) for id_, deal in examples.items()}
    targets = records.load(
        [v for v in values.values() if v] if isinstance(field, Reference) else []
    )
    linked = {id_: target for id_, target in targets.items() if records.can_see(target)}
    named = ((values.get(tally.example or ""), tally) for tally in ranked)
    return [(field.show(value, linked) if value else None, tally) for value, tally in named]


def _grouped_field(name: str, records: Records) -> str:
    """The engine's own refusal would suggest fields that cannot be grouped, and no period."""
    refusal = invalid("group_by", "deals cannot be grouped by that", f"Use {GROUPINGS}")
    try:
        stored, _ = stored_field(DEAL, name, records, "group_by")
    except Refusal as other:
        raise (refusal if "group_by" in other.fields else other) from None
    if stored in ("created_at", "updated_at", DEAL.amount_field):
        raise refusal
    return stored


def _merged(tallies: Mapping[Any, Tally], key: Callable[[Any], Hashable]) -> dict[Any, Tally]:
    parts = defaultdict(list)
    for finer, tally in tallies.items():
        parts[key(finer)].append(tally)
    return {coarser: combined(group) for coarser, group in parts.items()}
