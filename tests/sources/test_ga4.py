import asyncio
import json

import pytest
from mcp import Client
from mcp.client.oauth import BearerAuth

from countermand.adapters.sources import ga4
from countermand.domain.refusals import Refusal
from tests.sources.helpers import REPORT, connect, march, revenue, sync
from tests.sources.services import OTHER, QUOTA_SPENT, failure, key_file
from tests.support.assistant import text
from tests.support.internet import Answer


@pytest.fixture
def visits(world, outside):
    outside.visits = [
        {"date": march(world, day), "pagePath": page, "eventName": event}
        | {"sessions": sessions, "eventCount": 2, "totalRevenue": amount}
        for day, page, event, sessions, amount in [
            (1, "/", "page_view", 5, "0.1"),
            (2, "/pricing", "sign_up", 7, "0.2"),
            (3, "/about", "page_view", 5, "0"),
            (10, "/today", "sign_up", 100, "0"),
        ]
    ]
    connect(world, "ga4")


def test_a_report_is_paged_filtered_fenced_and_totalled(world, assistant, outside, visits):
    asked = {"metrics": ["sessions", "totalRevenue"], "dimensions": ["pagePath"], "limit": 2}

    first = assistant.call(REPORT, **asked)
    second = assistant.call(REPORT, **asked, cursor=first["next_cursor"])

    assert [(text(row["pagePath"]), row["sessions"]) for row in first["rows"] + second["rows"]] == [
        ("/pricing", 7),
        ("/", 5),
        ("/about", 5),
    ]
    assert first["totals"] == {"sessions": 17, "totalRevenue": "0.30"}
    assert (first["total_matching"], first["to_date"]) == (3, march(world, 9))
    assert second["next_cursor"] is None
    assistant.refused("invalid_input", REPORT, cursor=first["next_cursor"])

    days = {"from_date": march(world, 2), "to_date": march(world, 31)}
    series = assistant.call(REPORT, dimensions=["date"], where={"eventName": "sign_up"}, **days)
    assert [row["sessions"] for row in series["rows"]] == [7, 100]

    outside.metadata = {"samplingMetadatas": [{"samplesReadCount": "1"}]}
    empty = assistant.call(REPORT, where={"pagePath": "/nowhere"})
    assert (empty["rows"], empty["totals"]) == ([], {"sessions": 0})
    assert "sample" in empty["caveats"][0]
    assert len(outside.to("oauth2")) == 2  # One to try the key, and one for all of the above.


@pytest.mark.parametrize(
    ("zone", "hour", "today"), [("Australia/Sydney", 22, 11), ("America/Los_Angeles", 2, 9)]
)
def test_today_is_the_propertys_own(world, assistant, gps, outside, zone, hour, today):
    world.clock.now, outside.time_zone = world.clock.now.replace(hour=hour), zone
    outside.visits = [
        {"date": march(world, today - 1), "sessions": 1},
        {"date": march(world, today), "sessions": 10},
    ]
    connect(world, "ga4")
    world.restart()  # This server has yet to learn the zone.
    asked = len(outside.to("analyticsdata"))

    usual, live = assistant.call(REPORT), assistant.call(REPORT, from_date=march(world, today))

    assert (usual["to_date"], usual["totals"]) == (march(world, today - 1), {"sessions": 1})
    assert (live["to_date"], live["totals"]) == (march(world, today), {"sessions": 10})
    assert sync(gps, source="ga4", metric="sessions")["objective"]["current_value"] == 11
    assert len(outside.to("analyticsdata")) == asked + 4


def test_each_way_to_fail_has_its_refusal(world, assistant, outside, monkeypatch):
    assistant.refused("ga4_not_connected", REPORT)
    assert outside.connections == 0
    connect(world, "ga4")

    wrong = assistant.refused("invalid_input", REPORT, metrics=["visits"])
    assert "visits is not a valid metric" in text(wrong["reason"])
    assistant.refused("invalid_input", REPORT, dimensions=["a b"])
    assistant.refused("invalid_input", REPORT, from_date=march(world, 11))
    for code, outside.trouble in [
        ("ga4_quota", QUOTA_SPENT),
        ("ga4_reconnect_needed", failure(403, "PERMISSION_DENIED", "Not a viewer.")),
        ("unavailable", failure(503, "UNAVAILABLE", "Later.")),
        ("unavailable", Answer(b"<html>")),
        ("unavailable", Answer({"metricHeaders": [], "metadata": {"timeZone": "Mars/Tharsis"}})),
        (
            "unavailable",
            Answer({"metricHeaders": [], "rows": [{"metricValues": [{"value": "x"}]}]}),
        ),
        ("unavailable", Answer(b" " * (ga4.MAX_BYTES + 1))),
        ("unavailable", Answer(status=307, headers={"Location": f"https://{OTHER}/"})),
    ]:
        assistant.refused(code, REPORT)
    assert outside.to(OTHER) == []

    outside.trouble = None
    outside.tokens.clear()
    assert assistant.call(REPORT)["rows"] == []
    outside.key_is_revoked = True
    world.clock.advance(hours=1)
    assert "Invalid JWT" in text(assistant.refused("ga4_reconnect_needed", REPORT)["reason"])


def test_it_is_a_read_of_the_outside_in_an_area_and_a_workspace_of_its_own(world, visits):
    viewer = world.connect(may_write=False)
    hints = viewer.tools()[REPORT]["annotations"]
    stranger = world.new_member("Sam", workspace=world.new_workspace("Other"))

    async def officially():
        async with Client(viewer.url, auth=BearerAuth(viewer.token)) as client:
            return await client.call_tool(REPORT, {"dimensions": ["pagePath"]})

    assert (hints["readOnlyHint"], hints["openWorldHint"]) == (True, True)
    assert asyncio.run(officially()).structured_content["totals"] == {"sessions": 17}
    world.connect(areas=("deals",)).refused("toolset_not_granted", REPORT)
    world.connect(stranger).refused("ga4_not_connected", REPORT)


def test_a_key_is_tried_before_it_is_stored_and_goes_to_google_alone(world, assistant, outside):
    for given, why in [
        ({"property_id": "G-ABC123"}, "measurement id"),
        ({"property_id": "999"}, "read the property"),
        ({"key": json.dumps({"web": {"client_secret": "x"}})}, "service account"),
        ({"key": key_file(private_key="not a key")}, "no usable RSA"),
        ({"key": key_file(private_key_id="deleted")}, "does not accept"),
    ]:
        with pytest.raises(Refusal, match=why):
            connect(world, "ga4", **given)
    assistant.refused("ga4_not_connected", REPORT)

    connect(world, "ga4", key=key_file(token_uri=f"https://{OTHER}/token"))

    assert assistant.call(REPORT)["rows"] == []
    assert outside.to(OTHER) == []


def test_an_objective_follows_a_metric(world, gps, outside, visits):
    def refused(code, **fields):
        return gps.refused(code, "preview_objective_sync", objective="Revenue", **fields)

    assert sync(gps, source="ga4", metric="sessions")["objective"]["current_value"] == 117
    sync(gps, source="ga4", metric="eventCount", event_name="sign_up")
    assert revenue(gps)["current_value"] == 4
    sync(gps, source="ga4", metric="sessions", from_date=march(world, 20))
    assert revenue(gps)["current_value"] == 0

    assert "metric" in refused("invalid_input", source="ga4")["fields"]
    assert "metric" in refused("invalid_input", metric="sessions")["fields"]
    refused("invalid_input", source="ga4", metric="visits", from_date=march(world, 20))
    outside.trouble = QUOTA_SPENT
    assert "3600 seconds" in refused("rate_limited", source="ga4", metric="sessions")["hint"]
    outside.trouble = failure(500, "INTERNAL", "Oops.")
    refused("conflict", source="ga4", metric="sessions")
    world.command("source", "disconnect", "ga4")
    refused("conflict", source="ga4", metric="sessions")
