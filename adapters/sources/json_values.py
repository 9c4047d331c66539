"""A figure, or a list of companies, out of a JSON source's pages."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from countermand.adapters.sources.json_pages import Page, at, unfit
from countermand.domain.inputs import DECIMAL_PLACES, MAX_LINE_LENGTH, NUMBER_CEILING
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Companies
from countermand.domain.sources.setups import CompaniesSetup, FiguresSetup, JsonSetup
from countermand.domain.text import counted, shorten

MAX_COMPANIES = 2_000
MAX_DESCRIPTION_LENGTH = 1_000
_UNREADABLE = "with no value, date, id or currency that could be read"
_FOREIGN = "in another currency, which is not converted"


class OtherCurrency(Refusal):
    def __init__(self, wanted: str) -> None:
        message = f"The source's figure is not in {wanted}, and is not converted."
        super().__init__(Reason.CHANGE_REFUSED, message, "Give the sync the source's currency.")


async def figure_in(pages: AsyncIterator[Page], setup: FiguresSetup, question: Question) -> Reading:
    """Refuses where the pages are cut short, since part of a total is a wrong one."""
    total = _Total(setup, question)
    async for page in pages:
        if not (setup.items or isinstance(page.document, list)):
            return _single(page.document, setup, question)
        await asyncio.to_thread(total.add, _items(page, setup))
        if page.is_last:
            return total.reading()
    raise unfit(setup, "it has too many pages; put {from} and {to} in its address to narrow it")


async def companies_in(pages: AsyncIterator[Page], setup: CompaniesSetup) -> Companies:
    found: list[dict[str, str]] = []
    is_complete = False
    async for page in pages:
        found += await asyncio.to_thread(_companies, page, setup)
        is_complete = page.is_last and len(found) <= MAX_COMPANIES
        if len(found) >= MAX_COMPANIES:
            break
    return Companies(found[:MAX_COMPANIES], is_complete)


def _single(document: Any, setup: FiguresSetup, question: Question) -> Reading:
    if (value := _number(at(document, setup.value))) is None:
        raise unfit(setup, "its answer has no number where `value` points")
    if setup.currency and question.currency:
        if not isinstance(currency := at(document, setup.currency), str):
            raise unfit(setup, "its answer has no text where `currency` points")
        if currency.upper() != question.currency:
            raise OtherCurrency(question.currency)
    return Reading(round(value, DECIMAL_PLACES), None)


class _Total:
    def __init__(self, setup: FiguresSetup, question: Question) -> None:
        self._setup = setup
        self._question = question
        self._sums = bool(setup.value and question.currency)
        self._seen: set[str | int] = set()
        self._left_out: Counter[str] = Counter()
        self._value, self._counted, self._items = Decimal(0), 0, 0

    def add(self, items: list[Any]) -> None:
        self._items += len(items)
        for item in items:
            if why := self._take(item):
                self._left_out[why] += 1

    def reading(self) -> Reading:
        if self._left_out[_UNREADABLE] == self._items > 0:
            raise unfit(self._setup, f"it has only items {_UNREADABLE}")
        left_out = [f"{counted(count, 'item')} {why}." for why, count in self._left_out.items()]
        return Reading(round(self._value, DECIMAL_PLACES), self._counted, left_out)

    def _take(self, item: Any) -> str | None:
        """Returns why it is left out, if a person might expect it to count."""
        setup, question = self._setup, self._question
        day = _day(at(item, setup.date)) if setup.date else question.first_day
        if day and not question.first_day <= day <= question.last_day:
            return None
        value = _number(at(item, setup.value)) if self._sums else Decimal(1)
        key = at(item, setup.id) if setup.id else len(self._seen)
        currency = at(item, setup.currency) if self._sums and setup.currency else ""
        if (
            not day
            or value is None
            or not (isinstance(key, str | int) and isinstance(currency, str))
        ):
            return _UNREADABLE
        if key in self._seen:
            return None
        self._seen.add(key)
        if currency and currency.upper() != question.currency:
            return _FOREIGN
        self._value += value
        self._counted += 1
        return None


def _companies(page: Page, setup: CompaniesSetup) -> list[dict[str, str]]:
    items = _items(page, setup)[: MAX_COMPANIES + 1]
    found = [company for item in items if "name" in (company := _company(item, setup))]
    if items and not found:
        raise unfit(setup, "no item has text where `name` points")
    return found


def _company(item: Any, setup: CompaniesSetup) -> dict[str, str]:
    values = {
        name: _text(at(item, getattr(setup, name)), MAX_LINE_LENGTH)
        for name in ("name", "website", "industry", "location")
    }
    values["description"] = _text(at(item, setup.description), MAX_DESCRIPTION_LENGTH)
    if (employees := _number(at(item, setup.employees))) is not None:
        values["employees"] = str(int(employees))
    return {name: value for name, value in values.items() if value}


def _items(page: Page, setup: JsonSetup) -> list[Any]:
    items = at(page.document, setup.items)
    if not isinstance(items, list):
        raise unfit(setup, "its answer has no list where `items` points")
    return items


def _text(given: object, length: int) -> str:
    if not isinstance(given, str):
        return ""
    return shorten(re.sub(r"[\s\x00-\x1f\x7f]+", " ", given).strip(), length)


def _number(given: object) -> Decimal | None:
    """Many services send money as a string, to keep it out of floats."""
    if isinstance(given, str | int | Decimal) and not isinstance(given, bool):
        with suppress(ArithmeticError):
            if (number := Decimal(given)).copy_abs() < NUMBER_CEILING:
                return number
    return None


def _day(given: object) -> str | None:
    """Of an ISO 8601 date or time, as it is written, or of Unix seconds, in UTC."""
    with suppress(ValueError, OverflowError, OSError):
        # As text, seconds such as 1799010100 would pass for a day of the year 1799.
        if isinstance(given, str) and re.fullmatch("[0-9]{9,}", given):
            given = int(given)
        if isinstance(given, str):
            return date.fromisoformat(given[:10]).isoformat()
        if isinstance(given, int) and not isinstance(given, bool):
            return datetime.fromtimestamp(given, UTC).date().isoformat()
    return None
