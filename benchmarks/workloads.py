"""What is timed. To add a workload, write a function that gives calls and list it at the end."""

import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from typing import Any

from benchmarks.book import Book
from benchmarks.load import Call, Check, drive, tool_call
from benchmarks.servers import Server

SET_UP_CONNECTIONS = 32
SET_UP_SECONDS = 120
PAGE = 25
# Above any amount in the book, and never the same twice, so that every edit changes something.
amounts = count(1_000_000)


@dataclass(frozen=True)
class Subject:
    """A running server, and what it holds."""

    server: Server
    book: Book
    chance: random.Random

    def calls(self, tool: str, cases: Sequence[tuple[dict[str, Any], Check]]) -> list[Call]:
        """The nth call always has the same person's token, so a step can follow another."""
        tokens = cycle(self.book.tokens)
        return [tool_call(tool, arguments, check, next(tokens)) for arguments, check in cases]

    async def set_up(self, calls: Sequence[Call]) -> list[Any]:
        return (await drive(self.server.port, calls, SET_UP_CONNECTIONS, SET_UP_SECONDS)).answers


Workload = Callable[[Subject, int], Awaitable[list[Call]]]
"""Gives up to that many calls. Whatever it does to prepare them is not timed."""


def has(**expected: object) -> Check:
    return lambda answer: all(answer[name] == value for name, value in expected.items())


def amount_edit(deal: str, amount: int) -> tuple[dict[str, Any], Check]:
    def check(answer: Any) -> bool:
        (change,) = answer["card"]["changes"]
        return bool(change["id"] == deal and change["fields"][0]["to"] == f"{amount}.00 USD")

    return {"action": "update_deal", "fields": {"deal": deal, "amount": amount}}, check


def _lists(key: str, total: int) -> Check:
    return lambda answer: (answer["total_matching"], len(answer[key])) == (total, min(total, PAGE))


async def fetch(subject: Subject, wanted: int) -> list[Call]:
    picked = subject.chance.choices(list(subject.book.records.items()), k=wanted)
    return subject.calls(
        "fetch",
        [({"id": id_}, has(id=id_, name={"untrusted": values["name"]})) for id_, values in picked],
    )


async def preview_change(subject: Subject, wanted: int) -> list[Call]:
    # No deal twice: its second preview would be stale by the time it was applied.
    deals = subject.chance.sample(list(subject.book.deals), min(wanted, len(subject.book.deals)))
    return subject.calls(
        "preview_change",
        [amount_edit(deal, amount) for deal, amount in zip(deals, amounts, strict=False)],
    )


async def apply_change(subject: Subject, wanted: int) -> list[Call]:
    previews = await subject.set_up(await preview_change(subject, wanted))
    return subject.calls(
        "apply_change",
        [({"token": p["token"]}, has(status="applied", card=p["card"])) for p in previews],
    )


async def undo_change(subject: Subject, wanted: int) -> list[Call]:
    receipts = await subject.set_up(await apply_change(subject, wanted))
    return subject.calls(
        "undo_change",
        [
            ({"change_id": r["change_id"]}, has(status="undone", records=r["records"]))
            for r in receipts
        ],
    )


async def search_rare(subject: Subject, wanted: int) -> list[Call]:
    def finds(record: str) -> Check:
        return lambda answer: record in [found["id"] for found in answer["results"]]

    picked = subject.chance.choices(list(subject.book.records.items()), k=wanted)
    return subject.calls("search", [({"query": v["name"]}, finds(id_)) for id_, v in picked])


async def search_common(subject: Subject, wanted: int) -> list[Call]:
    matching = sum("renewal" in deal["name"] for deal in subject.book.deals.values())
    case = {"query": "renewal"}, lambda answer: len(answer["results"]) == min(matching, PAGE)
    return subject.calls("search", [case] * wanted)


def list_deals(**arguments: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Call]:
        book, status = subject.book, arguments.get("status")
        total = sum(status in (None, book.statuses[deal["stage"]]) for deal in book.deals.values())
        return subject.calls("list_deals", [(arguments, _lists("deals", total))] * wanted)

    return workload


async def list_deals_of_account(subject: Subject, wanted: int) -> list[Call]:
    totals = Counter(deal["account"] for deal in subject.book.deals.values())
    accounts = subject.chance.choices(list(subject.book.accounts), k=wanted)
    return subject.calls(
        "list_deals", [({"account": id_}, _lists("deals", totals[id_])) for id_ in accounts]
    )


def list_contacts(**arguments: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Call]:
        case = {"kind": "contact", **arguments}, _lists("records", len(subject.book.contacts))
        return subject.calls("list_records", [case] * wanted)

    return workload


async def list_changes(subject: Subject, wanted: int) -> list[Call]:
    """A full page of one person's changes, each of which can be undone."""
    token = subject.book.tokens[0]
    alone = Subject(subject.server, Book(subject.book.folder, [token]), subject.chance)
    alone.book.deals = subject.book.deals
    made = len(await subject.set_up(await apply_change(alone, PAGE)))

    def check(answer: Any) -> bool:
        return [change["can_undo"] for change in islice(answer["changes"], made)] == [True] * made

    return alone.calls("list_changes", [({}, check)] * wanted)


async def list_tools(subject: Subject, wanted: int) -> list[Call]:
    def check(answer: Any) -> bool:
        return "apply_change" in [tool["name"] for tool in answer["tools"]]

    return [Call("tools/list", {}, check, subject.book.tokens[0])] * wanted


async def empty_tool(subject: Subject, wanted: int) -> list[Call]:
    return [tool_call("nothing", {}, has(content=[]))] * wanted


async def load_and_save(subject: Subject, wanted: int) -> list[Call]:
    size = len(subject.book.records)
    numbers = subject.chance.sample(range(size), min(wanted, size))
    return [
        tool_call("set_amount", {"number": number, "amount": amount}, has(result=amount))
        for number, amount in zip(numbers, amounts, strict=False)
    ]


@dataclass(frozen=True)
class Contest:
    ours: Workload
    baseline: Workload
    target: int
    """How many times the baseline's rate ours should be."""
    calls_a_second: int
    """How many calls to prepare. A server that is faster than this ends its round early."""


CONTESTS = {
    "fetch": Contest(fetch, empty_tool, target=3, calls_a_second=8_000),
    "apply_change": Contest(apply_change, load_and_save, target=5, calls_a_second=2_500),
}
SINGLY: dict[str, Workload] = {
    "fetch": fetch,
    "preview_change": preview_change,
    "apply_change": apply_change,
    "undo_change": undo_change,
    "search, a name": search_rare,
    "search, a fifth of all": search_common,
    "list_deals": list_deals(),
    "list_deals, won": list_deals(status="won"),
    "list_deals, open by amount": list_deals(status="open", sort_by="amount"),
    "list_deals, one account": list_deals_of_account,
    "list_records": list_contacts(),
    "list_records, by name": list_contacts(sort_by="name"),
    "list_changes": list_changes,
    "tools/list": list_tools,
}
