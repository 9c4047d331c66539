"""Prospect Spark: finds companies that the workspace does not know yet.

It searches the imported directory and the connected list. The list is asked once, before the
preview, and its best finds are logged with the inputs, so the job asks nothing again.
"""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any

from msgspec.structs import replace
from pydantic import Field

from countermand.domain.kit import (
    Action,
    Companies,
    Condition,
    Create,
    Grouping,
    Inputs,
    Line,
    Nested,
    Plan,
    Records,
    Whole,
    combined,
    creating,
    invalid,
    match_key,
    new_record,
    refused,
    words,
)
from countermand.domain.signal.kinds import ACCOUNT, COMPANY, PROSPECT, PROSPECTS

SOURCE = "Prospect Spark"
MAX_RANKED = 20_000
Company = Mapping[str, str]
_Several = Nested[Annotated[list[Line], Field(max_length=20)]]
_Count = Annotated[Whole, Field(ge=0, le=10**9)]


class Spark(Inputs):
    industries: _Several | None = Field(
        None, description="Any of these, as the directory writes them."
    )
    located_in: Line | None = Field(None, description="Text that the location must contain.")
    min_employees: _Count | None = None
    max_employees: _Count | None = None
    keywords: Line | None = Field(None, description="A company needs one; more rank it higher.")
    limit: Whole = Field(25, ge=1, le=200)


class SparkAndFinds(Spark):
    finds: list[dict[str, str]] | None = None
    """None if no list is connected."""
    notes: list[str] = []


def search_terms(inputs: Spark) -> dict[str, str]:
    _check(inputs)
    given = inputs.model_dump(exclude={"limit"}, exclude_none=True)
    return {name: ",".join(v) if isinstance(v, list) else str(v) for name, v in given.items()}


def with_finds(inputs: Spark, listed: Companies | None, records: Records) -> SparkAndFinds:
    given = inputs.model_dump(exclude_unset=True)
    if listed is None:
        return SparkAndFinds.parse(given)
    ranked = _ranked(inputs, (c for c in listed.found if _passes(inputs, c)), records)
    new = _unknown(ranked, records)
    notes = [_counts("Companies of the connected list", ranked, new)]
    if not listed.is_complete:
        notes.append(f"Only the list's first {len(listed.found):,} companies were searched.")
    return SparkAndFinds.parse(given | {"finds": new[: inputs.limit], "notes": notes})


def prospect_spark(inputs: SparkAndFinds, records: Records) -> Plan:
    has_directory = bool(records.tally(COMPANY, []))
    if not has_directory and inputs.finds is None:
        raise refused(
            "Prospect Spark has no source to search in this workspace.",
            "An admin can import a directory of companies, as the kind `company`, or connect a"
            " list under Settings, Sources.",
        )
    ranked = _ranked(inputs, _in_directory(inputs, records), records)
    new = _unknown(ranked, records)
    notes = [_counts("Companies", ranked, new)] if has_directory else []
    if inputs.finds:
        new = _unknown(_ranked(inputs, [*new, *inputs.finds], records), records)
    steps = [_prospect(company, records) for company in new[: inputs.limit]]
    return Plan(steps, notes=[*notes, *inputs.notes])


def _check(inputs: Spark) -> None:
    if inputs.keywords and not words(inputs.keywords):
        raise invalid("keywords", "should hold a word")
    if inputs.max_employees is not None and (inputs.min_employees or 0) > inputs.max_employees:
        raise invalid("min_employees", "is past max_employees, so nothing could match")


def _counts(which: str, ranked: list[Company], new: list[Company]) -> str:
    return f"{which} that match: {len(ranked):,}. Known already: {len(ranked) - len(new):,}."


def _in_directory(inputs: Spark, records: Records) -> list[Company]:
    wanted = [
        Condition("industry", "any_of", inputs.industries or []),
        Condition("location", "contains", _given(inputs.located_in)),
        Condition("employees", "at_least", _given(inputs.min_employees)),
        Condition("employees", "at_most", _given(inputs.max_employees)),
    ]
    conditions = [condition for condition in wanted if condition.values]
    if (count := combined(records.tally(COMPANY, conditions).values()).count) > MAX_RANKED:
        raise refused(
            f"That leaves {count:,} companies, and one search can rank {MAX_RANKED:,}.",
            "Narrow it by industries, location or number of employees.",
        )
    return [company.values for company in records.matching(COMPANY, conditions)]


def _given(value: int | str | None) -> list[str]:
    return [] if value is None else [str(value)]


def _passes(inputs: Spark, company: Company) -> bool:
    """The directory's conditions, for a company that is in no table."""
    industries, size = set(map(match_key, inputs.industries or ())), company.get("employees")
    least, most = inputs.min_employees, inputs.max_employees
    return (
        (not industries or match_key(company.get("industry", "")) in industries)
        and match_key(inputs.located_in or "") in match_key(company.get("location", ""))
        and (least is None or (size is not None and int(size) >= least))
        and (most is None or (size is not None and int(size) <= most))
    )


def _ranked(inputs: Spark, companies: Iterable[Company], records: Records) -> list[Company]:
    keywords = words(inputs.keywords or "")
    found = [(len(keywords & _words_of(company)), company) for company in companies]
    found = [(hits, company) for hits, company in found if hits or not keywords]
    # After the keywords, what counts is being like the accounts there are, and then size.
    industries = records.tally(ACCOUNT, [], Grouping("industry"))

    def rank(hits: int, company: Company) -> tuple[int, int, Decimal]:
        alike = industries.get(match_key(company.get("industry", "")))
        return hits, alike.count if alike else 0, Decimal(company.get("employees", 0))

    return [company for _, company in sorted(found, key=lambda each: rank(*each), reverse=True)]


def _words_of(company: Company) -> set[str]:
    return words(" ".join(company.get(name, "") for name in ("name", "industry", "description")))


def _unknown(companies: list[Company], records: Records) -> list[Company]:
    """Without those that share a name or a website with each other, or with anyone's account or
    prospect.
    """
    known: set[str] = set()
    for kind in (ACCOUNT, PROSPECT) if companies else ():
        names, sites = (
            records.tally(kind, [], Grouping(field), archived=True, hidden=True)
            for field in ("name", "website")
        )
        known |= {f"name {name}" for name in names} | {_site(site) for site in sites if site}
    new = []
    for company in companies:
        website = company.get("website")
        marks = {f"name {match_key(company['name'])}", *([_site(website)] if website else [])}
        if known.isdisjoint(marks):
            new.append(company)
            known |= marks
    return new


def _site(website: str) -> str:
    return re.sub(r"^(https?://)?(www\.)?", "site ", match_key(website)).rstrip("/")


def _prospect(company: Company, records: Records) -> Create:
    copied = ("name", "website", "industry", "location", "description")
    given = {name: value for name in copied if (value := company.get(name))}
    return new_record(PROSPECT, given | {"source": SOURCE}, records)


PROSPECT_SPARK = Action[Any](
    "run_prospect_spark",
    "Search the workspace's company directory and connected list, and add the best new matches as"
    " prospects.",
    Spark,
    prospect_spark,
    need=replace(PROSPECTS, plan="drive"),
    also_reads=[ACCOUNT],
    background="always",
    looked_up=SparkAndFinds,
    touches=creating(PROSPECT),
)
