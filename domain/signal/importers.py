"""What Signal imports, and what HubSpot, Salesforce and Pipedrive call the columns."""

from collections.abc import Mapping

from countermand.domain.kit import (
    CUSTOM_FIELD,
    MAX_LINE_LENGTH,
    PERSON,
    Headings,
    ImportDraft,
    Importer,
    Kind,
    Vocabulary,
    shorten,
)
from countermand.domain.signal.call_offs import CALL_OFF
from countermand.domain.signal.imported_settings import check_definitions, check_stages
from countermand.domain.signal.imported_stages import resolve_stages
from countermand.domain.signal.kinds import (
    ACCOUNT,
    ACTIVITY,
    COMPANY,
    CONTACT,
    DEAL,
    NOTE,
    PROSPECT,
    TASK,
)
from countermand.domain.signal.stages import STAGE

_FIRM = ("account", "company", "organization", "organisation")
_COMPANY = ", ".join(f"{word}, {word} name" for word in _FIRM)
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
        "owner name, owner full name, assigned to, sales agent, sales rep, salesperson"
        ", assigned to user, assigned",
        "owner email",
    ),
    "description": Headings(possible="notes, note, comments"),
    "tags": Headings("tag", "label, labels"),
    "archived": Headings("is archived"),
}
_CONTACT = Headings(
    "contact name, contact person, primary contact", "associated contact, contact email, person"
)
_DEAL = Headings(
    "deal name, deal title, opportunity, opportunity name",
    "associated deal, deal id, opportunity id",
)
_ABOUT = {
    "account": _ACCOUNT,
    "contact": _CONTACT,
    "deal": _DEAL,
    "prospect": Headings("prospect name, lead, lead name", "lead id"),
}

_ACCOUNT_COLUMNS = {
    "name": Headings(_COMPANY, "customer, customer name, client"),
    "website": Headings("website url, web site, url", "domain, domain name, company domain name"),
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
    "contact": _CONTACT,
    "product": Headings("product name"),
    "close_date": Headings(
        "closing date, closed date, date closed", "expected close date, expected close"
    ),
}
_PROSPECT_COLUMNS = (_ACCOUNT_COLUMNS | _CONTACT_COLUMNS) | {
    "name": Headings(f"{_COMPANY}, company / account", "lead title"),
    "email": Headings("email address, person - email, person - email - work"),
    "phone": Headings(f"{_PHONE.usual}, person - phone, person - phone - work", _PHONE.possible),
    "contact_name": Headings("full name, contact person, person - name", "contact, person"),
    "source": Headings(possible="original source, original traffic source, source origin"),
    "status": Headings(
        options={
            "new": "open, open not contacted",
            "working": "working contacted, contacted, nurturing, in progress, connected"
            ", attempted to contact",
            "qualified": "closed converted, converted, open deal",
            "disqualified": "closed not converted, unqualified, bad timing",
        }
    ),
}
_COMPANY_COLUMNS = _ACCOUNT_COLUMNS | {
    "employees": Headings("number of employees, employee count, headcount")
}
_TASK_COLUMNS = {
    "name": Headings("title, subject", "task"),
    "due_date": Headings("due, activity date", "date"),
    "status": Headings(
        "done",
        "completed, is closed",
        options={
            "open": "not started, in progress, waiting, waiting on someone else, deferred, to do"
            ", undone, false, no, 0",
            "done": "completed, complete, closed, true, yes, 1",
        },
    ),
}
_WHEN = Headings("activity date", "due date, start date time, add time, create date, created date")
_NOTE_COLUMNS = {
    "name": Headings("title, subject"),
    "text": Headings("body, content", "note, notes, description, comments"),
    "date": _WHEN,
}
_ACTIVITY_COLUMNS = _NOTE_COLUMNS | {
    "type": Headings(
        possible="task subtype",
        options={"call": "phone call", "meeting": "lunch, event", "other": "task, deadline, to do"},
    ),
}
_CALL_OFF_COLUMNS = {
    "name": Headings("title", "plot, phase"),
    "deal": _DEAL,
    "amount": Headings("value"),
    "currency": _DEAL_COLUMNS["currency"],
    "invoice_number": Headings("invoice, invoice no"),
}
_NAMED_INTO_BEING = ("account", "contact", "person")


def _words(
    kind: Kind, columns: Mapping[str, Headings], *prefixes: str, whole_name: str = "name"
) -> Vocabulary:
    """Every field goes by its own name. Of the other headings, those that the kind has use for."""
    usable = {*kind.declared, "first_name", "last_name", "currency", "pipeline", "status"}
    usable |= {"tags"} if kind.has_tags else set()
    known = {name: each for name, each in {**columns, **_COMMON}.items() if name in usable}
    own = {name: Headings() for name in kind.declared if name not in known}
    return Vocabulary(known | own, prefixes, whole_name)


def _prospect_name(draft: ImportDraft, row: int) -> str | None:
    return draft.cell(row, "contact_name") or draft.cell(row, "email")


def _activity_name(draft: ImportDraft, row: int) -> str:
    return (draft.cell(row, "type") or "activity").capitalize()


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
        _words(DEAL, _DEAL_COLUMNS, "deal", "opportunity"),
        creates=_NAMED_INTO_BEING,
        parents={"stage": "pipeline"},
        stand_in_name=_deal_name,
        resolvers={"stage": resolve_stages},
    ),
    Importer(
        ACCOUNT,
        _words(ACCOUNT, _ACCOUNT_COLUMNS, *_FIRM),
        natural_key="name",
        creates=_NAMED_INTO_BEING,
    ),
    Importer(
        CONTACT,
        _words(CONTACT, _CONTACT_COLUMNS, "contact", "person"),
        natural_key="email",
        creates=_NAMED_INTO_BEING,
        stand_in_name=_contact_name,
    ),
    Importer(
        PROSPECT,
        _words(PROSPECT, _PROSPECT_COLUMNS, "prospect", "lead", whole_name="contact_name"),
        natural_key="email",
        creates=_NAMED_INTO_BEING,
        stand_in_name=_prospect_name,
    ),
    Importer(
        TASK, _words(TASK, _TASK_COLUMNS | _ABOUT, "task", "activity"), creates=_NAMED_INTO_BEING
    ),
    Importer(NOTE, _words(NOTE, _NOTE_COLUMNS | _ABOUT, "note"), creates=_NAMED_INTO_BEING),
    Importer(
        ACTIVITY,
        _words(ACTIVITY, _ACTIVITY_COLUMNS | _ABOUT, "activity", "call", "meeting"),
        creates=_NAMED_INTO_BEING,
        stand_in_name=_activity_name,
    ),
    Importer(CALL_OFF, _words(CALL_OFF, _CALL_OFF_COLUMNS, "call off"), creates=_NAMED_INTO_BEING),
    Importer(COMPANY, _words(COMPANY, _COMPANY_COLUMNS, *_FIRM), natural_key="name"),
    Importer(
        PERSON,
        _words(PERSON, _CONTACT_COLUMNS, "person", "user"),
        unique_by=[("email",), ("name",)],
        stand_in_name=_contact_name,
    ),
    Importer(
        STAGE,
        _words(STAGE, {"name": Headings("stage")}, "stage"),
        unique_by=[("pipeline", "name")],
        creates=("pipeline",),
        check=check_stages,
    ),
    Importer(
        CUSTOM_FIELD,
        _words(CUSTOM_FIELD, {}, "field"),
        unique_by=[("applies_to", "name")],
        check=check_definitions,
    ),
]
