"""What is timed. To add a workload, write a function that gives calls and list it at the end."""

import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count, cycle, islice
from typing import Any, NamedTuple

from benchmarks.book import Book
from benchmarks.load import Call, Check, Page, Request, drive, tool_call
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

    def using(self, token: str) -> "Subject":
        return replace(self, book=replace(self.book, tokens=[token]))

    async def set_up(self, calls: Sequence[Request]) -> list[Any]:
        return (await drive(self.server.port, calls, SET_UP_CONNECTIONS, SET_UP_SECONDS)).answers


Workload = Callable[[Subject, int], Awaitable[Sequence[Request]]]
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


async def next_page_of_deals(subject: Subject, wanted: int) -> Sequence[Request]:
    """With no change since the first, whose totals it shares."""
    (first,) = await subject.set_up(await list_deals()(subject, 1))
    return await list_deals(cursor=first["next_cursor"])(subject, wanted)


def list_contacts(**arguments: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Call]:
        case = {"kind": "contact", **arguments}, _lists("records", len(subject.book.contacts))
        return subject.calls("list_records", [case] * wanted)

    return workload


async def list_changes(subject: Subject, wanted: int) -> list[Call]:
    """A full page of one person's changes, each of which can be undone."""
    alone = subject.using(subject.book.tokens[0])
    made = len(await subject.set_up(await apply_change(alone, PAGE)))

    def check(answer: Any) -> bool:
        return [change["can_undo"] for change in islice(answer["changes"], made)] == [True] * made

    return alone.calls("list_changes", [({}, check)] * wanted)


def list_tools(among_them: str) -> Workload:
    def check(answer: Any) -> bool:
        return among_them in [tool["name"] for tool in answer["tools"]]

    async def workload(subject: Subject, wanted: int) -> list[Call]:
        return [Call("tools/list", {}, check, subject.book.tokens[0])] * wanted

    return workload


def page(path: str, shows: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Page]:
        return [Page(path, subject.book.session, shows)] * wanted

    return workload


async def preview_rewind(subject: Subject, wanted: int) -> list[Call]:
    """Of a page of changes, by someone who has made no others since."""
    alone = subject.using(subject.book.tokens[1])
    since = datetime.now(UTC).isoformat()
    await subject.set_up(await apply_change(alone, PAGE))
    arguments = {"action": "rewind_changes", "fields": {"person": "me", "since": since}}
    return alone.calls("preview_change", [(arguments, lambda a: a["card"]["undoable"])] * wanted)


async def timeline(subject: Subject, wanted: int) -> list[Call]:
    deals = subject.chance.choices(list(subject.book.deals), k=wanted)
    return subject.calls(
        "get_timeline", [({"id": id_}, lambda answer: bool(answer["entries"])) for id_ in deals]
    )


async def totals(subject: Subject, wanted: int) -> list[Call]:
    case = {"group_by": "stage"}, has(total_matching=len(subject.book.deals))
    return subject.calls("get_pipeline_totals", [case] * wanted)


def lists(tool: str, key: str) -> Workload:
    async def workload(subject: Subject, wanted: int) -> list[Call]:
        return subject.calls(tool, [({}, lambda answer: bool(answer[key]))] * wanted)

    return workload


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
    target_on_postgres: int | None
    calls_a_second: int
    """How many calls to prepare. A server that is faster than this ends its round early."""


CONTESTS = {
    "fetch": Contest(fetch, empty_tool, 3, None, calls_a_second=10_000),
    "apply_change": Contest(apply_change, load_and_save, 5, 3, calls_a_second=5_000),
}


class Timed(NamedTuple):
    workload: Workload
    grows: bool = False
    """Whether what it counts or matches grows with the store.

    If so a record is changed between its calls, so that none is answered from remembered totals.
    """


SINGLY = {
    "fetch": Timed(fetch),
    "preview_change": Timed(preview_change),
    "apply_change": Timed(apply_change),
    "undo_change": Timed(undo_change),
    "get_timeline": Timed(timeline),
    "list_changes": Timed(list_changes),
    "preview of a rewind": Timed(preview_rewind),
    "get_activity": Timed(lists("get_activity", "entries")),
    "list_change_actions": Timed(lists("list_change_actions", "actions")),
    "list_workspaces": Timed(lists("list_workspaces", "workspaces")),
    "tools/list": Timed(list_tools("apply_change")),
    "list_deals, one account": Timed(list_deals_of_account),
    "list_deals, the next page": Timed(next_page_of_deals),
    "search, a name": Timed(search_rare),
    "search, a fifth of all": Timed(search_common, grows=True),
    "list_deals": Timed(list_deals(), grows=True),
    "list_deals, won": Timed(list_deals(status="won"), grows=True),
    "list_deals, open by amount": Timed(list_deals(status="open", sort_by="amount"), grows=True),
    "get_pipeline_totals": Timed(totals, grows=True),
    "get_pipeline_board": Timed(lists("get_pipeline_board", "stages"), grows=True),
    "list_records": Timed(list_contacts(), grows=True),
    "list_records, by name": Timed(list_contacts(sort_by="name"), grows=True),
}
