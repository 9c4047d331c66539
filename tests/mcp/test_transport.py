"""HTTP and JSON-RPC, in both eras."""

import base64
import json

import pytest

from tests.support.assistant import META, MODERN

LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26"]
VERSION_KEY, CAPABILITIES_KEY = META
LISTS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]
MEBIBYTE = 1024 * 1024


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def routed(method, version=MODERN):
    return {"MCP-Protocol-Version": version, "Mcp-Method": method}


def failure(response):
    """The status, the error's code, and the id that was echoed."""
    body = response.json()
    assert body["error"]["message"]
    return response.status_code, body["error"]["code"], body["id"]


def test_initialize_echoes_a_served_version_and_otherwise_offers_the_newest_legacy_one(assistant):
    for wanted in [*LEGACY, "2024-11-05", MODERN, None, ["2025-06-18"]]:
        result = assistant.post(json=message("initialize", protocolVersion=wanted)).json()["result"]

        assert result["protocolVersion"] == (wanted if wanted in LEGACY else LEGACY[0])
        assert result["serverInfo"]["name"] == "countermand-signal"
        assert result["capabilities"]["tools"] == {}


def test_a_legacy_request_needs_no_handshake_and_gets_no_modern_fields(assistant):
    for headers in [{}, *({"MCP-Protocol-Version": version} for version in LEGACY)]:
        assert assistant.post(headers, json=message("ping")).json()["result"] == {}
        assert list(assistant.post(headers, json=message("tools/list")).json()["result"]) == [
            "tools"
        ]


def test_a_legacy_request_of_an_unserved_version_gets_400(assistant):
    for version in ["2024-11-05", "1999-01-01", "soon"]:
        response = assistant.post({"MCP-Protocol-Version": version}, json=message("tools/list"))
        assert response.status_code == 400
        assert LEGACY[0] in response.json()["error"]["message"]


def test_an_id_is_a_string_or_an_integer(assistant):
    for id_ in [0, -1, 2**70, "", "é"]:
        reply = assistant.post(json=message("ping") | {"id": id_}).json()
        assert reply == {"jsonrpc": "2.0", "id": id_, "result": {}}
    for id_ in [None, True, 1.5, [], {}]:
        assert failure(assistant.post(json=message("ping") | {"id": id_})) == (400, -32600, None)


def test_a_notification_is_accepted_and_dropped(world, assistant):
    token = assistant.preview("create_deal", name="Pilot")["token"]
    apply = {"name": "apply_change", "arguments": {"token": token}}
    length = world.log_length()

    for headers in [{}, routed("notifications/cancelled")]:
        for method, params in [("notifications/initialized", {}), ("tools/call", apply)]:
            notification = {"jsonrpc": "2.0", "method": method, "params": params}
            response = assistant.post(headers, json=notification)
            assert (response.status_code, response.content) == (202, b"")
    assert world.log_length() == length


def test_what_is_not_one_valid_message_is_an_invalid_request(assistant):
    for body in [[message("ping")], [], "ping", 7, {}]:
        assert failure(assistant.post(json=body)) == (400, -32600, None)
    for fault in [{"jsonrpc": "1.0"}, {"method": 1}, {"method": None}, {"params": []}]:
        assert failure(assistant.post(json=message("ping") | fault)) == (400, -32600, 7)


def test_what_is_not_json_is_a_parse_error(assistant):
    whole = json.dumps(message("ping")).encode()
    cut_short = [whole[:length] for length in range(len(whole))]
    for body in [*cut_short, whole * 2, whole + b"\0", b'"\xff"', whole.decode().encode("utf-16")]:
        assert failure(assistant.post(content=body)) == (400, -32700, None), body


def test_get_and_delete_get_405_with_or_without_a_token(assistant):
    for method in ["GET", "DELETE"]:
        for headers in [{}, {"Authorization": f"Bearer {assistant.token}"}]:
            response = assistant.http.request(method, assistant.url, headers=headers)
            assert (response.status_code, response.headers["Allow"]) == (405, "POST")


def test_no_answer_may_be_stored_or_names_a_session(assistant):
    resumed = {"Mcp-Session-Id": "old", "Last-Event-ID": "3"}
    responses = [
        assistant.post(resumed, json=message("initialize")),
        assistant.request("tools/list"),
        assistant.post(json={"jsonrpc": "2.0", "method": "notifications/initialized"}),
        assistant.post(content="{"),
        assistant.http.post(assistant.url),
        assistant.post({"Host": "other.example"}),
        assistant.http.get(assistant.url),
    ]

    assert [response.status_code for response in responses] == [200, 200, 202, 400, 401, 403, 405]
    for response in responses:
        assert response.headers["Cache-Control"] == "no-store"
        assert "Mcp-Session-Id" not in response.headers


def test_the_answer_is_json_whatever_the_client_accepts(assistant):
    del assistant.http.headers["Accept"]
    for accept in [None, "*/*", "application/json", "text/event-stream"]:
        response = assistant.post({"Accept": accept} if accept else {}, json=message("ping"))
        assert (response.status_code, response.headers["Content-Type"]) == (200, "application/json")


@pytest.mark.parametrize(
    ("settings", "statuses"),
    [
        ({}, [200, 200, 200, 403, 403]),
        ({"allowed_origins": "https://app.example"}, [200, 403, 403, 403, 403]),
    ],
)
def test_an_origin_must_be_safe_and_one_that_the_operator_allows(make_world, settings, statuses):
    world = make_world(**settings)
    assistant = world.connect()

    def status(origin):
        return assistant.post({"Origin": origin}, json=message("ping")).status_code

    origins = ["https://app.example", "https://other.example", "http://localhost:6274"]
    assert [status(origin) for origin in [*origins, "http://app.example", "null"]] == statuses
    assert status(world.site().origin) == 200


def test_a_modern_request_is_checked_for_meta_then_headers_then_version_then_method(assistant):
    future = META | {VERSION_KEY: "2099-01-01"}
    for headers, meta, expected in [
        (routed("other"), {}, (400, -32602)),
        (routed("other"), {VERSION_KEY: MODERN}, (400, -32602)),
        (routed("other"), {CAPABILITIES_KEY: {}}, (400, -32602)),
        ({}, META, (400, -32020)),
        (routed("nothing", LEGACY[0]), META, (400, -32020)),
        ({"MCP-Protocol-Version": MODERN}, META, (400, -32020)),
        (routed("NOTHING"), META, (400, -32020)),
        (routed("other", "2099-01-01"), future, (400, -32020)),
        (routed("nothing", "2099-01-01"), future, (400, -32022)),
        (routed("nothing"), META, (404, -32601)),
    ]:
        response = assistant.post(headers, json=message("nothing", _meta=meta))
        assert failure(response) == (*expected, 7), (headers, meta)


def test_an_unsupported_version_names_the_supported_one(assistant):
    asked = message("tools/list", _meta=META | {VERSION_KEY: "2099-01-01"})

    error = assistant.post(routed("tools/list", "2099-01-01"), json=asked).json()["error"]

    assert error["data"] == {"supported": [MODERN], "requested": "2099-01-01"}


def test_the_name_header_must_match_plain_or_in_base64(assistant):
    def wrapped(name):
        return f"=?base64?{base64.b64encode(name).decode()}?="

    def status(method, header, **params):
        headers = routed(method) | ({"Mcp-Name": header} if header else {})
        return assistant.post(headers, json=message(method, _meta=META, **params)).status_code

    for good in ["list_deals", wrapped(b"list_deals")]:
        assert status("tools/call", good, name="list_deals") == 200
    assert status("resources/read", wrapped("ui://é".encode()), uri="ui://é") == 200
    for bad in [None, "fetch", "LIST_DEALS", wrapped(b"fetch"), wrapped(b"\xff"), "=?base64?*?="]:
        assert status("tools/call", bad, name="list_deals") == 400


def test_every_modern_result_is_complete_and_every_list_has_cache_hints(assistant):
    lists = [assistant.request(method).json()["result"] for method in ["server/discover", *LISTS]]

    for result in [*lists, assistant.result("list_deals"), assistant.result("fetch")]:
        assert result["resultType"] == "complete"
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "countermand-signal"
    for result in lists:
        assert (result["ttlMs"], result["cacheScope"]) == (0, "private")
    assert lists[0]["supportedVersions"] == [MODERN]
    assert lists[0]["capabilities"] == {"tools": {}, "prompts": {}, "resources": {}}


def test_what_does_not_exist_gets_its_eras_code(assistant):
    for method, params, modern, legacy in [
        ("subscriptions/listen", {}, (404, -32601), (200, -32601)),
        ("logging/setLevel", {}, (404, -32601), (200, -32601)),
        ("tools/call", {"name": "nothing"}, (200, -32602), (200, -32602)),
        ("tools/call", {}, (200, -32602), (200, -32602)),
        ("prompts/get", {"name": "nothing"}, (200, -32602), (200, -32602)),
        ("tools/list", {"cursor": "next"}, (200, -32602), (200, -32602)),
        ("resources/read", {"uri": "ui://nothing"}, (200, -32602), (200, -32002)),
    ]:
        assert failure(assistant.request(method, **params))[:2] == modern
        assert failure(assistant.post(json=message(method, **params)))[:2] == legacy
    for method in ["initialize", "ping"]:
        assert failure(assistant.request(method))[:2] == (404, -32601)
    error = assistant.request("resources/read", uri="ui://nothing").json()["error"]
    assert error["data"] == {"uri": "ui://nothing"}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_may_be_one_mebibyte_and_no_more(assistant, is_chunked):
    def post(size):
        body = json.dumps(message("ping")).encode().ljust(size)
        chunks = (body[start : start + 65_536] for start in range(0, size, 65_536))
        return assistant.post(content=chunks if is_chunked else body)

    assert post(MEBIBYTE).json()["result"] == {}
    for size in [MEBIBYTE + 1, 8 * MEBIBYTE]:
        assert failure(post(size)) == (413, -32600, None)
    assert post(100).json()["result"] == {}


def test_a_message_may_be_nested_32_deep_and_no_more(assistant):
    def post(depth):
        nested = "[" * (depth - 2) + "]" * (depth - 2)
        return assistant.post(content=json.dumps(message("ping", x="?")).replace('"?"', nested))

    assert post(32).json()["result"] == {}
    assert failure(post(33)) == (400, -32600, 7)
    assert failure(post(400_000)) == (400, -32600, None)
