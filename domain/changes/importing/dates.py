"""Dates as people write them. A time of day is dropped, and the day stays as written."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import get_args

from countermand.domain.changes.importing.table import DateOrder

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(r"(t|,? )\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?([a-z]{1,4})? ?([+-][\d:]+)?$")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_SEPARATOR = re.compile("[-/., 年月日]+")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_LONGEST = 60
# POSIX's rule for a year of two digits.
_FIRST_SHORT_YEAR = 1969


def date_readings(cell: str) -> dict[str, str]:
    """The ISO date that the cell means, in each order that fits it."""
    readings = {}
    parts = _parts(cell) if len(cell) <= _LONGEST else []
    for order in get_args(DateOrder):
        with suppress(ValueError, OverflowError):
            readings[order] = _date(parts, order).isoformat()
    if readings:
        return readings
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        raise ValueError("is a spreadsheet's day number; format the column as dates and save again")
    raise ValueError("is not a date, such as 2027-03-31, 31/03/2027 or 31 Mar 2027")


def _parts(cell: str) -> list[str]:
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    text = _ORDINAL.sub("", _TIME.sub("", _WEEKDAY.sub("", text)))
    if compact := _COMPACT.fullmatch(text):
        return list(compact.groups())
    return [part for part in _SEPARATOR.split(text) if part]


def _date(parts: list[str], order: DateOrder) -> date:
    first, second, _ = parts
    if first.isdigit() and len(first) == 4:
        year, month, day = parts
    elif first in _MONTHS or (order == "month-first" and second not in _MONTHS):
        month, day, year = parts
    else:
        day, month, year = parts
    return date(_year(year), _MONTHS.get(month) or int(month), int(day))


def _year(digits: str) -> int:
    if len(digits) == 2:
        return _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)
