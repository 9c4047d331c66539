"""All that a connector needs to declare its records and actions. `countermand.kit` includes it."""

from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Module, Need
from countermand.domain.access.rates import HOUR, MINUTE, Rate, on_every_plan, runaway_thresholds
from countermand.domain.changes.cards import Card, Item, ItemStatus, Problem, RecordChange
from countermand.domain.changes.change import UNDO_WINDOW
from countermand.domain.changes.editing import Items, batch_of, creates, new_record, updates
from countermand.domain.changes.fields import (
    Amount,
    Choice,
    Day,
    Email,
    Field,
    Identifier,
    Linked,
    LongText,
    Number,
    Owner,
    Reference,
    References,
    Text,
    Title,
    Withheld,
    as_number,
)
from countermand.domain.changes.importing.columns import Headings, Vocabulary
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.problems import quoted
from countermand.domain.changes.importing.references import add_created
from countermand.domain.changes.kinds import PERSON, Kind
from countermand.domain.changes.migrations import Converted, Renamed
from countermand.domain.changes.money import Money
from countermand.domain.changes.plans import (
    Action,
    AnyAction,
    Batch,
    Create,
    Edit,
    Plan,
    Records,
    Remove,
)
from countermand.domain.changes.records import Record, Values, is_id, kind_of
from countermand.domain.inputs import (
    MAX_LINE_LENGTH,
    Currency,
    Figure,
    Inputs,
    IsoDay,
    Line,
    Nested,
    Prose,
    Whole,
)
from countermand.domain.refusals import Candidate, Reason, Refusal, invalid, not_found, refused
from countermand.domain.text import Untrusted, counted, fence, match_key, shorten

__all__ = [
    "HOUR",
    "MAX_LINE_LENGTH",
    "MINUTE",
    "PERSON",
    "UNDO_WINDOW",
    "Action",
    "Amount",
    "AnyAction",
    "Authority",
    "Batch",
    "Candidate",
    "Card",
    "Choice",
    "Converted",
    "Create",
    "Currency",
    "Day",
    "Edit",
    "Email",
    "Field",
    "Figure",
    "Headings",
    "Identifier",
    "ImportDraft",
    "Importer",
    "Inputs",
    "IsoDay",
    "Item",
    "ItemStatus",
    "Items",
    "Kind",
    "Line",
    "Linked",
    "LongText",
    "Module",
    "Money",
    "Need",
    "Nested",
    "Number",
    "Owner",
    "Plan",
    "Problem",
    "Prose",
    "Rate",
    "Reason",
    "Record",
    "RecordChange",
    "Records",
    "Reference",
    "References",
    "Refusal",
    "Remove",
    "Renamed",
    "Text",
    "Title",
    "Untrusted",
    "Values",
    "Vocabulary",
    "Whole",
    "Withheld",
    "add_created",
    "as_number",
    "batch_of",
    "counted",
    "creates",
    "fence",
    "invalid",
    "is_id",
    "kind_of",
    "match_key",
    "new_record",
    "not_found",
    "on_every_plan",
    "quoted",
    "refused",
    "runaway_thresholds",
    "shorten",
    "updates",
]
