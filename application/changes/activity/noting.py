"""Putting a read or a refusal on the audit trail, in the workspace that it concerned."""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from countermand.application.access.callers import Caller
from countermand.application.changes.activity.calls import ToolCall, ids_in
from countermand.application.ports import Store, View
from countermand.domain.access.needs import Need


def note_refusal(store: Store, caller: Caller, call: ToolCall, code: str) -> None:
    home = call.workspace or _usual(caller)
    store.calls.note(replace(call, workspace=home, answer="", code=code))


async def note_read_across(store: Store, caller: Caller, call: ToolCall) -> None:
    """For a tool about the whole connection. Each workspace hears only of its own records.

    One that the answer lists, as with a client's totals, was read too unless it keeps callers out.
    """
    shown, reached = ids_in(call.answer), caller.authorities
    ids = [id_ for id_ in shown if id_ not in reached]
    listed = [id_ for id_ in shown if id_ in reached and reached[id_].allows(Need())]

    def query(view: View) -> dict[str, Collection[str]]:
        found = {home: view.records.get(home, ids) for home in reached}
        return {home: records for home, records in found.items() if records}

    by_workspace = await store.read(query) if ids else {}
    for home, records in (dict.fromkeys([_usual(caller), *listed], ()) | by_workspace).items():
        its_part = msgspec.json.encode([{"id": id_, "in": home} for id_ in records]).decode()
        store.calls.note(replace(call, workspace=home, answer=its_part))


def _usual(caller: Caller) -> str:
    authority = caller.usual_authority
    return authority.workspace.id if authority else ""
