"""Converting a prospect into an account, a contact and a deal."""

from pydantic import Field, StrictBool

from countermand.domain.kit import (
    Action,
    Create,
    Currency,
    Edit,
    Figure,
    Inputs,
    Kind,
    Line,
    Plan,
    Record,
    Records,
    creating,
    editing,
    invalid,
    new_record,
    refused,
)
from countermand.domain.signal.kinds import ACCOUNT, CONTACT, DEAL, PROSPECT, PROSPECTS


class ConvertProspect(Inputs):
    prospect: Line = Field(description="Its id or name.")
    account: Line | None = Field(
        None, description="An existing one. Default: that of the same name, or a new one."
    )
    create_deal: StrictBool = True
    deal_name: Line | None = Field(None, description="Default: the prospect's.")
    amount: Figure | None = Field(None, ge=0)
    currency: Currency | None = None
    stage: Line | None = Field(None, description="Default: the first.")


def convert_prospect(inputs: ConvertProspect, records: Records) -> Plan:
    prospect = records.get(PROSPECT, inputs.prospect)
    if converted := prospect.get("converted_to"):
        raise refused(
            f"The prospect was already converted, to {converted}.", "Work on that account."
        )
    terms = inputs.model_dump(include={"amount", "currency", "stage"}, exclude_none=True)
    if not inputs.create_deal and (terms or inputs.deal_name):
        raise invalid("create_deal", "is false, but the deal's fields are given")
    created: list[Create] = []

    def create(kind: Kind, given: dict[str, object], *copied: str, **links: str | None) -> str:
        step = new_record(kind, given, records)
        taken = {name: value for name in ("owner", *copied) if (value := prospect.get(name))}
        created.append(Create(step.id, {**step.values, **taken, **links}))
        return step.id

    account = _existing(ACCOUNT, inputs.account, "name", prospect, records) or create(
        ACCOUNT, {"name": prospect.name}, "website", "industry", "location", "description"
    )
    contact = _existing(CONTACT, None, "email", prospect, records)
    if not contact and any(map(prospect.get, ("contact_name", "email", "phone"))):
        (named_in,) = PROSPECT.names_of_person(prospect.values)
        name = prospect.get(named_in) or prospect.get("email") or prospect.name
        contact = create(CONTACT, {"name": name}, "email", "phone", account=account)
    if inputs.create_deal:
        create(
            DEAL,
            {"name": inputs.deal_name or prospect.name} | terms,
            account=account,
            contact=contact,
        )
    conversion = Edit(prospect, {"status": "qualified", "converted_to": account})
    return Plan([conversion, *created])


def _existing(
    kind: Kind, named: str | None, field: str, prospect: Record, records: Records
) -> str | None:
    """Several that match are refused as ambiguous, by looking them up as a person would."""
    if named:
        return records.get(kind, named).id
    value = prospect.get(field) or ""
    found = records.find(kind, field, [value], hidden=True) if value else []
    matches = [record for record in found if not record.get("archived")]
    if matches and not any(map(records.can_see, matches)):
        raise refused(
            f"Someone else has {'an' if kind is ACCOUNT else 'a'} {kind.name} with the prospect's"
            f" {field}, and converting would make a second.",
            "An admin can convert the prospect, or assign that record to you.",
        )
    return records.get(kind, value).id if matches else None


CONVERT_PROSPECT = Action(
    "convert_prospect",
    "Turn a prospect into an account, a contact and a deal, using those that already exist.",
    ConvertProspect,
    convert_prospect,
    touches=creating(ACCOUNT, CONTACT, DEAL) | editing(PROSPECT, fields=["status", "converted_to"]),
    need=PROSPECTS,
    also_reads=[ACCOUNT],
)
