"""Tool calls to either node, with the outcomes that faults excuse told from the rest."""

import time
from collections.abc import Iterator
from random import Random
from typing import Any

import httpx2

from chaos.cluster import NODES, Cluster
from chaos.history import History
from tests.support.assistant import Assistant

PATIENCE_SECONDS = 60
RETRY_SECONDS = 0.05
_EXCUSED = ("Try again later", "Do not make it anew", "Check whether it went through")

Answer = dict[str, Any]


class Inexcusable(Exception):
    pass


class Caller:
    def __init__(self, cluster: Cluster, history: History, chance: Random) -> None:
        self._history = history
        self._chance = chance
        self._assistants = {
            (connector, number): Assistant(f"{getattr(node, connector)}/mcp", token)
            for connector, token in cluster.tokens.items()
            for number, node in enumerate(cluster.nodes)
        }

    def attempt(self, node: int, connector: str, tool: str, arguments: Answer) -> Answer | None:
        """None if it was cut off, or told to try again."""
        try:
            assistant = self._assistants[connector, node]
            response = assistant.request("tools/call", name=tool, arguments=arguments)
        except httpx2.TimeoutException as error:
            raise Inexcusable(f"node {node} never answered {tool}") from error
        except httpx2.TransportError:
            setback = "no answer"
        else:
            result = response.json().get("result")
            if result and not result["isError"]:
                return dict(result["structuredContent"])
            if not (response.status_code == 503 or any(w in response.text for w in _EXCUSED)):
                raise Inexcusable(f"node {node} answered {tool} with {response.text}")
            setback = "try again"
        self._history.setbacks.append(setback)
        return None

    def insist(self, connector: str, tool: str, arguments: Answer) -> Answer:
        """Repeats the very same call, on either node, until it is answered."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if answer := self.attempt(self._chance.randrange(NODES), connector, tool, arguments):
                return answer
            time.sleep(RETRY_SECONDS)
        raise Inexcusable(f"{tool} was refused for {PATIENCE_SECONDS} s")

    def preview(self, action: str, **fields: object) -> Answer:
        """The arguments that apply it."""
        preview = self.insist("signal", "preview_change", {"action": action, "fields": fields})
        return {"token": preview["token"]}

    def every(self, connector: str, tool: str, member: str) -> Iterator[Answer]:
        cursor: Answer = {}
        while True:
            page = self.insist(connector, tool, {"limit": 50} | cursor)
            yield from page[member]
            if not page.get("next_cursor"):
                return
            cursor = {"cursor": page["next_cursor"]}

    def close(self) -> None:
        for assistant in self._assistants.values():
            assistant.http.close()
