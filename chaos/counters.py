"""Counters made of ordinary records, one for each way in which a retry is made safe."""

from collections.abc import Iterator
from typing import Protocol

from chaos.calling import Answer, Caller

Call = tuple[str, str, Answer]
"""A connector, a tool and its arguments."""


class Counter(Protocol):
    name: str
    read: Call
    member: str
    """Of the read's answer, which holds the count."""

    def increment(self, caller: Caller, key: str) -> Call: ...


class Deals:
    """An account's deals, each made by a token that is good once."""

    member = "total_matching"

    def __init__(self, caller: Caller, name: str) -> None:
        receipt = caller.insist(
            "signal", "apply_change", caller.preview("create_account", name=name)
        )
        self.name = name
        self._account = receipt["records"][0]
        self.read: Call = "signal", "list_deals", {"account": self._account, "limit": 1}

    def increment(self, caller: Caller, key: str) -> Call:
        return (
            "signal",
            "apply_change",
            caller.preview("create_deal", name=key, account=self._account),
        )


class Progress:
    """An objective's value. An identical check-in is a replay."""

    member = "current_value"

    def __init__(self, caller: Caller, name: str) -> None:
        self.name = name
        self._id = caller.insist("gps", "create_objective", {"title": name, "target": 10**9})["id"]
        self.read: Call = "gps", "fetch", {"id": self._id}

    def increment(self, caller: Caller, key: str) -> Call:
        return "gps", "record_objective_progress", {"objective": self._id, "add": 1, "note": key}


def stored_keys(caller: Caller) -> Iterator[str]:
    for deal in caller.every("signal", "list_deals", "deals"):
        yield deal["name"]["untrusted"]
    for check_in in caller.every("gps", "list_check_ins", "check_ins"):
        yield check_in["note"]
