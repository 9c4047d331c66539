"""The records of a CRM."""

from collections.abc import Mapping

from countermand.domain.kit import (
    ARCHIVED,
    Amount,
    Choice,
    Day,
    Email,
    Identifier,
    Kind,
    LongText,
    Need,
    Number,
    Owner,
    Record,
    Records,
    Reference,
    Text,
    Values,
    invalid,
    shorten,
    words,
)
from countermand.domain.signal.stages import DEALS, StageField

AREAS = {
    "accounts": "Accounts",
    "contacts": "Contacts",
    "deals": "Deals, pipelines and reports",
    "prospects": "Prospects",
    "activities": "Tasks, notes and activities",
    "property": "Property call-offs",
    "analytics": "Website analytics",
}

_ACCOUNT = Reference("account", "An account's name or id.", to="account")
_CONTACT = Reference("contact", "A contact's name, email or id.", to="contact")
DEAL_REFERENCE = Reference("deal", "A deal's name or id.", to="deal")
_DESCRIPTION = LongText("description", concise=False)
EXTERNAL_ID = Identifier("external_id", "Its id in the system it came from. Imports match on it.")

ACCOUNT = Kind(
    "account",
    [
        Text("name", required=True),
        Text("website"),
        Text("industry"),
        Text("location"),
        Text("phone"),
        Owner(),
        _DESCRIPTION,
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="accounts",
    need=Need(area="accounts"),
    known_by=("name", "external_id"),
    told_apart_by=("website", "location", "industry", "owner", "external_id"),
    has_custom_fields=True,
    has_tags=True,
)

CONTACT = Kind(
    "contact",
    [
        Text("name", required=True, personal=True),
        Email("email", personal=True),
        Text("phone", personal=True),
        Text("job_title", personal=True),
        _ACCOUNT,
        Owner(),
        LongText("description", concise=False, personal=True),
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="contacts",
    need=Need(area="contacts"),
    known_by=("name", "email", "external_id"),
    told_apart_by=("email", "account", "job_title", "external_id"),
    has_custom_fields=True,
    has_tags=True,
)

DEAL = Kind(
    "deal",
    [
        Text("name", required=True),
        Amount("amount"),
        StageField(),
        _ACCOUNT,
        _CONTACT,
        Owner(),
        Day("close_date", "When it closed, or is expected to."),
        Text("product"),
        _DESCRIPTION,
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="deals",
    need=DEALS,
    known_by=("name", "external_id"),
    told_apart_by=("account", "stage", "amount", "owner", "close_date", "external_id"),
    has_custom_fields=True,
    has_tags=True,
)

PROSPECTS = Need(area="prospects")


def _person_of_prospect(values: Mapping[str, str]) -> list[str]:
    """Its name is a person's unless something says that it is a company's."""
    mailbox, _, host = values.get("email", "").casefold().partition("@")
    named = [word for word in words(values.get("name", "")) if len(word) > 2]
    is_company = values.keys() & {"website", "industry"} or any(word in host for word in named)
    is_person = any(word in mailbox for word in named) or not is_company
    return ["name"] if is_person and "contact_name" not in values else ["contact_name"]


PROSPECT = Kind(
    "prospect",
    [
        Text(
            "name",
            "The company's, or the person's if there is no company.",
            required=True,
            personal=True,
        ),
        Choice("status", options=("new", "working", "qualified", "disqualified")),
        Text("contact_name", personal=True),
        Email("email", personal=True),
        Text("phone", personal=True),
        Text("website"),
        Text("industry"),
        Text("location"),
        Text("source", "Where it came from."),
        Owner(),
        Reference("converted_to", to="account", settable=False),
        LongText("description", concise=False, personal=True),
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="prospects",
    need=PROSPECTS,
    known_by=("name", "email", "external_id"),
    told_apart_by=("contact_name", "website", "location", "status", "owner"),
    person_named_in=_person_of_prospect,
    has_custom_fields=True,
    has_tags=True,
)

COMPANY = Kind(
    "company",
    [
        Text("name", required=True),
        Text("website"),
        Text("industry"),
        Text("location"),
        Number("employees"),
        _DESCRIPTION,
        EXTERNAL_ID,
    ],
    plural="directory companies",
    need=PROSPECTS,
    known_by=("name", "external_id"),
    told_apart_by=("website", "location"),
    has_custom_fields=True,
)
"""An entry of the imported directory that Prospect Spark searches."""

_ACTIVITIES = Need(area="activities")
_ABOUT = [
    _ACCOUNT,
    _CONTACT,
    DEAL_REFERENCE,
    Reference("prospect", "A prospect's name or id.", to="prospect"),
]


def today(values: Values, records: Records) -> str:
    return records.now.date().isoformat()


def _first_words(values: Values, records: Records) -> str:
    return shorten(" ".join((values.get("text") or "").split()), 60)


def _check_is_about_something(record: Record) -> None:
    if not any(record.get(field.name) for field in _ABOUT):
        raise invalid(
            "account", f"every {record.kind} needs an account, a contact, a deal or a prospect"
        )


TASK = Kind(
    "task",
    [
        Text("name", "What is to be done.", required=True),
        Choice("status", options=("open", "done")),
        Day("due_date"),
        Owner(),
        *_ABOUT,
        _DESCRIPTION,
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="tasks",
    need=_ACTIVITIES,
    known_by=("name", "external_id"),
    told_apart_by=("due_date", "status", "owner", "deal", "account", "contact"),
    has_custom_fields=True,
    has_tags=True,
)

NOTE = Kind(
    "note",
    [
        Text(
            "name",
            "A heading. Default: the first words.",
            required=True,
            initial=_first_words,
            personal=True,
        ),
        LongText("text", required=True, personal=True),
        Day("date", initial=today),
        Owner(description="Its author. Default: `me`."),
        *_ABOUT,
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="notes",
    need=_ACTIVITIES,
    known_by=("name", "external_id"),
    told_apart_by=("date", "owner", "deal", "account", "contact"),
    has_custom_fields=True,
    check=_check_is_about_something,
    person_named_in=lambda _: (),
)

ACTIVITY = Kind(
    "activity",
    [
        Text("name", "Its subject.", required=True, personal=True),
        Choice("type", options=("call", "email", "meeting", "other")),
        Day("date", "When it happened. Default: today.", initial=today),
        LongText("text", "What was said or agreed.", personal=True),
        Owner(description="Who did it. Default: `me`."),
        *_ABOUT,
        EXTERNAL_ID,
        ARCHIVED,
    ],
    plural="activities",
    need=_ACTIVITIES,
    known_by=("name", "external_id"),
    told_apart_by=("type", "date", "owner", "deal", "account", "contact"),
    has_custom_fields=True,
    check=_check_is_about_something,
    person_named_in=lambda _: (),
)

CUSTOMISABLE = [ACCOUNT, CONTACT, DEAL, PROSPECT]
WORKED_ON = [*CUSTOMISABLE, TASK]
ARCHIVABLE = [*WORKED_ON, NOTE, ACTIVITY]
