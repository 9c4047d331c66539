"""`import_records`: the change action through which an assistant imports a file."""

from base64 import b64decode
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field, create_model

from countermand.domain.access.needs import Need
from countermand.domain.changes.actions.bulk import one_of
from countermand.domain.changes.footprints import creating, editing
from countermand.domain.changes.importing.files import Layout, Reading, read_file
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.sheets import OpenWorkbook
from countermand.domain.changes.importing.table import Import
from countermand.domain.changes.plans import Action, Intake, Plan, Records
from countermand.domain.inputs import printable
from countermand.domain.refusals import invalid


class ImportOfKind(Import):
    kind: str


def _table_text(text: str) -> str:
    if "\n" not in text.strip() and "\r" not in text.strip():
        raise ValueError("should have a line of headings, then a line for each record")
    return printable(text)


def _workbook(text: str) -> str:
    # The signature of a zip archive, as base64 writes it.
    if not (text.startswith("UEsDB") and b64decode("".join(text.split()), validate=True)):
        raise ValueError("should be an xlsx file in base64")
    return text


def imports(importers: Sequence[Importer]) -> Action[Any]:
    by_kind = {importer.kind.name: importer for importer in importers}
    kinds = [importer.kind for importer in importers]

    def read(inputs: Any, open_workbook: OpenWorkbook) -> ImportOfKind:
        if (inputs.csv is None) == (inputs.xlsx is None):
            raise invalid("csv", "give either this or xlsx")
        content = inputs.csv.encode() if inputs.csv else b64decode(inputs.xlsx)
        reading = Reading.parse(inputs.model_dump(include=set(Layout.model_fields)))
        found = read_file(by_kind[inputs.kind], content, reading, open_workbook)
        return ImportOfKind(kind=inputs.kind, **dict(found))

    def plan(inputs: ImportOfKind, records: Records) -> Plan:
        return by_kind[inputs.kind].plan(inputs, records)

    inputs: Any = create_model(
        "import_records",
        __base__=Layout,
        kind=(one_of(kinds), ...),
        csv=(
            Annotated[str, AfterValidator(_table_text)] | None,
            Field(None, description="The file's text, with its headings."),
        ),
        xlsx=(
            Annotated[str, AfterValidator(_workbook)] | None,
            Field(None, description="In place of csv: the workbook in base64."),
        ),
    )
    return Action(
        "import_records",
        "Create or update records from a CSV or xlsx file, in a call of up to 1 MiB. Where a"
        " refusal names an option such as --dates or --map, use the field dates or mapping.",
        inputs,
        plan,
        need=Need(admin=True),
        background="if_large",
        is_separable=True,
        touches=creating() | editing(),
        works_on=kinds,
        intake=Intake(read, ImportOfKind),
    )
