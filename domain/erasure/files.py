"""What is left of an imported file, which its preview holds whole: the rows of other people."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from countermand.domain.changes.cards import Card
from countermand.domain.changes.change import ChangePreviewed
from countermand.domain.changes.importing.columns import mapping_note
from countermand.domain.changes.importing.matching import ID
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import kind_of
from countermand.domain.erasure.mentions import is_email, sameness, words_of
from countermand.domain.erasure.rewording import Rewordings
from countermand.domain.text import fence

FILE = "table"
"""Among an import's inputs."""
_TELLING_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{5}")
"""An external id that no amount or count could be taken for."""


def has_file(preview: ChangePreviewed) -> bool:
    return isinstance(table := preview.inputs.get(FILE), dict) and "columns" in table


def left_of_file(
    table: Mapping[str, Any], card: Card, rewordings: Rewordings, kinds: Kinds, *, is_close: bool
) -> dict[str, Any]:
    """`is_close` says that the import is known to write or name one of their records."""
    identity, columns = rewordings.identity, table["columns"]
    rows = zip(*(column["cells"] for column in columns), strict=True)
    theirs = {at for at, row in enumerate(rows) if _is_theirs(row, rewordings, is_close)}
    # The card shows only the first records, but it says which field each column is.
    fields = _fields_that_name({kind_of(id_) for id_ in identity.own}, kinds)
    for column in columns:
        if any(fence(mapping_note(column.get("heading", ""), f)) in card.notes for f in fields):
            theirs |= {at for at, cell in enumerate(column["cells"]) if cell in identity.copies}

    def left(column: dict[str, Any]) -> dict[str, Any]:
        cells = ["" if at in theirs else cell for at, cell in enumerate(column["cells"])]
        heading = {"heading": rewordings.anywhere(column["heading"])} if "heading" in column else {}
        return column | heading | {"cells": cells}

    return {**table, "columns": list(map(left, columns))}


def _fields_that_name(targets: Collection[str], kinds: Kinds) -> set[str]:
    """Where even a 7 is the id of a record of one of these kinds."""
    references = (field for kind in kinds.values() for field in kind.references)
    return {ID, *(field.name for field in references if field.to in targets)}


def _is_theirs(cells: Sequence[str], rewordings: Rewordings, is_close: bool) -> bool:
    identity = rewordings.identity
    copied = identity.copies.intersection(cells)
    if identity.own.intersection(cells) or any(is_close or _TELLING_ID.match(c) for c in copied):
        return True
    text = " ~|~ ".join(cells)
    if not rewordings.any.are_in(text.title()):
        return False
    if rewordings.sure.are_in(text):
        return True
    others = identity.spared - identity.doubtful
    if any(is_email(cell) and cell in others for cell in cells):
        return False
    # First and last name each have a column.
    held = {word for cell in cells if len(cell.split()) < 3 for word in words_of(cell)}
    names = identity.sure | identity.doubtful if is_close else identity.sure
    whole = set(map(sameness, cells))
    return any(
        sameness(name) in whole or (held >= set(words := words_of(name)) and words[0] in whole)
        for name in names
    ) or (is_close and rewordings.doubtful.are_in(text) and not identity.namesakes)
