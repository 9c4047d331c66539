"""The records of a CRM."""

from countermand.domain.kit import (
    Amount,
    Day,
    Email,
    Identifier,
    Kind,
    LongText,
    Need,
    Owner,
    Reference,
    Text,
)
from countermand.domain.signal.stages import DEALS, StageField

AREAS = {
    "accounts": "Accounts",
    "contacts": "Contacts",
    "deals": "Deals and pipelines",
}

_ACCOUNT = Reference("account", "An account's name or id.", to="account")
_DESCRIPTION = LongText("description", concise=False)
_EXTERNAL_ID = Identifier("external_id", "Its id in the system it came from. Imports match on it.")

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
        _EXTERNAL_ID,
    ],
    plural="accounts",
    need=Need(area="accounts"),
    known_by=("name", "external_id"),
    told_apart_by=("website", "location", "industry", "owner"),
    has_custom_fields=True,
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
        _EXTERNAL_ID,
    ],
    plural="contacts",
    need=Need(area="contacts"),
    known_by=("name", "email", "external_id"),
    told_apart_by=("email", "account", "job_title"),
    has_custom_fields=True,
)

DEAL = Kind(
    "deal",
    [
        Text("name", required=True),
        Amount("amount"),
        StageField(),
        _ACCOUNT,
        Reference("contact", "A contact's name, email or id.", to="contact"),
        Owner(),
        Day("close_date", "When it closed, or is expected to."),
        _DESCRIPTION,
        _EXTERNAL_ID,
    ],
    plural="deals",
    need=DEALS,
    known_by=("name", "external_id"),
    told_apart_by=("account", "stage", "amount", "owner", "close_date"),
    has_custom_fields=True,
)
