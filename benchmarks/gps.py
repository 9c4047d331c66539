"""A fictional plan with years of actions, check-ins and timesheets, and GPS's tools over it."""

import random
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from typing import Any

from benchmarks.book import Book, Values, create_records, start_book, word
from benchmarks.load import Call, Check, Page, Request
from benchmarks.places import Place
from benchmarks.workloads import PAGE, Subject, Timed, Workload, list_tools, page
from countermand.adapters.bootstrap import open_system
from countermand.domain.gps import kinds

GOALS, OBJECTIVES, POSITIONS, FILES = 10, 100, 100, 100
DAYS = 1_000
BATCH = 25
MOST_BATCHES = 15
"""Of each kind, or they would outgrow the smallest plan."""

Arguments = dict[str, Any]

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
        who = {owner_field: next(people)}
        return item(objective=chance.choice(objectives), **who, **values)

    def action() -> Values:
        return work("owner", due_date=day(), status=chance.choice(["open", *["done"] * 9]))

    with open_system(place.settings) as system:
        book, call = await start_book(system, place, "gps")
        goals = list(await create_records(call, kinds.GOAL, GOALS, item))
        book.objectives = await create_records(call, kinds.OBJECTIVE, OBJECTIVES, objective)
        objectives, people = list(book.objectives), cycle(book.people)
        for kind, share, make in (
            (kinds.MEETING, 0.1, lambda: item(date=day(), status="scheduled")),
            (kinds.ACTION, 0.3, action),
            (kinds.CHECK_IN, 0.3, lambda: work("recorded_by", date=day(), add="1")),
            (kinds.TIMESHEET_ENTRY, 0.3, lambda: work("person", date=day(), hours="1")),
        ):
            await create_records(call, kind, int(size * share), make)
        await create_records(call, kinds.POSITION, POSITIONS, item)
        await create_records(call, kinds.FILE, FILES, lambda: item(type="text/csv", date=day()))
        await system.notary.sign()
    return book


def _calls(
    tool: str,
    answers: str,
    arguments: Callable[[str], Arguments] = lambda objective: {},
    most: int = OBJECTIVES,
) -> Workload:
    """Each is about another objective, so that no preview makes the next one stale."""

    async def workload(subject: Subject, wanted: int) -> list[Call]:
        picked = subject.chance.sample(list(subject.book.objectives), min(wanted, most))
        return subject.calls(tool, [(arguments(id_), _gives(answers)) for id_ in picked])

    return workload


def _after(first: Workload, tool: str, arguments: Callable[[Any], Arguments]) -> Workload:
    """Each call makes a change, from the answer to one of the first workload's."""

    async def workload(subject: Subject, wanted: int) -> list[Call]:
        earlier = await subject.set_up(await first(subject, wanted))
        return subject.calls(tool, [(arguments(answer), _gives("change_id")) for answer in earlier])

    return workload


def _gives(name: str) -> Check:
    def check(answer: Any) -> bool:
        left_out = [item for item in answer.get("items", ()) if "error" in item]
        return bool(answer[name]) and not left_out

    return check


def _read(tool: str, answers: str, *, grows: bool = False) -> dict[str, Timed]:
    return {tool: Timed(_calls(tool, answers), grows)}


def _consultants(tool: str, answers: str) -> dict[str, Timed]:
    async def workload(subject: Subject, wanted: int) -> Sequence[Request]:
        return await _calls(tool, answers)(subject.using(subject.book.consultant_token), wanted)

    return {tool: Timed(workload, grows=True)}


def _made_and_updated(kind: str, **values: object) -> dict[str, Timed]:
    create = _calls(f"create_{kind}", "change_id", lambda _: _titled(**values))
    update = _after(create, f"update_{kind}", lambda made: _titled(**{kind: made["id"]}))
    return {f"create_{kind}": Timed(create), f"update_{kind}": Timed(update)}


def _previewed(preview: str, apply: str, arguments: Callable[[str], Arguments]) -> dict[str, Timed]:
    previews = _calls(preview, "preview_token", arguments, MOST_BATCHES)
    return {preview: Timed(previews), apply: Timed(_applied(previews, apply))}


def _applied(previews: Workload, tool: str) -> Workload:
    return _after(previews, tool, lambda preview: {"preview_token": preview["preview_token"]})


def _titled(**values: object) -> Arguments:
    return {"title": f"Item {next(_serials)}", **values}


def _action(objective: str) -> Arguments:
    return _titled(objective=objective)


def _progress(objective: str) -> Arguments:
    return {"objective": objective, "add": 1, "external_id": f"invoice-{next(_serials)}"}


def _time_spent(objective: str) -> Arguments:
    day = datetime.now(UTC).date() - timedelta(next(_serials) % DAYS)
    return _titled(objective=objective, date=str(day), hours=0.25)


def _batch(item: Callable[[str], Arguments], size: int = BATCH) -> Callable[[str], Arguments]:
    return lambda objective: {"items": [item(objective) for _ in range(size)]}


def _of_a_new_position(tool: str, arguments: Callable[[], Arguments]) -> dict[str, Timed]:
    previews = _calls("preview_org_chart_positions", "items", _batch(lambda _: _titled(), 1))
    made = _applied(previews, "create_org_chart_positions")
    calls = _after(made, tool, lambda batch: {"position": batch["items"][0]["id"], **arguments()})
    return {tool: Timed(calls)}


async def _preview_rewind(subject: Subject, wanted: int) -> list[Call]:
    """Each of another connection's batch."""
    case = {"since": datetime.now(UTC).isoformat()}, lambda answer: answer["card"]["undoable"]
    previews = _calls("preview_actions_batch", "items", _batch(_action), MOST_BATCHES)
    made = await subject.set_up(await _applied(previews, "create_actions_batch")(subject, wanted))
    return subject.calls("preview_rewind", [case] * len(made))


async def _list_changes(subject: Subject, wanted: int) -> Sequence[Request]:
    """A full page of one person's."""
    alone = subject.using(subject.book.tokens[0])
    await subject.set_up(await create_action(alone, PAGE))
    return await _calls("list_changes", "changes")(alone, wanted)


async def _search(subject: Subject, wanted: int) -> Sequence[Request]:
    def query(objective: str) -> Arguments:
        return {"query": subject.book.objectives[objective]["name"]}

    return await _calls("search", "results", query)(subject, wanted)


async def _objective_page(subject: Subject, wanted: int) -> list[Page]:
    picked = subject.chance.choices(list(subject.book.objectives.items()), k=wanted)
    return [Page(f"/records/{id_}", subject.book.session, each["name"]) for id_, each in picked]


create_action = _calls("create_action", "change_id", _action)

# Reads come first, while the plan is the size that it is said to be. A sync ends check-ins.
GPS_SINGLY = {
    "tools/list": Timed(list_tools("create_action")),
    "fetch": Timed(_calls("fetch", "target", lambda objective: {"id": objective})),
    "search": Timed(_search),
    **_read("list_organizations", "organizations"),
    **_consultants("list_client_accounts", "client_accounts"),
    **_consultants("list_client_objectives_at_risk", "objectives"),
    **_read("get_plan_scorecard", "goals", grows=True),
    "get_objective_trend": Timed(
        _calls("get_objective_trend", "objective", lambda objective: {"objective": objective}),
        grows=True,
    ),
    **_read("get_org_chart", "positions"),
    **_read("get_meeting_brief", "as_of", grows=True),
    **_read("get_timesheet", "days", grows=True),
    **_read("list_strategy_templates", "templates"),
    **_read("list_goals", "goals"),
    **_read("list_objectives", "objectives"),
    **_read("list_positions", "positions"),
    **_read("list_files", "files"),
    **_read("list_people", "people"),
    **_read("list_check_ins", "check_ins", grows=True),
    **_read("list_meetings", "meetings", grows=True),
    **_read("list_actions", "actions", grows=True),
    **_read("list_timesheet_entries", "timesheet_entries", grows=True),
    "page of an objective": Timed(_objective_page, grows=True),
    "page of actions": Timed(page("/lists/action", "/records/action:"), grows=True),
    "list_changes": Timed(_list_changes),
    **_read("get_activity", "entries"),
    **_made_and_updated("goal"),
    **_made_and_updated("objective", target=100),
    **_made_and_updated("action"),
    **_made_and_updated("meeting", date="2030-01-01"),
    **_of_a_new_position("update_position", _titled),
    **_of_a_new_position("remove_empty_position", dict),
    "record_objective_progress": Timed(_calls("record_objective_progress", "change_id", _progress)),
    "undo_change": Timed(
        _after(create_action, "undo_change", lambda made: {"change_id": made["change_id"]})
    ),
    **_previewed("preview_progress_batch", "record_progress_batch", _batch(_progress)),
    **_previewed("preview_actions_batch", "create_actions_batch", _batch(_action)),
    **_previewed("preview_timesheet_entries", "fill_timesheet", _batch(_time_spent)),
    **_previewed(
        "preview_org_chart_positions", "create_org_chart_positions", _batch(lambda _: _titled())
    ),
    **_previewed(
        "preview_strategy_template",
        "apply_strategy_template",
        lambda _: {"template": "balanced_scorecard"},
    ),
    "preview_rewind": Timed(_preview_rewind),
    "rewind_changes": Timed(_applied(_preview_rewind, "rewind_changes")),
    **_previewed(
        "preview_objective_sync", "set_objective_sync", lambda objective: {"objective": objective}
    ),
}
