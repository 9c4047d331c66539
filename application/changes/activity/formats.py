"""The trail as JSON Lines, as CSV, and as OCSF events on lines of their own."""

from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec

from countermand import __version__
from countermand.application.changes.activity.entries import Entry
from countermand.application.changes.activity.exporting import Cursor
from countermand.application.changes.activity.queries import microseconds
from countermand.application.changes.spreadsheet import csv_line
from countermand.domain.changes.records import kind_of

OCSF_VERSION = "1.8.0"
_API_ACTIVITY = 6003
_ACTIVITIES = {"create": 1, "read": 2, "edit": 3, "remove": 4}
_ACTIVITY_NAMES = {1: "Create", 2: "Read", 3: "Update", 4: "Delete"}
_OTHER = 99
_CHUNK_BYTES = 64_000


async def encoded(entries: AsyncIterator[tuple[Cursor, Entry]], form: str) -> AsyncIterator[bytes]:
    """In chunks of whole entries."""
    encode, chunk = FORMATS[form], bytearray()
    if form == "csv":
        chunk += csv_line([*Entry.__struct_fields__, "cursor"]).encode()
    async for cursor, entry in entries:
        chunk += encode(entry, str(cursor))
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def _line(members: dict[str, Any]) -> bytes:
    """JSON lets these characters stand in a string, but some readers would end the line there."""
    line = msgspec.json.encode(members)
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"


def _json_line(entry: Entry, cursor: str) -> bytes:
    return _line(msgspec.structs.asdict(entry) | {"cursor": cursor})


def _csv_line(entry: Entry, cursor: str) -> bytes:
    values = msgspec.to_builtins(entry) | {"records": " ".join(entry.records), "cursor": cursor}
    return csv_line(
        msgspec.json.encode(value).decode() if isinstance(value, dict) else value
        for value in values.values()
    ).encode()


def _ocsf_line(entry: Entry, cursor: str) -> bytes:
    activity, has_failed = _activity(entry), entry.outcome in ("refused", "failed")
    service = {"name": entry.connector or "countermand"}
    event = {
        "category_uid": 6,
        "category_name": "Application Activity",
        "class_uid": _API_ACTIVITY,
        "class_name": "API Activity",
        "activity_id": activity,
        "activity_name": _ACTIVITY_NAMES.get(activity, entry.type),
        "type_uid": _API_ACTIVITY * 100 + activity,
        "severity_id": 1,
        "severity": "Informational",
        "status_id": 2 if has_failed else 1,
        "status": "Failure" if has_failed else "Success",
        "status_code": entry.code,
        "status_detail": entry.outcome,
        "time": microseconds(entry.at) // 1000,
        "message": entry.summary,
        "metadata": {
            "version": OCSF_VERSION,
            "product": {
                "name": "Countermand",
                "vendor_name": "Countermand",
                "version": __version__,
            },
            "uid": f"{entry.source}:{entry.position}",
            "log_name": entry.source,
            "event_code": entry.type,
            **_present(correlation_uid=entry.subject, tenant_uid=entry.workspace),
        },
        "actor": _present(
            app_name=entry.app,
            user=_present(name=entry.person, uid=entry.user),
            session=_present(uid=entry.connection),
        ),
        "api": {"operation": entry.action, "service": service},
        # No network address is recorded, so the endpoint is the app.
        "src_endpoint": _present(name=entry.app, uid=entry.connection),
        "resources": [{"uid": id_, "type": kind_of(id_)} for id_ in entry.records],
        "unmapped": _present(cursor=cursor, card=entry.card, edits=entry.edits),
    }
    return _line(_present(**event))


def _activity(entry: Entry) -> int:
    """A change counts as what it did to its main record."""
    if entry.outcome == "read":
        return _ACTIVITIES["read"]
    if entry.card and entry.card.changes and entry.outcome not in ("previewed", "queued"):
        return _ACTIVITIES[entry.card.changes[0].operation]
    return _OTHER


def _present(**members: Any) -> dict[str, Any]:
    """OCSF leaves out what has no value."""
    return {name: value for name, value in members.items() if value}


FORMATS: dict[str, Callable[[Entry, str], bytes]] = {
    "jsonl": _json_line,
    "csv": _csv_line,
    "ocsf": _ocsf_line,
}
