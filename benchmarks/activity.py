"""The activity page and its export, over a month of small changes and reads by many assistants."""

import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from operator import itemgetter
from statistics import median
from urllib.parse import urlencode

import httpx2

from benchmarks import servers
from benchmarks.book import Book, write_book
from benchmarks.load import HOST
from benchmarks.places import Place, command
from countermand.adapters.bootstrap import System, open_system, wall_clock
from countermand.application.changes.activity.calls import ToolCall
from countermand.application.changes.lens import Lens
from countermand.application.changes.planning import apply_unpreviewed
from countermand.application.engine import Transaction
from countermand.domain.access.authority import Authority
from countermand.domain.access.connections import Connection
from countermand.domain.changes.plans import Edit, Plan, Records
from countermand.domain.signal.kinds import DEAL

PERIOD = timedelta(days=30)
EVENTS_PER_RECORD = 100
CHANGES_AT_ONCE = 50
ONE_IN = 1_000
"""How rare a refusal is."""
FILTERS = ["none", "person", "app", "record", "field", "action", "outcome", "time", "a rare mix"]


async def write_trail(place: Place, events: int, chance: random.Random) -> tuple[Book, str]:
    """Each change is two events, and comes with one read. Also gives a user who acted."""
    book = await write_book(place, max(events // EVENTS_PER_RECORD, 100), chance)
    with open_system(place.settings) as system:
        connections = await system.store.read(
            lambda view: view.access.connections(
                [member.user for member in view.access.members(view.access.workspaces()[0].id)]
            )
        )
        start, deals = wall_clock() - PERIOD, list(book.deals)
        while (head := system.store.log.head()) < events:
            at, chosen = start + PERIOD * (head / events), chance.sample(deals, CHANGES_AT_ONCE)
            await _act(system, by := chance.choice(connections), at, chosen, chance)
        await system.notary.sign()
    return book, by.user


def page_seconds(trails: Sequence[tuple[Book, str]], repeats: int) -> dict[str, list[float]]:
    """For each filter, an admin's median on each trail. All take turns, to share any drift."""
    with ExitStack() as running:
        browsers = [running.enter_context(_browser(book)) for book, _ in trails]
        pages = [
            (name, index, partial(_timed, browser, query))
            for index, (browser, trail) in enumerate(zip(browsers, trails, strict=True))
            for name, query in zip(FILTERS, _queries(*trail), strict=True)
        ]
        taken: dict[tuple[str, int], list[float]] = defaultdict(list)
        for name, index, timed in sorted(pages, key=itemgetter(0)) * repeats:
            taken[name, index].append(timed())
    return {name: [median(taken[name, index]) for index in range(len(trails))] for name in FILTERS}


def export_figures(book: Book) -> tuple[int, float, float]:
    """The entries that `countermand activity` wrote, its seconds, and its peak megabytes."""
    program, lines, peak = command("activity", "--format", "jsonl"), 0, 0.0
    started = time.perf_counter()
    with subprocess.Popen(program, env=book.place.environment, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        while chunk := process.stdout.read(50_000):
            lines += chunk.count(b"\n")
            peak = max(peak, servers.megabytes(process.pid, "VmHWM"))
    if process.returncode:
        raise RuntimeError("The export failed.")
    return lines, time.perf_counter() - started, peak


def _queries(book: Book, user: str) -> list[dict[str, object]]:
    deal, now = next(iter(book.deals)), wall_clock()
    return [
        {},
        {"person": user},
        {"app": "Load"},
        {"record": deal},
        {"record": deal, "field": "amount"},
        {"action": "update_deal"},
        {"outcome": "read"},
        {"since": (now - PERIOD).date(), "until": (now - PERIOD / 2).date()},
        {"person": user, "action": "search", "outcome": "refused"},
    ]


@contextmanager
def _browser(book: Book) -> Iterator[httpx2.Client]:
    with servers.countermand(book.place) as server:
        origin, cookies = f"http://{HOST}:{server.port}", {"countermand-session": book.session}
        with httpx2.Client(base_url=origin, cookies=cookies, trust_env=False, timeout=60) as client:
            yield client


def _timed(browser: httpx2.Client, query: dict[str, object]) -> float:
    started = time.perf_counter()
    page = browser.get(f"/settings/activity?{urlencode(query)}")
    seconds = time.perf_counter() - started
    must_match = not {"outcome", "until", "person"} & query.keys()
    if page.status_code != 200 or (must_match and "Nothing matches" in page.text):
        raise RuntimeError(f"The page for {query} is wrong: {page.text[-500:]}")
    return seconds


async def _act(
    system: System, by: Connection, at: datetime, deals: list[str], chance: random.Random
) -> None:
    def plan(deal: str, records: Records) -> Plan:
        amount = f"{chance.randrange(100, 100_000)}.00 USD"
        return Plan([Edit(records.get(DEAL, deal), {"amount": amount})])

    def decide(transaction: Transaction) -> None:
        authority = Authority(transaction.view.access.workspaces()[0])
        lens = Lens(transaction.view, authority, system.engine.kinds)
        for deal in deals:
            apply_unpreviewed(transaction, lens, "update_deal", partial(plan, deal))

    engine, home = replace(system.engine, clock=lambda: at), by.workspace or ""
    await engine.transact(by.actor(home), decide, is_long=True)
    for deal in deals:
        call = ToolCall(at, by, "fetch", home, f'{{"id":"{deal}","url":""}}')
        refused = ToolCall(at, by, "search", home, code="invalid_input")
        system.store.calls.note(call if chance.randrange(ONE_IN) else refused)
    if system.store.calls.is_full:
        await system.store.calls.make_room()
