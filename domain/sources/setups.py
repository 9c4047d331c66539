"""What an admin gives to connect each service. All of it is stored encrypted, even the address."""

import re
from typing import Annotated, ClassVar, Self
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, field_validator

from countermand.domain.access.redirects import form_problem
from countermand.domain.inputs import Inputs, Line, is_email
from countermand.domain.sources.accounts import COMPANIES, GA4, Service

MAX_SECRET_LENGTH = 8_000
PLACEHOLDER = re.compile(r"\{(\w*)\}")
CONFIDENTIAL = frozenset({"key", "secret", "url"})
"""Never shown again, since some services take their key in the address."""
_OUR_HEADERS = re.compile("host|connection|accept-encoding|transfer-encoding|content-.*", re.I)


class ServiceAccountKey(Struct, frozen=True):
    """The file's addresses are not read, so it cannot have a signed request sent elsewhere."""

    client_email: str
    private_key: str
    private_key_id: str

    @classmethod
    def of(cls, text: str) -> Self:
        try:
            key = msgspec.json.decode(text, type=cls)
        except (msgspec.MsgspecError, RecursionError):
            key = None
        if not (key and key.client_email.isprintable() and is_email(key.client_email)):
            raise ValueError("should be the JSON key file of a Google service account")
        return key


def _key_file(text: str) -> str:
    ServiceAccountKey.of(text)
    return text


def _matching(pattern: str, otherwise: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(otherwise)
        return text

    return AfterValidator(check)


Pointer = Annotated[
    Line, _matching(r"(/([^~/]|~[01])*)+", "should be a JSON Pointer, such as /data/total")
]
_Long = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_SECRET_LENGTH)
]


class Setup(Inputs):
    model_config = ConfigDict(hide_input_in_errors=True)

    service: ClassVar[Service]
    title: ClassVar[str]

    @property
    def source(self) -> str:
        return self.service

    @property
    def place(self) -> str:
        """Where it leads, fit to be shown and logged."""
        raise NotImplementedError


class Ga4Setup(Setup):
    """For Signal's website reports, and for an objective's sync as the source ga4."""

    service = GA4
    title = "Google Analytics 4"

    property_id: Annotated[
        Line, _matching("[0-9]{1,20}", "should be all digits, and is not the G-… measurement id")
    ] = Field(title="Property ID", description="The number under Admin, Property details.")
    key: Annotated[_Long, AfterValidator(_key_file)] = Field(
        repr=False, description="A JSON key file's text, of a service account that is a Viewer."
    )

    @property
    def place(self) -> str:
        return f"property {self.property_id}, as {ServiceAccountKey.of(self.key).client_email}"


class JsonSetup(Setup):
    placeholders: ClassVar[tuple[str, ...]]

    url: _Long = Field(repr=False)
    header: Annotated[Line, _matching("[A-Za-z0-9_-]+", "should be a header's name")] = Field(
        "Authorization", description="The header that carries the secret."
    )
    secret: Annotated[_Long, _matching("[ -~]+", "should be one line of ASCII")] | None = Field(
        None, repr=False, description="That header's whole value, such as Bearer abc123."
    )
    items: Pointer | None = Field(None, description="Where the list is, if not at the top.")
    next: Pointer | None = Field(
        None, description="Where the next page's address is, if not in a Link header."
    )

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        # In the path, a member's search for ".." could aim the credential at another resource.
        address, _, query = url.partition("?")
        if "{" in address or not set(PLACEHOLDER.findall(query)) <= set(cls.placeholders):
            known = ", ".join(f"{{{name}}}" for name in cls.placeholders)
            raise ValueError(f"may hold only {known}, and only after the question mark")
        if not url.startswith("https://"):
            raise ValueError("should start with https://")
        if problem := form_problem(PLACEHOLDER.sub("x", url)):
            raise ValueError(f"is refused, since {problem}")
        return url

    @field_validator("header")
    @classmethod
    def _check_header(cls, header: str) -> str:
        if _OUR_HEADERS.fullmatch(header):
            raise ValueError("cannot carry a secret")
        return header

    @property
    def place(self) -> str:
        return urlsplit(self.url).netloc


class FiguresSetup(JsonSetup):
    """For an objective's sync: one number in an answer, or the total or count of a list."""

    service = "figures"
    title = "JSON figure"
    placeholders = ("from", "to")

    url: _Long = Field(repr=False, title="URL", description="Its query may hold {from} and {to}.")
    name: Annotated[
        Line, _matching("[a-z][a-z0-9_]{0,39}", "should be lower-case letters, digits and _")
    ] = Field(description="What a sync gives as its source, such as paid_invoices.")
    value: Pointer | None = Field(
        None,
        description="Where the number is, in the answer or each item. Else items are counted.",
    )
    date: Pointer | None = Field(None, description="An item counts if this is within the dates.")
    id: Pointer | None = Field(None, description="Items that share it count once.")
    currency: Pointer | None = Field(None, description="Items in another are left out of totals.")

    @property
    def source(self) -> str:
        return self.name


class CompaniesSetup(JsonSetup):
    """A list of companies that Prospect Spark searches, beside the imported directory."""

    service = COMPANIES
    title = "JSON companies"
    placeholders = ("keywords", "industries", "located_in", "min_employees", "max_employees")

    url: _Long = Field(
        repr=False,
        title="URL",
        description="Its query may hold {keywords}, {industries}, {located_in}, {min_employees}"
        " and {max_employees}.",
    )
    name: Pointer = Field("/name", description="Where a company's name is.")
    website: Pointer = "/website"
    industry: Pointer = "/industry"
    location: Pointer = "/location"
    employees: Pointer = "/employees"
    description: Pointer = "/description"


SETUPS: dict[str, type[Setup]] = {s.service: s for s in (Ga4Setup, FiguresSetup, CompaniesSetup)}
