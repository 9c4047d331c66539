"""The Google Analytics Data API (v1beta), read as a service account."""

import asyncio
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import msgspec
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from msgspec import Struct

from countermand.adapters.internet import Internet, NoAnswer, Reply
from countermand.application.ports import Clock
from countermand.domain.inputs import DECIMAL_PLACES
from countermand.domain.refusals import Reason, Refusal
from countermand.domain.sources.accounts import GA4, ServiceDown, reconnect_needed
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Report, ReportRequest, ReportRow
from countermand.domain.sources.setups import Ga4Setup, ServiceAccountKey
from countermand.domain.text import shorten

T = TypeVar("T")
TOKEN_URL = "https://oauth2.googleapis.com/token"
REPORT_URL = "https://analyticsdata.googleapis.com/v1beta/properties/{}:runReport"
SCOPE = "https://www.googleapis.com/auth/analytics.readonly"
TIMEOUT_SECONDS = 20
MAX_BYTES = 2 * 1024 * 1024
QUOTA_WAIT_SECONDS = 3_600
_ASSERTION_LIFETIME = timedelta(minutes=10)
_EXPIRY_MARGIN = timedelta(minutes=5)
_MAX_FIGURE = Decimal(10**20)
_TIME_DIMENSIONS = frozenset(
    {"date", "dateHour", "isoYearIsoWeek", "yearWeek", "yearMonth", "week", "month", "year"}
)


class _Granted(Struct):
    access_token: str
    expires_in: int


class _Token(NamedTuple):
    value: str
    good_until: datetime


# Protobuf's JSON leaves out whatever is empty or zero, so every field has a default.
class _Cell(Struct):
    value: str = ""


class _Row(Struct, rename="camel"):
    dimension_values: list[_Cell] = []
    metric_values: list[_Cell] = []


class _MetricHeader(Struct):
    name: str
    type: str = ""


class _Restrictions(Struct, rename="camel", frozen=True):
    active_metric_restrictions: list[object] = []


class _Metadata(Struct, rename="camel", frozen=True):
    time_zone: str = "UTC"
    data_loss_from_other_row: bool = False
    subject_to_thresholding: bool = False
    sampling_metadatas: list[object] = []
    schema_restriction_response: _Restrictions = _Restrictions()


class _Answer(Struct, rename="camel"):
    metric_headers: list[_MetricHeader]
    rows: list[_Row] = []
    totals: list[_Row] = []
    row_count: int = 0
    metadata: _Metadata = _Metadata()


class _Status(Struct):
    message: str = ""


class _Failure(Struct):
    error: _Status | str
    """A google.rpc.Status from the Data API, and an OAuth error code from the token endpoint."""
    error_description: str = ""


class Analytics:
    def __init__(self, internet: Internet, clock: Clock) -> None:
        self._internet = internet
        self._clock = clock
        self._tokens: dict[str, _Token] = {}
        self._zones: dict[str, ZoneInfo] = {}
        """Each property's time zone, as its latest answer gave it."""

    async def today(self, account: str, setup: Ga4Setup) -> date:
        """Google cuts days in the property's time zone, which only a report's answer tells."""
        if setup.property_id not in self._zones:
            begun_everywhere = self._clock().date() - timedelta(days=1)
            request = ReportRequest(begun_everywhere, begun_everywhere, ["sessions"])
            await self.report(account, setup, request)
        return self._clock().astimezone(self._zones[setup.property_id]).date()

    async def figure(self, account: str, setup: Ga4Setup, question: Question) -> Reading:
        first, last = map(date.fromisoformat, (question.first_day, question.last_day))
        today, metric = await self.today(account, setup), question.metric or "sessions"
        where = {"eventName": question.event_name} if question.event_name else {}
        # A period still to come is asked about too, so that a wrong metric is refused now.
        days = min(first, today), min(last, today)
        request = ReportRequest(*days, [metric], where=where, currency=question.currency)
        report = await self.report(account, setup, request)
        value = report.rows[0].metrics[metric] if report.rows and first <= today else Decimal(0)
        return Reading(value, None, report.caveats)

    async def report(self, account: str, setup: Ga4Setup, request: ReportRequest) -> Report:
        body = msgspec.json.encode(_run_report(request))

        async def ask() -> Reply:
            bearer = {"Authorization": f"Bearer {await self._token(account, setup)}"}
            url = REPORT_URL.format(setup.property_id)
            return await self._post(url, body, {"Content-Type": "application/json"} | bearer)

        reply = await ask()
        if reply.status == 401:  # The token may have been revoked, and the key not.
            self._tokens.pop(account, None)
            reply = await ask()
        if reply.status != 200:
            raise _refusal(reply)
        answer = _decoded(reply, _Answer)
        try:
            zone = await asyncio.to_thread(ZoneInfo, answer.metadata.time_zone)
            self._zones[setup.property_id] = zone
            return _report(request, answer)
        except (ValueError, ArithmeticError, LookupError, OSError):
            raise _not_understood() from None

    async def _token(self, account: str, setup: Ga4Setup) -> str:
        """The JWT bearer grant (RFC 7523)."""
        now = self._clock()
        self._tokens = {id_: held for id_, held in self._tokens.items() if held.good_until > now}
        if held := self._tokens.get(account):
            return held.value
        form = {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": await asyncio.to_thread(_assertion, ServiceAccountKey.of(setup.key), now),
        }
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = await self._post(TOKEN_URL, urlencode(form).encode(), headers)
        if reply.status in (400, 401, 403):
            why = "Google does not accept the service account's key."
            raise reconnect_needed(GA4, why, _googles_words(reply))
        if reply.status != 200:
            raise _down(reply)
        granted = _decoded(reply, _Granted)
        good_until = now + timedelta(seconds=granted.expires_in) - _EXPIRY_MARGIN
        self._tokens[account] = _Token(granted.access_token, good_until)
        return granted.access_token

    async def _post(self, url: str, body: bytes, headers: dict[str, str]) -> Reply:
        try:
            return await self._internet.ask(
                url, seconds=TIMEOUT_SECONDS, max_bytes=MAX_BYTES, headers=headers, body=body
            )
        except NoAnswer as why:
            raise ServiceDown(f"Google Analytics' answer could not be read: {why}.") from None


def _assertion(key: ServiceAccountKey, now: datetime) -> str:
    claims = {
        "iss": key.client_email,
        "scope": SCOPE,
        "aud": TOKEN_URL,
        "iat": now,
        "exp": now + _ASSERTION_LIFETIME,
    }
    try:
        header = {"alg": "RS256", "kid": key.private_key_id}
        return jwt.encode(header, claims, RSAKey.import_key(key.private_key))
    except (JoseError, ValueError, TypeError):
        raise reconnect_needed(GA4, "The key file holds no usable RSA private key.") from None


def _run_report(request: ReportRequest) -> dict[str, Any]:
    by_dimension = [{"dimension": {"dimensionName": name}} for name in request.dimensions]
    largest_first = {"metric": {"metricName": request.metrics[0]}, "desc": True}
    is_series = not _TIME_DIMENSIONS.isdisjoint(request.dimensions[:1])
    body: dict[str, Any] = {
        "dateRanges": [{"startDate": request.first_day, "endDate": request.last_day}],
        "metrics": [{"name": name} for name in request.metrics],
        "dimensions": [{"name": name} for name in request.dimensions],
        # Paging by offset needs an order with no ties.
        "orderBys": by_dimension if is_series else [largest_first, *by_dimension],
        "metricAggregations": ["TOTAL"],
        "offset": str(request.offset),
        "limit": str(request.limit),
    }
    if request.where:
        filters = [
            {"filter": {"fieldName": name, "stringFilter": {"matchType": "EXACT", "value": value}}}
            for name, value in request.where.items()
        ]
        body["dimensionFilter"] = {"andGroup": {"expressions": filters}}
    if request.currency:
        body["currencyCode"] = request.currency
    return body


def _report(request: ReportRequest, answer: _Answer) -> Report:
    def metrics(row: _Row) -> dict[str, Decimal]:
        return dict(zip(request.metrics, map(_number, row.metric_values), strict=True))

    def dimensions(row: _Row) -> dict[str, str]:
        return dict(zip(request.dimensions, (c.value for c in row.dimension_values), strict=True))

    about = answer.metadata
    caveats = {
        "Google estimated this from a sample of the events.": about.sampling_metadatas,
        "Google may be withholding rows with few users.": about.subject_to_thresholding,
        "Google merged rare values into the row (other).": about.data_loss_from_other_row,
        "The service account may not see revenue or cost, so those read as 0.": (
            about.schema_restriction_response.active_metric_restrictions
        ),
    }
    totals = [metrics(row) for row in answer.totals if row.metric_values]
    return Report(
        [ReportRow(dimensions(row), metrics(row)) for row in answer.rows],
        answer.row_count,
        totals[0] if totals else dict.fromkeys(request.metrics, Decimal(0)),
        {header.name for header in answer.metric_headers if header.type == "TYPE_CURRENCY"},
        [caveat for caveat, applies in caveats.items() if applies],
    )


def _number(cell: _Cell) -> Decimal:
    number = Decimal(cell.value or 0)
    if not abs(number) < _MAX_FIGURE:
        raise ValueError("A metric is out of range.")
    return round(number, DECIMAL_PLACES)


def _refusal(reply: Reply) -> Refusal:
    words = _googles_words(reply)
    match reply.status:
        case 400:
            hint = "Use GA4's API names, such as the metric sessions and the dimension pagePath."
            message = "Google Analytics refused the metrics, dimensions or dates."
            return Refusal(Reason.INVALID_INPUT, message, hint, detail=words)
        case 401 | 403 | 404:
            why = "Google does not let the service account read the property."
            return reconnect_needed(GA4, why, words)
        case 429:
            message = "The Google Analytics property's quota is spent."
            hint = f"Wait {QUOTA_WAIT_SECONDS} seconds, or a day if it is the daily quota."
            return Refusal(Reason.RATE_LIMITED, message, hint, detail=words, code="ga4_quota")
    return _down(reply)


def _googles_words(reply: Reply) -> str | None:
    try:
        failure = msgspec.json.decode(reply.body, type=_Failure)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    words = failure.error.message if isinstance(failure.error, _Status) else failure.error
    return shorten(failure.error_description or words, 400)


def _decoded(reply: Reply, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(reply.body, type=shape)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise _not_understood() from None


def _down(reply: Reply) -> Refusal:
    return ServiceDown(f"Google Analytics answered with the status {reply.status}.")


def _not_understood() -> Refusal:
    return ServiceDown("Google Analytics' answer was not understood.")
