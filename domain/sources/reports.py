"""What is asked of Google Analytics and of a list of companies, and what comes back."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated

from msgspec import Struct
from pydantic import AfterValidator


def _api_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_:]{0,99}", name):
        raise ValueError("should be a GA4 API name, such as sessions or pagePath")
    return name


Ga4Name = Annotated[str, AfterValidator(_api_name)]


class ReportRequest(Struct, frozen=True):
    first_day: date
    last_day: date
    """At most the property's today: Google refuses to convert an amount on a day still to come."""
    metrics: Sequence[str]
    dimensions: Sequence[str] = ()
    where: Mapping[str, str] = {}
    """The value that each of these dimensions must have."""
    currency: str | None = None
    offset: int = 0
    limit: int = 1


class ReportRow(Struct, frozen=True):
    dimensions: Mapping[str, str]
    metrics: Mapping[str, Decimal]


class Report(Struct, frozen=True):
    rows: Sequence[ReportRow]
    row_count: int
    totals: Mapping[str, Decimal]
    money: Collection[str]
    """The metrics that are amounts."""
    caveats: Sequence[str]


class Companies(Struct, frozen=True):
    found: Sequence[Mapping[str, str]]
    """Each has a name, and values that a record would accept."""
    is_complete: bool
