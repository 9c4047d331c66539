"""A fictional plan with years of actions, check-ins and timesheets, and GPS's tools over it."""

import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from benchmarks.book import Book, Values, create_records, start_book, word
from benchmarks.load import Call
from benchmarks.places import Place
from benchmarks.workloads import Subject, Timed
from countermand.adapters.bootstrap import open_system
from countermand.domain.gps import kinds

GOALS, OBJECTIVES, POSITIONS = 10, 100, 100
DAYS = 1_000

_serials = count(1)


async def write_plan(place: Place, size: int, chance: random.Random) -> Book:
    """Beside a plan of fixed size, a tenth are meetings and the rest of three kinds alike."""
    today = datetime.now(UTC).date()

    def item(**values: str) -> Values:
        return {"name": f"{word(chance)} {word(chance)}", **values}

    def day() -> str:
        return str(today + timedelta(30 - chance.randrange(DAYS)))

    def objective() -> Values:
        period = {"period_start": str(today - timedelta(DAYS)), "period_end": str(today)}
        figures = {"start": "0", "target": "1000", "current_value": str(chance.randrange(1000))}
        return item(goal=chance.choice(goals), direction="increase", **period, **figures)

    def work(owner_field: str, **values: str) -> Values:
        who = {owner_field: chance.choice(book.people)}
        return item(objective=chance.choice(objectives), **who, **values)

    def action() -> Values:
        return work("owner", due_date=day(), status=chance.choice(["open", *["done"] * 9]))

    with open_system(place.settings) as system:
        book, call = await start_book(system, place, "gps")
        goals = list(await create_records(call, kinds.GOAL, GOALS, item))
        book.objectives = await create_records(call, kinds.OBJECTIVE, OBJECTIVES, objective)
        objectives = list(book.objectives)
        for kind, share, make in (
            (kinds.MEETING, 0.1, lambda: item(date=day(), status="scheduled")),
            (kinds.ACTION, 0.3, action),
            (kinds.CHECK_IN, 0.3, lambda: work("recorded_by", date=day(), add="1")),
            (kinds.TIMESHEET_ENTRY, 0.3, lambda: work("person", date=day(), hours="1")),
        ):
            await create_records(call, kind, int(size * share), make)
        await create_records(call, kinds.POSITION, POSITIONS, item)
        await system.notary.sign()
    return book


def _tool(
    name: str, answers: str, arguments: Callable[[str], dict[str, Any]] = lambda objective: {}
) -> tuple[str, Timed]:
    async def workload(subject: Subject, wanted: int) -> list[Call]:
        picked = subject.chance.choices(list(subject.book.objectives), k=wanted)
        return subject.calls(name, [(arguments(id_), lambda a: bool(a[answers])) for id_ in picked])

    return name, Timed(workload, grows=name.startswith(("list_", "get_")))


def _titled(objective: str) -> dict[str, Any]:
    return {"title": f"Action {next(_serials)}", "objective": objective}


def _progress(objective: str) -> dict[str, Any]:
    return {"objective": objective, "add": 1, "external_id": f"invoice-{next(_serials)}"}


def _batch(item: Callable[[str], dict[str, Any]]) -> Callable[[str], dict[str, Any]]:
    return lambda objective: {"items": [item(objective) for _ in range(25)]}


GPS_SINGLY = dict(
    [
        _tool("fetch", "target", lambda objective: {"id": objective}),
        _tool("get_plan_scorecard", "goals"),
        _tool("get_objective_trend", "objective", lambda objective: {"objective": objective}),
        _tool("get_org_chart", "positions"),
        _tool("get_meeting_brief", "as_of"),
        _tool("get_timesheet", "days"),
        _tool("list_objectives", "objectives"),
        _tool("list_actions", "actions"),
        _tool("list_check_ins", "check_ins"),
        _tool("list_meetings", "meetings"),
        _tool("create_action", "change_id", _titled),
        _tool("record_objective_progress", "change_id", _progress),
        _tool("preview_actions_batch", "preview_token", _batch(_titled)),
        _tool("preview_progress_batch", "preview_token", _batch(_progress)),
    ]
)
