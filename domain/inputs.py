"""Validated input: the base of every tool's and action's fields, and the types they share."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Self, TypeVar, get_args

import msgspec
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from countermand.domain.decoding import MAX_DEPTH, decode, is_too_deep
from countermand.domain.refusals import Reason, Refusal

MAX_LINE_LENGTH = 200
MAX_TEXT_LENGTH = 10_000
MAX_PROBLEMS_NAMED = 10
DECIMAL_PLACES = 4
NUMBER_CEILING = Decimal(10**12)

_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_FIELD_NAME = re.compile(r"[A-Za-z0-9_]{1,40}")

T = TypeVar("T")


def without_blanks(given: Mapping[str, Any]) -> dict[str, Any]:
    """Clients send null or "" for an option they leave unset, so neither may erase a value."""
    return {name: value for name, value in given.items() if value is not None and value != ""}


class Inputs(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: object) -> object:
        return without_blanks(given) if isinstance(given, dict) else given

    @classmethod
    def parse(cls, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS_NAMED]
        declared = _declared_names(cls)
        problems = {_path(detail, declared): _problem(detail) for detail in details}
        raise Refusal(
            Reason.INVALID_INPUT,
            "; ".join(f"{path}: {problem}" for path, problem in problems.items())
            + f". It takes: {', '.join(cls.model_fields) or 'nothing'}.",
            "Correct the input and try again.",
            fields=problems,
        )


def printable_name(name: object) -> str:
    """A caller's field name, if it is plain enough to repeat outside a fence."""
    return str(name) if _FIELD_NAME.fullmatch(str(name)) else "(a field)"


def _declared_names(annotation: object) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_declared_names(field.annotation) for field in fields.values()))
    return set().union(*map(_declared_names, get_args(annotation)))


def _path(detail: ErrorDetails, declared: set[str]) -> str:
    """Where the problem is. A mapping's key, such as a custom field's name, is people's text."""
    parts = [
        str(part) if isinstance(part, int) or part in declared else "(a field)"
        for part in detail["loc"]
        if part != "[key]"
    ]
    if detail["type"] == "extra_forbidden":
        parts[-1] = printable_name(detail["loc"][-1])
    return ".".join(parts) or "input"


def _problem(detail: ErrorDetails) -> str:
    match detail["type"]:
        case "extra_forbidden":
            return "not a field that this takes"
        case "missing":
            return "required"
        case "model_type" | "dict_type":
            return "should be an object"
        case "list_type":
            return "should be an array"
        case "decimal_type" | "decimal_parsing":
            return "should be a number, with no separators or currency sign"
        case "string_too_short":
            return "should not be blank"
        case "date_from_datetime_parsing":
            return "should be a day that the calendar has"
    return re.sub(
        "^(Value error,|Input|String|List|Dictionary) | after validation", "", detail["msg"]
    )


def printable(text: str) -> str:
    if found := _CONTROL_CHARACTER.search(text):
        raise ValueError(f"holds the control character U+{ord(found[0]):04X}")
    return text


def _single_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ValueError("should be a single line")
    return printable(text)


def _decoded(given: object) -> object:
    """Some clients send an object or an array as a string of JSON."""
    if not isinstance(given, str):
        return given
    try:
        decoded = decode(given)
    except (msgspec.MsgspecError, ValueError, ArithmeticError, RecursionError):
        raise ValueError("is a string that does not hold a JSON object or array") from None
    if is_too_deep(decoded):
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")
    return decoded


def _whole(given: object) -> object:
    if isinstance(given, bool) or (isinstance(given, Decimal) and abs(given.adjusted()) > 18):
        raise ValueError("should be a whole number in range")
    return given


def _bounded(number: Decimal) -> Decimal:
    if number.copy_abs() >= NUMBER_CEILING:
        raise ValueError(f"should be less than {NUMBER_CEILING:,}")
    rounded = round(number, DECIMAL_PLACES)
    if rounded != number:
        raise ValueError(f"should have at most {DECIMAL_PLACES} decimal places")
    return Decimal(f"{rounded.normalize() + 0:f}")


def _iso_day(given: object) -> object:
    # Left to itself, pydantic reads a number as a timestamp.
    if isinstance(given, date) or re.fullmatch(r"\d{4}-\d\d-\d\d", str(given)):
        return given
    raise ValueError("should be a date written YYYY-MM-DD")


def _iso_instant(given: object) -> object:
    if isinstance(given, datetime) or re.match(r"\d{4}-\d\d-\d\d[T ]", str(given)):
        return given
    raise ValueError("should be a time with its offset, such as 2027-01-31T14:00:00Z")


def is_email(text: str) -> bool:
    return re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", text) is not None


def _email(text: str) -> str:
    if not is_email(text):
        raise ValueError("should be an email address")
    return text


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise ValueError("should be a currency's three-letter code, such as USD")
    return text.upper()


def _trimmed(max_length: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=max_length)


Line = Annotated[str, _trimmed(MAX_LINE_LENGTH), AfterValidator(_single_line)]
Prose = Annotated[str, _trimmed(MAX_TEXT_LENGTH), AfterValidator(printable)]
EmailAddress = Annotated[Line, AfterValidator(_email)]
Currency = Annotated[str, AfterValidator(_currency)]
IsoDay = Annotated[date, BeforeValidator(_iso_day)]
Instant = Annotated[AwareDatetime, BeforeValidator(_iso_instant)]
Whole = Annotated[int, BeforeValidator(_whole)]
Figure = Annotated[
    Decimal,
    Field(allow_inf_nan=False),
    AfterValidator(_bounded),
    WithJsonSchema({"type": "number"}),
]
Nested = Annotated[T, BeforeValidator(_decoded)]
