"""The forms that edit a record and make a new one.

The form carries the record's version, and a digest of each control's text as it was shown. Only a
control whose text no longer has that digest is an edit.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from countermand.adapters.pages.desk import Desk, desk_in, desk_of_record, visible_record
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.forms import MAX_FIELDS
from countermand.adapters.web.replies import AnyResponse
from countermand.application.changes.forms.actions import blank, create_action, update_action
from countermand.application.changes.forms.controls import Control, controls_of
from countermand.application.changes.forms.edits import Edits, Unfit
from countermand.application.changes.lens import Lens
from countermand.application.changes.revising import create, revise
from countermand.application.changes.timeline import latest_changes
from countermand.application.engine import new_secret
from countermand.domain.changes.kinds import ARCHIVED, Kind
from countermand.domain.changes.plans import AnyAction
from countermand.domain.changes.rules import MAX_RECORD_BYTES
from countermand.domain.refusals import Reason, Refusal, invalid, not_found, refused

PATH = "/records/{record:str}/edit"
NEW_PATH = "/lists/{kind:str}/new"
MAX_FORM_BYTES = 8 * MAX_RECORD_BYTES
"""A form spends up to three bytes on each of a record's, and repeats the fields' names."""
MAX_CHANGES_SHOWN = 10


class Shown(Struct, frozen=True):
    version: int
    digests: Annotated[dict[str, str], Meta(max_length=MAX_FIELDS)]


class Attempt(Struct, frozen=True):
    version: int
    edits: Edits
    refusal: Refusal


async def edit_page(visit: Visit) -> AnyResponse:
    return await _form(*await _editable(visit), None)


async def save(visit: Visit) -> AnyResponse:
    desk, kind, record_id, action = await _editable(visit)
    shown, edits = _submitted(visit)
    await desk.call.read(lambda lens: visible_record(lens, record_id))
    try:
        change = edits and await revise(desk.call, action, record_id, shown.version, edits)
    except Refusal as refusal:
        return await _form(desk, kind, record_id, action, Attempt(shown.version, edits, refusal))
    return await _saved(desk, kind, record_id, change or None)


async def new_page(
    visit: Visit, edits: Edits | None = None, refusal: Refusal | None = None
) -> AnyResponse:
    desk, kind, action = await _creatable(visit)
    call = desk.call
    controls = await call.read(lambda lens: controls_of(call, lens, action, blank(call, kind)))
    return desk.page(
        "edit",
        kind,
        status=400 if refusal else 200,
        record=None,
        opening=new_secret(""),
        controls=controls,
        shown=_shown(0, controls),
        may_email=action.emails,
        is_stale=False,
        edits=edits or {},
        problems=_problems(refusal) if refusal else {},
    )


async def save_new(visit: Visit) -> AnyResponse:
    desk, kind, action = await _creatable(visit)
    _, edits = _submitted(visit)
    try:
        made = await create(desk.call, action, kind, visit.form.require("opening"), edits)
    except Refusal as refusal:
        return await new_page(visit, edits, refusal)
    return await _saved(desk, kind, *made)


def _shown(version: int, controls: Sequence[Control]) -> str:
    digests = {one.name: _digest(_normal(one.text)) for one in controls}
    return msgspec.json.encode(Shown(version, digests)).decode()


def _submitted(visit: Visit) -> tuple[Shown, Edits]:
    try:
        shown = msgspec.json.decode(visit.form.get("shown") or "", type=Shown)
    except (msgspec.MsgspecError, RecursionError):
        raise invalid("form", "is incomplete", "Reload the page and try again.") from None
    typed = {
        name: _normal(visit.form.get(f"pick.{name}") or visit.form.get(f"set.{name}") or "")
        for name in shown.digests
    }
    return shown, {n: text for n, text in typed.items() if _digest(text) != shown.digests[n]}


async def _saved(desk: Desk, kind: Kind, record_id: str, change: str | None) -> AnyResponse:
    if not await desk.call.read(lambda lens: lens.visible([record_id])):  # They gave it away.
        return desk.visit.redirect(desk.list_url(kind, done="saved"))
    done = {"done": "saved", "change": change} if change else {"done": "unchanged"}
    return desk.visit.redirect(f"/records/{record_id}", **done)


async def _creatable(visit: Visit) -> tuple[Desk, Kind, AnyAction]:
    desk = await desk_in(visit, visit.query.get("workspace"))
    kind = visit.site.connector.kind_named.get(visit.request.path_params["kind"])
    if kind is None or (action := create_action(desk.call, kind)) is None:
        raise not_found("form", "You cannot make such a record here.")
    return desk, kind, action


async def _editable(visit: Visit) -> tuple[Desk, Kind, str, AnyAction]:
    desk, kind, record_id = await desk_of_record(visit)
    action = update_action(desk.call, kind)
    if action is None:
        raise not_found("form", f"{kind.plural.capitalize()} are not edited here.")
    desk.call.authority.check(action.need.for_writing())
    return desk, kind, record_id, action


async def _form(
    desk: Desk, kind: Kind, record_id: str, action: AnyAction, attempt: Attempt | None
) -> AnyResponse:
    """The record as it is now, with the person's edits laid over it."""
    refusal = attempt.refusal if attempt else None
    is_stale = refusal is not None and refusal.reason is Reason.STALE_PREVIEW

    def query(lens: Lens) -> dict[str, Any]:
        record = visible_record(lens, record_id)
        if record.get(ARCHIVED.name) and not attempt:
            raise refused("This record is archived.", "It can be edited once it is restored.")
        controls = controls_of(desk.call, lens, action, record)
        seen = attempt.version if attempt else record.version
        missed = record.version - seen if is_stale else 0
        return {
            "record": record,
            "controls": controls,
            # The version moves on only along with the list of what changed meanwhile.
            "shown": _shown(seen + missed, controls),
            "missed": latest_changes(desk.call, lens, record, min(missed, MAX_CHANGES_SHOWN)),
            "more_missed": max(missed - MAX_CHANGES_SHOWN, 0),
        }

    return desk.page(
        "edit",
        kind,
        status=409 if is_stale else 400 if refusal else 200,
        may_email=action.emails,
        is_stale=is_stale,
        edits=attempt.edits if attempt else {},
        problems=_problems(refusal) if refusal and not is_stale else {},
        **await desk.call.read(query),
    )


def _problems(refusal: Refusal) -> dict[str, dict[str, Any]]:
    """By control, or under "" for the whole record. Hints are for models, and left out."""
    if isinstance(refusal, Unfit):
        by_name = refusal.problems
    else:
        by_name = {next(iter(refusal.fields), ""): refusal}
    return {
        name: {"text": _sentence(why), "candidates": why.candidates}
        for name, why in by_name.items()
    }


def _sentence(refusal: Refusal) -> str:
    problem = next(iter(refusal.fields.values()), None)
    said = f"{problem[:1].upper()}{problem[1:]}." if problem else refusal.message
    return f"{said} {refusal.detail}" if refusal.detail else said


def _normal(text: str) -> str:
    """Browsers send every line break as CRLF, and the engine trims what it stores."""
    return re.sub("\r\n?", "\n", text).strip()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
