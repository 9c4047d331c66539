"""All that a connector needs to declare itself and its tools. `countermand.kit` includes it."""

from countermand.application.access.callers import Caller
from countermand.application.changes.activity.tool import (
    ABOUT_ACTIVITY,
    Activity,
    AskedPage,
    list_activity,
)
from countermand.application.changes.applying import change_of, preview
from countermand.application.changes.direct import Made, make, make_previewed
from countermand.application.changes.filters import (
    by_range,
    by_references,
    kinds_filter,
    reference_filters,
)
from countermand.application.changes.finding import open_item, searchable, show
from countermand.application.changes.history import PastChange, changes_by, recent_changes
from countermand.application.changes.lens import Lens
from countermand.application.changes.paging import Page, Paged, Pager
from countermand.application.changes.queries import Order, Selection
from countermand.application.changes.reader import reading
from countermand.application.changes.receipts import Receipt
from countermand.application.changes.undoing import undo
from countermand.application.connector import (
    AnyTool,
    Call,
    ConnectionTool,
    Connector,
    Dialect,
    Reach,
    Tool,
    ToolKind,
)
from countermand.application.prompts import Prompt
from countermand.application.schemas import UNLISTED
from countermand.application.sources.figures import Followed, Source
from countermand.application.sources.following import latest_of, read_now
from countermand.application.sources.outside import ga4_report, ga4_today, listed_companies
from countermand.application.standard.connector import standard_connector
from countermand.application.standard.conventions import (
    FENCE_NOTE,
    Format,
    InWorkspace,
    ShownRecord,
)
from countermand.application.standard.listing import (
    Listed,
    Listing,
    listed_page,
    named_filters,
    selected,
)
from countermand.application.standard.widgets import CARD_FILES
from countermand.application.widgets import Widget, WithExtras
from countermand.domain.changes.conditions import Condition

__all__ = [
    "ABOUT_ACTIVITY",
    "CARD_FILES",
    "FENCE_NOTE",
    "UNLISTED",
    "Activity",
    "AnyTool",
    "AskedPage",
    "Call",
    "Caller",
    "Condition",
    "ConnectionTool",
    "Connector",
    "Dialect",
    "Followed",
    "Format",
    "InWorkspace",
    "Lens",
    "Listed",
    "Listing",
    "Made",
    "Order",
    "Page",
    "Paged",
    "Pager",
    "PastChange",
    "Prompt",
    "Reach",
    "Receipt",
    "Selection",
    "ShownRecord",
    "Source",
    "Tool",
    "ToolKind",
    "Widget",
    "WithExtras",
    "by_range",
    "by_references",
    "change_of",
    "changes_by",
    "ga4_report",
    "ga4_today",
    "kinds_filter",
    "latest_of",
    "list_activity",
    "listed_companies",
    "listed_page",
    "make",
    "make_previewed",
    "named_filters",
    "open_item",
    "preview",
    "read_now",
    "reading",
    "recent_changes",
    "reference_filters",
    "searchable",
    "selected",
    "show",
    "standard_connector",
    "undo",
]
