"""A small MCP client that holds every answer to the wire's rules and to its output schema."""

import json
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier

import httpx2
from jsonschema import Draft202012Validator

from countermand.adapters.bootstrap import installed_connectors
from countermand.adapters.mcp.methods import describe

PATIENCE_SECONDS = 60
MODERN = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
# Loading certificates would be most of a test's time, and loopback needs none.
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def http_client(**options):
    """For loopback. The library's own five seconds are too few on a busy machine."""
    return httpx2.Client(verify=NO_TLS, timeout=PATIENCE_SECONDS, trust_env=False, **options)


def send(method, url, **request):
    with http_client() as http:
        return http.request(method, url, **request)


def code_of(answer):
    """A refusal's code, in either connector's envelope, or None."""
    return answer.get("error", answer).get("code")


def text(fenced):
    """The text inside a fence, which must be there."""
    assert list(fenced) == ["untrusted"]
    return fenced["untrusted"]


def at_once(calls):
    """Runs the calls simultaneously, and returns their results in order."""
    barrier = Barrier(len(calls))

    def run(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@cache
def _validators(token_prefix):
    return {
        tool.name: Draft202012Validator(describe(tool, connector.dialect)["outputSchema"])
        for connector in installed_connectors()
        if connector.name == token_prefix
        for tool in connector.tools
    }


class Assistant:
    def __init__(self, url, token, connection=None):
        self._url = url if callable(url) else lambda: url
        self.token = token
        self.connection = connection
        self.http = http_client()

    @property
    def url(self):
        return self._url()

    def hang_up(self):
        self.http.close()
        self.http = http_client()

    def post(self, headers=(), **request):
        """A raw POST with the bearer token."""
        headers = {"Authorization": f"Bearer {self.token}", **dict(headers)}
        return self.http.post(self.url, headers=headers, **request)

    def request(self, method, **params):
        """A well-formed request of the modern revision."""
        headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
        if name := params.get("name") or params.get("uri"):
            headers["Mcp-Name"] = name
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": META}}
        return self.post(headers, json=message)

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list").json()["result"]["tools"]}

    def result(self, tool, /, **arguments):
        response = self.request("tools/call", name=tool, arguments=arguments)
        assert response.status_code == 200, response.text
        result = response.json()["result"]
        assert [json.loads(item["text"]) for item in result["content"]] == [
            result["structuredContent"]
        ]
        if validator := _validators(self.token.partition("_")[0]).get(tool):
            validator.validate(result["structuredContent"])
        return result

    def attempt(self, tool, /, **arguments):
        """The answer, whether it is a refusal or not."""
        return self.result(tool, **arguments)["structuredContent"]

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result["isError"], result["structuredContent"]
        return result["structuredContent"]

    def refused(self, code, tool, /, **arguments):
        result = self.result(tool, **arguments)
        refusal = result["structuredContent"].get("error", result["structuredContent"])
        assert (result["isError"], refusal.get("code")) == (True, code), refusal
        return refusal

    def refused_preview(self, code, action, /, **fields):
        return self.refused(code, "preview_change", action=action, fields=fields)

    def refused_undo(self, code, receipt):
        return self.refused(code, "undo_change", change_id=receipt["change_id"])

    def pages(self, tool, key, /, **arguments):
        """Follows the cursors, and yields what each page holds under `key`."""
        cursor = None
        while True:
            page = self.call(tool, cursor=cursor, **arguments)
            yield page[key]
            if (cursor := page["next_cursor"]) is None:
                return
            assert len(cursor) <= 512

    def count(self, kind, /, **filters):
        return self.call("list_records", kind=kind, **filters)["total_matching"]

    def offered(self):
        """The names of the actions that it may preview."""
        return {action["name"] for action in self.call("list_change_actions", limit=100)["actions"]}

    def is_connected(self):
        status = self.request("tools/list").status_code
        assert status in (200, 401)
        return status == 200

    def preview(self, action, /, **fields):
        return self.call("preview_change", action=action, fields=fields)

    def change(self, action, /, **fields):
        """Previews and applies, and returns the receipt."""
        return self.call("apply_change", token=self.preview(action, **fields)["token"])

    def create(self, kind, /, **fields):
        """Returns the new record's id."""
        return self.change(f"create_{kind}", **fields)["records"][0]

    def finished(self, receipt):
        """The change, once its job has ended."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (change := self.call("fetch", id=receipt["change_id"]))["status"] in (
            "queued",
            "running",
        ):
            assert time.monotonic() < deadline, change
            time.sleep(0.02)
        return change

    def undo(self, receipt):
        return self.call("undo_change", change_id=receipt["change_id"])

    def fetch(self, record_id):
        return self.call("fetch", id=record_id, response_format="detailed")
