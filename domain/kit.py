"""All that a connector needs to declare its records and actions. `countermand.kit` includes it."""

from countermand.domain.access.authority import Authority
from countermand.domain.access.needs import Module, Need
from countermand.domain.access.rates import (
    HOUR,
    MINUTE,
    Rate,
    by_plan,
    on_every_plan,
    runaway_thresholds,
)
from countermand.domain.changes.actions.bulk import bulk_updates
from countermand.domain.changes.actions.defining import defines_custom_fields
from countermand.domain.changes.actions.editing import Items, batch_of, creates, new_record, updates
from countermand.domain.changes.actions.marking import (
    archives_and_restores,
    record_by_id,
    tags_and_untags,
)
from countermand.domain.changes.actions.merging import merges
from countermand.domain.changes.actions.rewinding import REWIND
from countermand.domain.changes.cards import Card, Item, ItemStatus, Problem, RecordChange
from countermand.domain.changes.change import UNDO_WINDOW
from countermand.domain.changes.conditions import Condition, Grouping, Tally, combined
from countermand.domain.changes.customs import CUSTOM_FIELD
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
from countermand.domain.changes.footprints import IRREVERSIBLY, creating, editing, removing
from countermand.domain.changes.importing.columns import Headings, Vocabulary
from countermand.domain.changes.importing.draft import ImportDraft
from countermand.domain.changes.importing.importer import Importer
from countermand.domain.changes.importing.offering import imports
from countermand.domain.changes.importing.problems import quoted
from countermand.domain.changes.importing.references import add_created
from countermand.domain.changes.kinds import ARCHIVED, PERSON, Kind, custom_field
from countermand.domain.changes.migrations import Converted, Renamed
from countermand.domain.changes.money import Money
from countermand.domain.changes.plans import (
    Action,
    AnyAction,
    Batch,
    Create,
    Edit,
    Notice,
    Plan,
    Records,
    Remove,
)
from countermand.domain.changes.records import Record, Values, is_id, kind_of
from countermand.domain.changes.where import Filter, Where, conditions_of, stored_field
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
from countermand.domain.sources.accounts import GA4, NO_SOURCE, ServiceDown
from countermand.domain.sources.readings import Question, Reading
from countermand.domain.sources.reports import Companies, Ga4Name, ReportRequest
from countermand.domain.text import Untrusted, counted, fence, match_key, shorten, words

__all__ = [
    "ARCHIVED",
    "CUSTOM_FIELD",
    "GA4",
    "HOUR",
    "IRREVERSIBLY",
    "MAX_LINE_LENGTH",
    "MINUTE",
    "NO_SOURCE",
    "PERSON",
    "REWIND",
    "UNDO_WINDOW",
    "Action",
    "Amount",
    "AnyAction",
    "Authority",
    "Batch",
    "Candidate",
    "Card",
    "Choice",
    "Companies",
    "Condition",
    "Converted",
    "Create",
    "Currency",
    "Day",
    "Edit",
    "Email",
    "Field",
    "Figure",
    "Filter",
    "Ga4Name",
    "Grouping",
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
    "Notice",
    "Number",
    "Owner",
    "Plan",
    "Problem",
    "Prose",
    "Question",
    "Rate",
    "Reading",
    "Reason",
    "Record",
    "RecordChange",
    "Records",
    "Reference",
    "References",
    "Refusal",
    "Remove",
    "Renamed",
    "ReportRequest",
    "ServiceDown",
    "Tally",
    "Text",
    "Title",
    "Untrusted",
    "Values",
    "Vocabulary",
    "Where",
    "Whole",
    "Withheld",
    "add_created",
    "archives_and_restores",
    "as_number",
    "batch_of",
    "bulk_updates",
    "by_plan",
    "combined",
    "conditions_of",
    "counted",
    "creates",
    "creating",
    "custom_field",
    "defines_custom_fields",
    "editing",
    "fence",
    "imports",
    "invalid",
    "is_id",
    "kind_of",
    "match_key",
    "merges",
    "new_record",
    "not_found",
    "on_every_plan",
    "quoted",
    "record_by_id",
    "refused",
    "removing",
    "runaway_thresholds",
    "shorten",
    "stored_field",
    "tags_and_untags",
    "updates",
    "words",
]
