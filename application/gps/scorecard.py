"""The scorecard: the whole plan against pace, in one answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any, Literal, TypedDict

from pydantic import Field

from countermand.application.gps.conventions import (
    InOrganization,
    given_item,
    in_one_read,
    text_note,
)
from countermand.application.gps.objectives import UNFINISHED, today
from countermand.application.kit import Call, Condition, Lens, Tool, ToolKind, by_references, show
from countermand.domain.gps.kinds import ACTION, GOAL, OBJECTIVE
from countermand.domain.gps.pace import STATUSES, Status
from countermand.domain.kit import IsoDay, Line, Reason, Refusal, Untrusted, fence

MAX_OBJECTIVES = 200
"""About as many as fit in one answer."""

_SHOWN = (
    "id",
    "title",
    "status",
    "current_value",
    "target",
    "unit",
    "progress_percent",
    "expected_percent",
    "period_end",
    "owner",
    "synced_at",
    "sync_problem",
    "sync_leaves_out",
    "url",
)


class GetScorecard(InOrganization):
    goal: Line | None = Field(None, description="Only this goal: a title or an id.")
    owner: Line | None = Field(
        None, description="Only their objectives: `me`, a name, an email or an id."
    )
    ended_since: IsoDay | None = Field(
        None, description="Leaves out objectives that ended before it."
    )


class ScoredObjective(TypedDict):
    id: str
    title: Untrusted
    status: Status
    current_value: float | None
    target: float


class ScoredGoal(TypedDict):
    id: str
    title: Untrusted
    objectives: list[ScoredObjective]


class Scorecard(TypedDict):
    contract: Literal["gps.scorecard/1"]
    organization_id: str
    as_of: date
    objectives_by_status: dict[str, int]
    overdue_actions: int
    goals: list[ScoredGoal]
    objectives_without_goal: list[ScoredObjective]
    url: str


def _scored(call: Call, lens: Lens, *conditions: Condition) -> list[dict[str, Any]]:
    selection = lens.select(OBJECTIVE, *conditions)
    if (count := lens.total(selection).count) > MAX_OBJECTIVES:
        raise Refusal(
            Reason.TOO_LARGE,
            f"{count:,} objectives match, and a scorecard holds {MAX_OBJECTIVES}.",
            "Narrow it by goal, owner or ended_since, or page through list_objectives.",
        )
    objectives = sorted(lens.every(selection), key=lambda found: found.id)
    return show(call, lens, objectives, detailed=False)


def by_status(objectives: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    counts = Counter(objective["status"] for objective in objectives)
    return {status: counts[status] for status in STATUSES if counts[status]}


def overdue_actions(call: Call, lens: Lens, *conditions: Condition) -> int:
    yesterday = (today(call) - timedelta(days=1)).isoformat()
    late = Condition("due_date", "at_most", [yesterday]), UNFINISHED
    return lens.total(lens.select(ACTION, *late, *conditions)).count


def get_plan_scorecard(call: Call, lens: Lens, inputs: GetScorecard) -> dict[str, Any]:
    owned = list(by_references(lens, OBJECTIVE, inputs, ["owner"]))
    conditions = [*owned, *by_references(lens, OBJECTIVE, inputs, ["goal"])]
    if inputs.ended_since:
        conditions.append(Condition("period_end", "at_least", [inputs.ended_since.isoformat()]))
    objectives = _scored(call, lens, *conditions)
    served = {objective["goal"]["id"] for objective in objectives if "goal" in objective}
    # Only the whole plan shows the goals that have no objectives.
    goals = lens.visible(served if conditions else lens.view.records.ids(lens.select(GOAL)))
    under: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for objective in objectives:
        goal = objective.get("goal", {}).get("id")
        under[goal if goal in goals else None].append(
            {n: objective[n] for n in _SHOWN if n in objective}
        )
    return {
        "contract": "gps.scorecard/1",
        "organization_id": lens.workspace,
        "as_of": today(call),
        "objectives_by_status": by_status(objectives),
        "overdue_actions": overdue_actions(call, lens, *owned),
        "goals": [
            {
                "id": id_,
                "title": fence(goal.name),
                "url": call.url_of(id_),
                "objectives": under[id_],
            }
            for id_, goal in sorted(goals.items())
        ],
        "objectives_without_goal": under[None],
        "url": call.url_of_list(OBJECTIVE),
    }


SCORECARD = Tool(
    "get_plan_scorecard",
    title="Get the plan's scorecard",
    description="Every goal with its objectives, each against a straight line from start to target:"
    " on_track within 10 points of it, at_risk within 25, else off_track. overdue_actions is for"
    f" the whole organization, or the owner given. {text_note('title', 'unit', 'name')}",
    kind=ToolKind.READ,
    inputs=GetScorecard,
    output=Scorecard,
    run=in_one_read(get_plan_scorecard),
    subject=given_item,
)
