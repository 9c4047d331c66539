"""GPS's fields around a page."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

from countermand.application.gps.conventions import InOrganization
from countermand.application.kit import UNLISTED, Format, Paged


class Listing(InOrganization, Paged):
    response_format: Format = "concise"


class _Item(TypedDict):
    """The rest of an item's fields follow from its type."""

    id: str
    url: str


ShownItem = Annotated[_Item, UNLISTED]


def page_type(key: str, item: Any = ShownItem, **more: Any) -> Any:
    fields = {
        "organization_id": NotRequired[str],
        key: list[item],
        "total_matching": int,
        "next_cursor": str | None,
        "truncated": bool,
        "hint": NotRequired[str],
        **more,
    }
    typed_dict: Any = TypedDict
    return typed_dict(f"page_of_{key}", fields)


def page_answer(
    key: str,
    items: Sequence[Any],
    total: int,
    next_cursor: str | None,
    organization: str | None = None,
) -> dict[str, Any]:
    answer: dict[str, Any] = {"organization_id": organization} if organization else {}
    truncated = len(items) < total
    answer |= {
        key: items,
        "total_matching": total,
        "next_cursor": next_cursor,
        "truncated": truncated,
    }
    if next_cursor:
        answer["hint"] = "Pass next_cursor as cursor for the next page, or narrow the filters."
    elif truncated:
        answer["hint"] = "This is the last page. The rest were on the pages before it."
    return answer
