"""Importing a file: upload it, settle its columns, preview, apply, follow the job, undo."""

import asyncio
import re
from contextlib import suppress
from typing import Any, NamedTuple

from countermand.adapters.pages.desk import Desk, desk_in
from countermand.adapters.pages.visit import Visit
from countermand.adapters.web.forms import MAX_BODY_BYTES
from countermand.adapters.web.replies import AnyResponse
from countermand.adapters.web.uploads import MAX_PACKED_BYTES, MAX_UPLOAD_BYTES, Upload
from countermand.application.changes import applying, undoing
from countermand.application.connector import Call
from countermand.domain.access.needs import Need
from countermand.domain.changes.importing.columns import CUSTOM, SKIP, map_columns
from countermand.domain.changes.importing.files import Reading, read_file
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.problems import BadRows, too_large
from countermand.domain.changes.importing.table import Import
from countermand.domain.refusals import Refusal, invalid, not_found
from countermand.domain.text import shorten

PATH = "/import"
CHANGE_PATH = "/import/change"
MAX_FORM_BYTES = MAX_PACKED_BYTES + 2 * MAX_BODY_BYTES
_OPTIONS = ("dates", "decimal", "currency", "separator", "encoding", "sheet")
# Refusals name the command's options, and this page has a control for each.
_OPTION = re.compile(rf"--({'|'.join(_OPTIONS)}|kind)(?: (?:CODE|NAME))?")
_MAPPING = re.compile(r"--map COLUMN=(\w+)")


class _Shown(NamedTuple):
    heading: str
    sample: str
    field: str | None


async def import_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desk = await _as_admin(visit)
    return _page(
        desk,
        "import",
        refusal,
        others=[other for other in desk.workspaces if other.id != desk.workspace.id],
        kinds=[importer.kind for importer in _importers(desk.call)],
        megabytes=MAX_UPLOAD_BYTES // 10**6,
    )


async def read_upload(visit: Visit) -> AnyResponse:
    """A new file only has its columns shown, since a preview logs the cells of all not skipped."""
    desk = await _as_admin(visit)
    try:
        importer, upload = _importer(visit, desk.call), await _upload(visit)
    except Refusal as error:
        return await import_page(visit, error)
    columns: list[_Shown] = []
    preview = refusal = None
    try:
        inputs = await asyncio.to_thread(
            read_file, importer, upload.content, _reading(visit), visit.engine.open_workbook
        )
        columns = await asyncio.to_thread(_columns, importer, inputs)
        if visit.upload is None:
            preview = await applying.preview(desk.call, importer.action, inputs)
    except Refusal as error:
        refusal = error
    return _page(
        desk,
        "import_columns",
        refusal,
        kind=importer.kind,
        packed=await upload.packed() if visit.upload else visit.form.get("packed"),
        name=upload.name,
        columns=columns,
        targets=[*importer.vocabulary.fields, *[CUSTOM] * importer.kind.has_custom_fields, SKIP],
        chosen=visit.form,
        preview=preview,
    )


async def change_page(visit: Visit, refusal: Refusal | None = None) -> AnyResponse:
    desk = await _as_admin(visit)
    change_id = visit.query.get("id") or visit.form.require("id")
    # The change itself holds the whole table, which is too much to load at every reload.
    for job in await desk.call.read(lambda lens: lens.view.jobs.open()):
        if (job.change, job.actor.workspace) == (change_id, desk.workspace.id):
            return _page(desk, "import_running", refusal, progress=job.progress, reloads=True)
    change = await desk.change(change_id, detailed=False)
    return _page(desk, "import_change", refusal, change=change)


async def apply_or_undo(visit: Visit) -> AnyResponse:
    desk = await _as_admin(visit)
    token = visit.form.get("token")
    try:
        if token:
            receipt = await applying.apply(desk.call, token)
        else:
            receipt = await undoing.undo(desk.call, visit.form.require("id"))
    except Refusal as refusal:
        return await (import_page if token else change_page)(visit, refusal)
    return visit.redirect(CHANGE_PATH, workspace=desk.workspace.id, id=receipt.change_id)


async def _as_admin(visit: Visit) -> Desk:
    desk = await desk_in(visit, visit.query.get("workspace"))
    if not desk.call.connector.importers:
        raise not_found("page", f"{desk.call.connector.title} has nothing to import.")
    desk.call.authority.check(Need(admin=True).for_writing())
    return desk


def _importers(call: Call) -> list[Importer]:
    return [i for i in call.connector.importers if call.authority.allows(i.action.need)]


def _importer(visit: Visit, call: Call) -> Importer:
    for importer in _importers(call):
        if importer.kind.name == visit.form.get("kind"):
            return importer
    raise invalid("kind", "choose one from the list")


async def _upload(visit: Visit) -> Upload:
    upload = visit.upload or await Upload.unpacked(
        visit.form.get("name") or "", visit.form.require("packed")
    )
    if len(upload.content) > MAX_UPLOAD_BYTES:
        raise too_large(MAX_UPLOAD_BYTES, "bytes")
    return upload


def _reading(visit: Visit) -> Reading:
    pairs = (choice.partition("=") for choice in visit.form.all("map"))
    mapping = {column: target for column, _, target in pairs}
    return Reading.parse({"mapping": mapping} | {name: visit.form.get(name) for name in _OPTIONS})


def _columns(importer: Importer, inputs: Import) -> list[_Shown]:
    columns, fields = inputs.table.columns, {}
    with suppress(Refusal):  # The preview says what is in doubt, above these same columns.
        mapped = map_columns(columns, inputs.mapping, importer.vocabulary)
        fields = {id(column): field for field, column in mapped.items()}
    return [
        _Shown(c.heading, shorten(next(filter(None, c.cells), ""), 40), fields.get(id(c)))
        for c in columns
    ]


def _page(desk: Desk, template: str, refusal: Refusal | None, **context: Any) -> AnyResponse:
    details = []
    if refusal:
        given = refusal.problems if isinstance(refusal, BadRows) else [refusal.detail]
        details = [_reworded(str(detail)) for detail in given if detail]
        message, hint = _reworded(refusal.message), _reworded(refusal.hint)
        refusal = Refusal(refusal.reason, message, hint, fields=refusal.fields)
    return desk.visit.page(
        template, refusal=refusal, details=details, workspace=desk.workspace, **context
    )


def _reworded(text: str) -> str:
    text = text.replace(", where COLUMN is its heading or its #number", "")
    text = _MAPPING.sub(r"“Read as” \1", text).replace("COLUMN=", "").replace(" FIELD", "")
    return _OPTION.sub(lambda found: f"“{found[1].capitalize()}”", text)
