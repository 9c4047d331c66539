"""Several tags in one cell. Commas or semicolons part them, and quotation marks keep one whole."""

import re
from collections.abc import Iterable

from countermand.domain.changes.kinds import MAX_CUSTOM_NAME_LENGTH, tag_field

TAGS = "tags"
_TAG = re.compile(r'\s*"((?:[^"]|"")+)"\s*(?=[,;\n]|$)|([^,;\n]+)')


def tags_in(cell: str) -> dict[str, str]:
    """Each tag, by the field that stores it."""
    found = ((quoted.replace('""', '"') or bare).strip() for quoted, bare in _TAG.findall(cell))
    tags = {tag_field(tag): tag for tag in found if tag}
    if any(len(tag) > MAX_CUSTOM_NAME_LENGTH or "\n" in tag for tag in tags.values()):
        raise ValueError(f"should hold tags of one line and {MAX_CUSTOM_NAME_LENGTH} characters")
    return tags


def tags_cell(tags: Iterable[str]) -> str:
    return "; ".join(
        '"{}"'.format(tag.replace('"', '""')) if re.search('[,;"]', tag) else tag for tag in tags
    )
