"""Strategy templates: goals with their objectives and first actions, applied as one batch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import Field

from countermand.domain.gps.kinds import ACTION, GOAL, OBJECTIVE, STRATEGY
from countermand.domain.kit import (
    Action,
    Batch,
    Inputs,
    IsoDay,
    Kind,
    Line,
    Plan,
    Records,
    creating,
    invalid,
    new_record,
)

FIRST_STEP_DUE = timedelta(days=14)
TemplateName = Literal["balanced_scorecard", "quarterly_growth", "customer_retention"]


class Measure(NamedTuple):
    title: str
    start: int
    target: int
    unit: str
    first_step: str | None = None


class Template(NamedTuple):
    title: str
    description: str
    days: int
    goals: Mapping[str, Sequence[Measure]]


TEMPLATES: Mapping[TemplateName, Template] = {
    "balanced_scorecard": Template(
        "Balanced scorecard",
        "A year's plan that weighs money, customers, process and people against each other.",
        365,
        {
            "Grow profitably": [
                Measure("Revenue growth", 0, 20, "%", "Agree the revenue budget"),
                Measure("Gross margin", 40, 45, "%"),
            ],
            "Be the supplier customers recommend": [
                Measure("Net promoter score", 20, 45, "points", "Send the first customer survey"),
                Measure("Orders delivered on time", 85, 97, "%"),
            ],
            "Deliver faster with less rework": [
                Measure("Days from order to delivery", 10, 6, "days", "Map the delivery process"),
            ],
            "Build a team that stays and learns": [
                Measure("Staff turnover", 18, 12, "%"),
                Measure(
                    "Training per person", 0, 24, "hours", "Ask each person what they want to learn"
                ),
            ],
        },
    ),
    "quarterly_growth": Template(
        "Quarterly growth",
        "Ninety days on the sales funnel, from leads to customers who get value.",
        90,
        {
            "Fill the pipeline": [
                Measure(
                    "Qualified leads", 0, 120, "leads", "Write down what makes a lead qualified"
                ),
                Measure("First meetings held", 0, 45, "meetings"),
            ],
            "Close more of what we start": [
                Measure("New customers", 0, 12, "customers"),
                Measure("Win rate", 20, 28, "%", "Review the last ten lost deals"),
                Measure("Length of the sales cycle", 45, 35, "days"),
            ],
        },
    ),
    "customer_retention": Template(
        "Customer retention",
        "Half a year on keeping customers: a good start, quick help and renewals.",
        182,
        {
            "Get customers to value quickly": [
                Measure("Days to first value", 21, 10, "days", "Write the onboarding checklist"),
            ],
            "Help before they have to ask twice": [
                Measure("Hours to first reply", 12, 3, "hours"),
                Measure(
                    "Issues solved at first contact", 55, 75, "%", "List the ten commonest issues"
                ),
            ],
            "Keep and grow each account": [
                Measure("Renewal rate", 82, 92, "%", "Call the accounts that renew next"),
                Measure("Account reviews held", 0, 30, "reviews"),
            ],
        },
    ),
}


class ApplyTemplate(Inputs):
    template: TemplateName
    period_start: IsoDay | None = Field(None, description="Default: today.")
    owner: Line | None = Field(
        None, description="`me` (the default), or a name, an email or an id."
    )


def apply_template(inputs: ApplyTemplate, records: Records) -> Batch:
    return Batch(list(_items(TEMPLATES[inputs.template], inputs, records.now.date())))


def _items(
    template: Template, inputs: ApplyTemplate, today: date
) -> Iterator[Callable[[Records], Plan]]:
    first = inputs.period_start or today
    if date.max - first < timedelta(template.days):
        raise invalid("period_start", "leaves no room for the template's period")
    last = first + timedelta(template.days - 1)
    owned = {"owner": inputs.owner} if inputs.owner else {}
    for goal, measures in template.goals.items():
        yield partial(_create, GOAL, {"title": goal, "due_date": last} | owned)
        for title, start, target, unit, first_step in measures:
            numbers = {"start": Decimal(start), "target": Decimal(target), "unit": unit}
            period = {"period_start": first, "period_end": last}
            yield partial(
                _create, OBJECTIVE, {"title": title, "goal": goal, **numbers, **period, **owned}
            )
            if first_step:
                step = {"title": first_step, "objective": title, "due_date": first + FIRST_STEP_DUE}
                yield partial(_create, ACTION, step | owned)


def _create(kind: Kind, given: Mapping[str, Any], records: Records) -> Plan:
    notes = ["The starts and targets are examples: set your own with update_objective."]
    if kind is GOAL and records.find(GOAL, "name", [given["title"]]):
        notes.append("The plan already has goals of these titles, and this would add them again.")
    return Plan([new_record(kind, given, records)], notes)


APPLY_TEMPLATE = Action(
    "apply_strategy_template",
    "Adds a template's goals, objectives and first actions to the plan.",
    ApplyTemplate,
    apply_template,
    touches=creating(GOAL, OBJECTIVE, ACTION),
    need=STRATEGY,
)
