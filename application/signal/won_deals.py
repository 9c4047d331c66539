"""Won deals, as a figure that another connector's records can follow."""

from decimal import Decimal

from countermand.application.kit import Condition, Lens, Source
from countermand.domain.kit import Money, Question, Reading, counted
from countermand.domain.signal.kinds import DEAL
from countermand.domain.signal.stages import STAGE


def _read_won_deals(lens: Lens, question: Question) -> Reading:
    stages = lens.every(lens.select(STAGE, Condition("status", "any_of", ["won"])))
    won = Condition("stage", "any_of", [stage.id for stage in stages])
    dates = (
        Condition("close_date", "at_least", [question.first_day]),
        Condition("close_date", "at_most", [question.last_day]),
    )
    currency = question.currency
    in_period = lens.total(lens.select(DEAL, won, *dates))
    undated = lens.total(lens.select(DEAL, won, Condition("close_date", "empty"))).count
    left_out = [f"{counted(undated, 'won deal')} with no close date."] if undated else []
    if currency is None:
        return Reading(Decimal(in_period.count), in_period.count, left_out)
    left_out += [
        f"{Money(total, code)}, which is not converted."
        for code, total in sorted(in_period.totals.items())
        if code != currency
    ]
    return Reading(in_period.totals.get(currency, Decimal(0)), in_period.count, left_out)


WON_DEALS = Source("signal_won_deals", "signal", _read_won_deals)
