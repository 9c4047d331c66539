"""The trail's index against a plain list, and what its queries cost as it grows."""

import random
from collections import Counter
from contextlib import closing

import pytest
from msgspec.structs import replace

from countermand.adapters.bootstrap import backend_of
from countermand.adapters.settings import Settings
from countermand.adapters.store.calls import CallTables
from countermand.application.changes.activity.calls import KeptCall
from countermand.application.changes.activity.queries import DAY, HOUR, ActivityFilter, moment
from countermand.domain.changes.activity import Facet

CHOICES = {
    "workspace": ["w1", "w2"],
    "user": ["u1", "u2", "u3"],
    "connection": ["c1", "c2"],
    "action": ["fetch", "search"],
    "outcome": ["read", "refused"],
}
RECORDS = ["r1", "r2", "r3"]


@pytest.fixture
def database(tmp_path, database_url):
    with closing(backend_of(Settings(data=tmp_path, database_url=database_url)).open_calls()) as it:
        CallTables(it).create()
        yield it


def some_calls(chance, count, first=1):
    """Their times are out of order and often the same, as across nodes."""
    for position in range(first, first + count):
        chosen = {name: chance.choice(values) for name, values in CHOICES.items()}
        facet = Facet(connector="", app="", type="", **chosen)
        at = chance.randrange(200) * HOUR // 2
        yield KeptCall(position, at, facet, chance.sample(RECORDS, chance.randrange(3)), "")


def test_any_mix_of_filters_finds_what_a_scan_finds(database):
    chance, tables = random.Random(1), CallTables(database)
    calls = list(some_calls(chance, 400))
    tables.add(calls[:150])
    tables.add(calls[150:])

    for _ in range(30):
        exact = {name: chance.choice(v) for name, v in CHOICES.items() if chance.random() < 0.3}
        record, since, until = chance.choice([None, "r1"]), chance.randrange(2) * DAY, 3 * DAY
        wanted = ActivityFilter(record=record, since=moment(since), until=moment(until), **exact)
        at_any_time = [
            call
            for call in calls
            if all(getattr(call.facet, name) == value for name, value in exact.items())
            and record in (None, *call.records)
        ]
        matching = [call for call in at_any_time if since <= call.at < until]
        spots, paged = [(call.at, call.position) for call in matching], []
        while page := tables.newest(wanted, paged[-1] if paged else None, 17):
            paged += page

        assert paged == sorted(spots, reverse=True)
        assert tables.between(wanted, 0, 400, 9, backwards=False) == spots[:9]
        assert tables.between(wanted, 0, 400, 9, backwards=True) == spots[::-1][:9]
        start, end = sorted(chance.randrange(200) * HOUR // 2 for _ in range(2))
        total = tables.count(replace(wanted, since=moment(start), until=moment(end)))
        assert total == sum(start <= call.at < end for call in at_any_time)
        for span in (HOUR, DAY):
            tallies = tables.tallies(wanted, span, since, until)
            assert {(start, outcome): count for start, outcome, count in tallies} == Counter(
                (call.at // span * span, call.facet.outcome) for call in matching
            )


def work_of(database, database_url, query):
    """SQLite's steps, or the rows that PostgreSQL took from its tables and indexes."""
    if database_url:
        touched = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE oid>16383"
        with database.rehearsal():
            ((before,),) = database.rows(touched)
            query()
            return database.rows(touched)[0][0] - before
    steps = []
    database._connection.set_progress_handler(lambda: steps.append(1), 1)
    query()
    database._connection.set_progress_handler(None, 1)
    return len(steps)


def test_a_page_a_chart_and_a_total_cost_no_more_with_ten_times_the_entries(database, database_url):
    chance, tables = random.Random(2), CallTables(database)
    rare = Facet("w1", "u1", "", "", "c9", "", "fetch", "refused")
    tables.add([KeptCall(1, 0, rare, ["r9"], "")])
    filters = [
        ActivityFilter("w1"),
        ActivityFilter("w1", user="u1", action="fetch", outcome="refused"),
        ActivityFilter("w1", connection="c9"),
        ActivityFilter("w1", connection="c9", outcome="read"),
        ActivityFilter("w1", record="r1", user="u2"),
        ActivityFilter("w1", record="r9"),
        ActivityFilter("w1", until=moment(2 * DAY)),
    ]
    queries = [lambda wanted=wanted: tables.newest(wanted, None, 5) for wanted in filters]
    queries.append(lambda: tables.tallies(filters[0], DAY, 0, 30 * DAY))
    queries.append(lambda: tables.count(filters[0]))
    costs = []
    for count in (1_000, 9_000):
        tables.add(some_calls(chance, count))
        costs.append([work_of(database, database_url, query) for query in queries])

    for small, large in zip(*costs, strict=True):
        assert 0 < large <= 2 * small, costs
