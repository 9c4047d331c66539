"""Signal's change actions."""

from collections.abc import Sequence

from msgspec.structs import replace
from pydantic import Field

from countermand.domain.kit import (
    PERSON,
    Action,
    AnyAction,
    Edit,
    Inputs,
    Line,
    Plan,
    Records,
    archives_and_restores,
    bulk_updates,
    creates,
    defines_custom_fields,
    editing,
    merges,
    record_by_id,
    tags_and_untags,
    updates,
)
from countermand.domain.signal.call_offs import CALL_OFF_ACTIONS
from countermand.domain.signal.kinds import (
    ACCOUNT,
    ACTIVITY,
    ARCHIVABLE,
    COMPANY,
    CONTACT,
    CUSTOMISABLE,
    DEAL,
    NOTE,
    PROSPECT,
    TASK,
    WORKED_ON,
)
from countermand.domain.signal.pipelines import MOVE_DEAL_STAGE, PIPELINE_ACTIONS
from countermand.domain.signal.prospects import CONVERT_PROSPECT
from countermand.domain.signal.reports import CREATE_SALES_REPORT
from countermand.domain.signal.spark import PROSPECT_SPARK

DEFINE_CUSTOM_FIELD = defines_custom_fields(CUSTOMISABLE)
_KEEPS_DIRECTORY = replace(COMPANY.need, admin=True)


class AssignRecord(Inputs):
    record: Line = Field(
        description="The id of an account, a contact, a deal, a prospect or a task."
    )
    owner: Line = Field(description="`me`, or a person's name, email or id.")


def assign_record(inputs: AssignRecord, records: Records) -> Plan:
    record = record_by_id(inputs.record, WORKED_ON, records)
    return Plan([Edit(record, {"owner": records.get(PERSON, inputs.owner).id})])


ACTIONS: Sequence[AnyAction] = [
    creates(ACCOUNT, "Create an account: a company that the team sells to."),
    updates(ACCOUNT, "Set or clear fields of an account."),
    creates(CONTACT, "Create a contact: a person at an account."),
    updates(CONTACT, "Set or clear fields of a contact."),
    creates(DEAL, "Create a deal."),
    updates(DEAL, "Set or clear fields of a deal."),
    MOVE_DEAL_STAGE,
    Action(
        "assign_record",
        "Set who a record is Assigned To.",
        AssignRecord,
        assign_record,
        touches=editing(fields=["owner"]),
        works_on=WORKED_ON,
    ),
    *PIPELINE_ACTIONS,
    creates(PROSPECT, "Create a prospect: a company or a person who may become a customer."),
    updates(PROSPECT, "Set or clear fields of a prospect."),
    CONVERT_PROSPECT,
    PROSPECT_SPARK,
    creates(COMPANY, "Add a company to Prospect Spark's directory.", need=_KEEPS_DIRECTORY),
    updates(COMPANY, "Correct a company in the directory.", need=_KEEPS_DIRECTORY),
    creates(
        TASK, "Create a task, on its own or about an account, a contact, a deal or a prospect."
    ),
    updates(TASK, "Set or clear fields of a task. Set status to done to complete it."),
    creates(NOTE, "Add a note to an account, a contact, a deal or a prospect."),
    updates(NOTE, "Correct a note."),
    creates(ACTIVITY, "Log a call, an email or a meeting that has happened. It sends nothing."),
    updates(ACTIVITY, "Correct a logged activity."),
    *tags_and_untags(WORKED_ON),
    *archives_and_restores(ARCHIVABLE),
    merges(CUSTOMISABLE),
    bulk_updates(WORKED_ON),
    DEFINE_CUSTOM_FIELD,
    CREATE_SALES_REPORT,
    *CALL_OFF_ACTIONS,
]
