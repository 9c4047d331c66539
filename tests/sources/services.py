"""Google's token endpoint and Data API, as Google publishes them, and JSON sites."""

import json
from collections import defaultdict
from decimal import Decimal
from functools import cache
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.internet import Answer, MockInternet

PROPERTY = "1234"
ROBOT = "reader@project.example"
API, OTHER = "api.example", "other.example"
SECRET = "Bearer s3cret-of-the-source"
METRICS = {
    "sessions": "TYPE_INTEGER",
    "eventCount": "TYPE_INTEGER",
    "totalRevenue": "TYPE_CURRENCY",
}
REQUEST_FIELDS = {
    *("dimensions", "metrics", "dateRanges", "dimensionFilter", "offset", "limit"),
    *("metricAggregations", "orderBys", "currencyCode"),
}


@cache
def robots_key():
    return RSAKey.generate_key(2048)


def key_file(**changes):
    key = {
        "type": "service_account",
        "private_key_id": "key-1",
        "private_key": robots_key().as_pem(private=True).decode(),
        "client_email": ROBOT,
        "token_uri": "https://oauth2.googleapis.com/token",
    }
    return json.dumps(key | changes)


def failure(code, status, message):
    return Answer({"error": {"code": code, "message": message, "status": status}}, code)


QUOTA_SPENT = failure(429, "RESOURCE_EXHAUSTED", "Exhausted property tokens per hour.")


class Outside(MockInternet):
    def __init__(self, clock):
        super().__init__("oauth2.googleapis.com", "analyticsdata.googleapis.com", API, OTHER)
        self.clock = clock
        self.pages = {}
        """What a JSON site answers, by path: an Answer, or a function of the request."""
        self.visits = []
        """The property's data: each has a `date`, other dimensions, and metrics."""
        self.metadata, self.time_zone, self.tokens = {}, "Etc/UTC", set()
        self.key_is_revoked, self.trouble = False, None

    def to(self, host):
        return [request for request in self.requests if request.host.startswith(host)]

    def answer(self, request):
        if request.host == "oauth2.googleapis.com" and request.path == "/token":
            return self._grant(dict(parse_qsl(request.body.decode())))
        if request.host == "analyticsdata.googleapis.com":
            return self.trouble or self._run_report(request)
        page = self.pages.get(request.path, Answer(status=404))
        return page(request) if callable(page) else page

    def _grant(self, form):
        token = jwt.decode(form["assertion"], robots_key(), ["RS256"])
        claims, now = token.claims, self.clock().timestamp()
        if (
            self.key_is_revoked
            or form["grant_type"] != "urn:ietf:params:oauth:grant-type:jwt-bearer"
            or (token.header["kid"], claims["iss"]) != ("key-1", ROBOT)
            or claims["aud"] != "https://oauth2.googleapis.com/token"
            or claims["scope"] != "https://www.googleapis.com/auth/analytics.readonly"
            or not now - 300 < claims["iat"] < claims["exp"] <= claims["iat"] + 3600
        ):
            error = {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
            return Answer(error, 400)
        self.tokens.add(granted := f"ya29.token-{len(self.requests)}")
        return Answer({"access_token": granted, "expires_in": 3599, "token_type": "Bearer"})

    def _run_report(self, request):
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.tokens:
            return failure(401, "UNAUTHENTICATED", "Request had invalid authentication.")
        if request.path != f"/v1beta/properties/{PROPERTY}:runReport":
            return failure(403, "PERMISSION_DENIED", "User does not have sufficient permissions.")
        asked = json.loads(request.body)
        (days,), metrics = asked["dateRanges"], [metric["name"] for metric in asked["metrics"]]
        if unknown := (asked.keys() - REQUEST_FIELDS) | (set(metrics) - METRICS.keys()):
            return failure(400, "INVALID_ARGUMENT", f"Field {unknown.pop()} is not a valid metric.")
        today = self.clock().astimezone(ZoneInfo(self.time_zone)).date()
        if not days["startDate"] <= days["endDate"] <= str(today):
            return failure(400, "INVALID_ARGUMENT", "Future currency exchange rate not exist.")
        filters = asked.get("dimensionFilter", {"andGroup": {"expressions": []}})
        wanted = {
            (each["filter"]["fieldName"], each["filter"]["stringFilter"]["value"])
            for each in filters["andGroup"]["expressions"]
        }
        visits = [
            visit
            for visit in self.visits
            if days["startDate"] <= visit["date"] <= days["endDate"] and wanted <= visit.items()
        ]
        metadata = {"timeZone": self.time_zone} | self.metadata
        return Answer(_report(asked, metrics, visits) | {"metadata": metadata})


def _report(asked, metrics, visits):
    dimensions = [dimension["name"] for dimension in asked["dimensions"]]

    def summed(group):
        return {name: sum(Decimal(visit.get(name, 0)) for visit in group) for name in metrics}

    def row(values):
        return {
            "dimensionValues": [{"value": values[name]} for name in dimensions],
            "metricValues": [{"value": str(values[name])} for name in metrics],
        }

    groups = defaultdict(list)
    for visit in visits:
        groups[tuple(visit[name] for name in dimensions)].append(visit)
    rows = [dict(zip(dimensions, key, strict=True)) | summed(g) for key, g in groups.items()]
    for order in reversed(asked["orderBys"]):
        (name,) = (order.get("metric") or order["dimension"]).values()
        rows.sort(key=lambda each, name=name: each[name], reverse=order.get("desc", False))
    total = row(dict.fromkeys(dimensions, "RESERVED_TOTAL") | summed(visits))
    answer = {
        "metricHeaders": [{"name": name, "type": METRICS[name]} for name in metrics],
        "rows": [row(values) for values in rows[int(asked["offset"]) :][: int(asked["limit"])]],
        "totals": [total if rows else {}],
        "rowCount": len(rows),
        "kind": "analyticsData#runReport",
    }
    return {name: value for name, value in answer.items() if value}
