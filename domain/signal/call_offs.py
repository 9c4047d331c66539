"""The Property module: call-offs, the parts of a deal that are invoiced one by one."""

from collections.abc import Collection
from dataclasses import replace

from pydantic import Field

from countermand.domain.kit import (
    Action,
    Amount,
    AnyAction,
    Day,
    Edit,
    Identifier,
    Inputs,
    Kind,
    Line,
    Module,
    Need,
    Owner,
    Plan,
    Reason,
    Record,
    Records,
    Refusal,
    Text,
    creates,
    editing,
    updates,
)
from countermand.domain.signal.kinds import DEAL_REFERENCE, EXTERNAL_ID, today

PROPERTY = Need(area="property", module=Module("signal.property", on_by_default=False))
_ON_THE_INVOICE = {"amount", "date", "invoice_number"}


def _check_not_invoiced(call_off: Record, fields: Collection[str]) -> None:
    if (number := call_off.get("invoice_number")) and not _ON_THE_INVOICE.isdisjoint(fields):
        raise Refusal(
            Reason.CHANGE_REFUSED,
            f"{call_off.id} already has an invoice number.",
            "Create a new call-off, or undo the change that invoiced this one.",
            detail=f"Its invoice number is {number}.",
            code="already_invoiced",
        )


CALL_OFF = Kind(
    "call_off",
    [
        Text("name", "What is called off, such as a plot or a phase.", required=True),
        replace(DEAL_REFERENCE, required=True),
        Amount("amount"),
        Day("date", initial=today),
        Identifier("invoice_number", settable=False),
        Owner(),
        EXTERNAL_ID,
    ],
    singular="call-off",
    plural="call-offs",
    need=PROPERTY,
    known_by=("name", "external_id"),
    told_apart_by=("deal", "date", "amount", "invoice_number"),
    has_custom_fields=True,
    guard=_check_not_invoiced,
)


class InvoiceCallOff(Inputs):
    call_off: Line = Field(description="Its id or name.")
    invoice_number: Line


def invoice_call_off(inputs: InvoiceCallOff, records: Records) -> Plan:
    call_off = records.get(CALL_OFF, inputs.call_off)
    return Plan([Edit(call_off, {"invoice_number": inputs.invoice_number}, insists=True)])


CALL_OFF_ACTIONS: list[AnyAction] = [
    creates(CALL_OFF, "Create a call-off against a deal."),
    updates(
        CALL_OFF, "Set or clear fields of a call-off. Once invoiced, its amount and date stay."
    ),
    Action(
        "invoice_call_off",
        "Record a call-off's invoice number. It sends no invoice.",
        InvoiceCallOff,
        invoice_call_off,
        touches=editing(CALL_OFF, fields=["invoice_number"]),
        need=PROPERTY,
    ),
]
