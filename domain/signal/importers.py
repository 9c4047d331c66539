"""What Signal imports, and what HubSpot, Salesforce and Pipedrive call the columns."""

from countermand.domain.kit import (
    MAX_LINE_LENGTH,
    Headings,
    ImportDraft,
    Importer,
    Vocabulary,
    shorten,
)
from countermand.domain.signal.imported_stages import resolve_stages
from countermand.domain.signal.kinds import ACCOUNT, CONTACT, DEAL

_COMPANY = "account, account name, company, company name, organization, organization name"
_COMPANY += ", organisation, organisation name"
_ACCOUNT = Headings(
    _COMPANY,
    "associated company, associated company (primary), primary company, customer, client"
    ", account id, company id, organization id",
)
_PHONE = Headings(
    "phone number, telephone, business phone, work phone, phone - work",
    "mobile, mobile phone, mobile phone number, phone - mobile",
)
_COMMON = {
    "external_id": Headings("id, record id"),
    "owner": Headings(
        "owner name, owner full name, assigned to, sales agent, sales rep, salesperson",
        "owner email",
    ),
    "description": Headings(possible="notes, note, comments"),
}

_ACCOUNT_COLUMNS = {
    "name": Headings(_COMPANY, "customer, customer name, client"),
    "website": Headings("website url, web site, url", "domain, domain name"),
    "industry": Headings("sector"),
    "location": Headings("office location", "address"),
    "phone": _PHONE,
}
_CONTACT_COLUMNS = {
    "name": Headings("full name", "contact, person"),
    "first_name": Headings("given name, forename"),
    "last_name": Headings("surname, family name"),
    "email": Headings("email address, work email, email - work", "email - home, email - other"),
    "phone": _PHONE,
    "job_title": Headings("position", "title, role"),
    "account": _ACCOUNT,
}
_DEAL_COLUMNS = {
    "name": Headings("title", "deal, opportunity"),
    "amount": Headings("value", "close value, deal size"),
    "currency": Headings(
        "currency code, currency iso code, currency of value, amount currency, value currency"
    ),
    "stage": Headings("stage name, sales stage, pipeline stage"),
    "pipeline": Headings("pipeline name"),
    "status": Headings(),
    "account": _ACCOUNT,
    "contact": Headings(
        "contact name, contact person, primary contact", "associated contact, contact email"
    ),
    "close_date": Headings(
        "closing date, closed date, date closed", "expected close date, expected close"
    ),
}


def _contact_name(draft: ImportDraft, row: int) -> str | None:
    return draft.cell(row, "email")


def _deal_name(draft: ImportDraft, row: int) -> str:
    """Its account and its id. With no id, the time of the import and its line tell it apart."""
    mark = draft.cell(row, "external_id")
    mark = mark or f"{draft.records.now:%Y-%m-%d %H:%M:%S} line {draft.lines[row]}"
    room = max(MAX_LINE_LENGTH - len(mark) - 1, 1)
    return f"{shorten(draft.cell(row, 'account') or 'Deal', room)} {mark}"


IMPORTERS = [
    Importer(
        DEAL,
        Vocabulary(_DEAL_COLUMNS | _COMMON, ("deal", "opportunity")),
        stand_in_name=_deal_name,
        resolvers={"stage": resolve_stages},
    ),
    Importer(
        ACCOUNT,
        Vocabulary(
            _ACCOUNT_COLUMNS | _COMMON, ("account", "company", "organization", "organisation")
        ),
        natural_key="name",
    ),
    Importer(
        CONTACT,
        Vocabulary(_CONTACT_COLUMNS | _COMMON, ("contact", "person")),
        natural_key="email",
        stand_in_name=_contact_name,
    ),
]
