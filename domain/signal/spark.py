"""Prospect Spark: finds companies in the workspace's directory that it does not know yet."""

import re
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from countermand.domain.kit import (
    Action,
    Condition,
    Create,
    Grouping,
    Inputs,
    Line,
    Nested,
    Plan,
    Record,
    Records,
    Whole,
    combined,
    invalid,
    match_key,
    new_record,
    refused,
    words,
)
from countermand.domain.signal.kinds import ACCOUNT, COMPANY, PROSPECT, PROSPECTS

SOURCE = "Prospect Spark"
MAX_RANKED = 20_000
_Several = Nested[Annotated[list[Line], Field(max_length=20)]]
_Count = Annotated[Whole, Field(ge=0, le=10**9)]


class Spark(Inputs):
    industries: _Several | None = Field(
        None, description="Any of these, as the directory writes them."
    )
    # Named like a field of a prospect, it could be edited at apply, and find other companies.
    located_in: Line | None = Field(None, description="Text that the location must contain.")
    min_employees: _Count | None = None
    max_employees: _Count | None = None
    keywords: Line | None = Field(None, description="A company needs one; more rank it higher.")
    limit: Whole = Field(25, ge=1, le=200)


def prospect_spark(inputs: Spark, records: Records) -> Plan:
    if not records.tally(COMPANY, []):
        raise refused(
            "Prospect Spark has no source to search in this workspace.",
            "An admin can import a directory of companies, as the kind `company`.",
        )
    keywords = words(inputs.keywords or "")
    if inputs.keywords and not keywords:
        raise invalid("keywords", "should hold a word")
    found = [(len(keywords & _words_of(c)), c) for c in _candidates(inputs, records)]
    found = [(hits, company) for hits, company in found if hits or not keywords]
    # After the keywords, what counts is being like the accounts there are, and then size.
    industries = records.tally(ACCOUNT, [], Grouping("industry"))

    def rank(hits: int, company: Record) -> tuple[int, int, float]:
        alike = industries.get(match_key(company.get("industry") or ""))
        return hits, alike.count if alike else 0, float(company.get("employees") or 0)

    ranked = [company for _, company in sorted(found, key=lambda each: rank(*each), reverse=True)]
    new = _unknown(ranked, records)
    note = f"Companies that match: {len(ranked):,}. Known already: {len(ranked) - len(new):,}."
    return Plan([_prospect(company, records) for company in new[: inputs.limit]], notes=[note])


def _candidates(inputs: Spark, records: Records) -> list[Record]:
    conditions = _conditions(inputs)
    if (count := combined(records.tally(COMPANY, conditions).values()).count) > MAX_RANKED:
        raise refused(
            f"That leaves {count:,} companies, and one search can rank {MAX_RANKED:,}.",
            "Narrow it by industries, location or number of employees.",
        )
    return records.matching(COMPANY, conditions)


def _conditions(inputs: Spark) -> list[Condition]:
    if inputs.max_employees is not None and (inputs.min_employees or 0) > inputs.max_employees:
        raise invalid("min_employees", "is past max_employees, so nothing could match")
    conditions = [
        Condition("industry", "any_of", inputs.industries or []),
        Condition("location", "contains", [inputs.located_in] if inputs.located_in else []),
        Condition("employees", "at_least", _given(inputs.min_employees)),
        Condition("employees", "at_most", _given(inputs.max_employees)),
    ]
    return [condition for condition in conditions if condition.values]


def _given(number: int | None) -> list[str]:
    return [] if number is None else [str(number)]


def _words_of(company: Record) -> set[str]:
    return words(" ".join(company.get(name) or "" for name in ("name", "industry", "description")))


def _unknown(companies: list[Record], records: Records) -> list[Record]:
    """Without those that share a name or a website with an account, a prospect or each other."""
    known: set[str] = set()
    for kind in (ACCOUNT, PROSPECT):
        known |= {
            f"name {name}" for name in records.tally(kind, [], Grouping("name"), archived=True)
        }
        sites = records.tally(kind, [], Grouping("website"), archived=True)
        known |= {_site(website) for website in sites if website}
    new = []
    for company in companies:
        website = company.get("website")
        marks = {f"name {match_key(company.name)}", *([_site(website)] if website else [])}
        if known.isdisjoint(marks):
            new.append(company)
            known |= marks
    return new


def _site(website: str) -> str:
    return re.sub(r"^(https?://)?(www\.)?", "site ", match_key(website)).rstrip("/")


def _prospect(company: Record, records: Records) -> Create:
    copied = ("name", "website", "industry", "location", "description")
    given = {name: value for name in copied if (value := company.get(name))}
    return new_record(PROSPECT, given | {"source": SOURCE}, records)


PROSPECT_SPARK = Action(
    "run_prospect_spark",
    "Search the workspace's company directory, and add the best new matches as prospects.",
    Spark,
    prospect_spark,
    need=replace(PROSPECTS, plan="drive"),
    also_reads=[ACCOUNT],
    background="always",
)
