"""Searching, opening and showing records, for any connector's read tools."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from countermand.application.changes.history import (
    Rehearsal,
    described,
    own_preview,
    visible_change,
)
from countermand.application.changes.lens import Lens
from countermand.application.changes.queries import Selection
from countermand.application.connector import Call
from countermand.domain.changes.records import Record, is_id, kind_of
from countermand.domain.refusals import invalid, not_found
from countermand.domain.text import words

MAX_RESULTS = 25
MAX_SEARCH_WORDS = 12
MAX_CONCISE_CARD_BYTES = 40_000


def show(
    call: Call, lens: Lens, records: Sequence[Record], *, detailed: bool
) -> list[dict[str, Any]]:
    """Each record's fields, what its connector derives from them, and the link to its page."""
    shown = lens.show(records, detailed=detailed)
    for record, answer in zip(records, shown, strict=True):
        if derive := call.connector.derived.get(record.kind):
            answer |= derive(call, lens, record)
        answer["url"] = call.url_of(record.id)
    return shown


def open_item(call: Call, lens: Lens, item_id: str, *, detailed: bool) -> dict[str, Any]:
    """A record, or a change with its status and card."""
    if kind_of(item_id) == "change":
        return _open_change(call, lens, item_id, detailed=detailed)
    return show(call, lens, [record_of(call, lens, item_id)], detailed=detailed)[0]


def record_of(call: Call, lens: Lens, record_id: str) -> Record:
    kind = call.connector.kind_named.get(kind_of(record_id))
    if kind is None or not is_id(record_id):
        raise not_found("record", "This takes an id, <kind>:<id>. Look a name up with search.")
    return lens.get(kind, record_id)


def _open_change(call: Call, lens: Lens, change_id: str, *, detailed: bool) -> dict[str, Any]:
    rehearsal = Rehearsal(call, lens.view)
    if previewed := own_preview(call, rehearsal, change_id):
        return {"id": change_id, "status": "previewed", "summary": previewed.card.summary}
    change = visible_change(call, rehearsal, change_id)
    past = described(call, rehearsal, change, detailed=True)
    # A card holds values before and after, so it can outgrow an answer. The status must not.
    if not detailed and len(msgspec.json.encode(past.card)) > MAX_CONCISE_CARD_BYTES:
        past = replace(past, card=None)
    answer = {"id": change.id, **msgspec.to_builtins(past)}
    if change.queued and change.applied:
        ids = list(islice(change.applied.event.versions, MAX_RESULTS))
        # A job's end is in the log a moment before its records are in the read model.
        made = rehearsal.reader.load(ids)
        if made.keys() - lens.view.records.get(lens.workspace, ids).keys():
            return answer | {"status": "running"}
        found = lens.visible(ids)
        answer["results"] = show(call, lens, [found[i] for i in ids if i in found], detailed=False)
        answer["record_count"] = len(change.applied.event.versions)
    return answer


def searchable(call: Call, lens: Lens, text: str, kinds: Sequence[str] | None) -> list[Selection]:
    """Where to search: the kinds named, or else all that the caller may read."""
    if not 1 <= len(words(text)) <= MAX_SEARCH_WORDS:
        raise invalid("query", f"should have from 1 to {MAX_SEARCH_WORDS} words")
    known = call.connector.kind_named
    readable = [name for name, kind in known.items() if call.authority.allows(kind.need)]
    return [lens.select(known[name]) for name in dict.fromkeys(kinds or readable)]
