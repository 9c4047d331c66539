"""Running a plan, checking a preview against today's records, and recording the result."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from countermand.application.changes.blame import blame, name_of
from countermand.application.changes.lens import Lens
from countermand.application.changes.reader import Reader
from countermand.application.changes.rewinding import Rewinding, plan_rewind
from countermand.application.connector import Call
from countermand.application.engine import Transaction, new_id
from countermand.application.mail.queuing import Audience, audience_of, queue_email
from countermand.domain.access.needs import Need
from countermand.domain.changes.actions.rewinding import Rewind
from countermand.domain.changes.batches import apply_batch, preview_batch
from countermand.domain.changes.card_making import card_of, with_emails
from countermand.domain.changes.cards import Card, Item
from countermand.domain.changes.change import (
    ChangeApplied,
    ChangePreviewed,
    KeySpent,
    Moment,
    key_stream,
    stale,
)
from countermand.domain.changes.edits import check_within_card, with_edits
from countermand.domain.changes.footprints import IRREVERSIBLY, beyond, touched_by
from countermand.domain.changes.plans import AnyAction, Batch, Plan, Records
from countermand.domain.changes.records import RecordEdited, Write, kind_of
from countermand.domain.changes.writes import fingerprint, writes_of
from countermand.domain.inputs import Inputs
from countermand.domain.mail.outbox import EmailQueued
from countermand.domain.refusals import ABOUT_THE_RECORDS, Refusal

Planner = Callable[[Records], Plan | Batch]
_RELIED_ON = "Something that the change relied on"


class Planned(Struct, frozen=True):
    reader: Reader
    plan: Plan
    writes: Sequence[Write]
    items: Sequence[Item] = ()
    audience: Audience = {}
    rewinding: Rewinding | None = None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.writes) + (self.rewinding.fingerprint if self.rewinding else "")

    @property
    def size(self) -> int:
        """How many changes it counts as."""
        return sum(item.status == "applied" for item in self.items) if self.items else 1

    @property
    def record_ids(self) -> list[str]:
        return [write.record.id for write in self.writes]

    def card(self) -> Card:
        plan = self.plan
        card = card_of(self.writes, self.reader, plan.notes, plan.irreversible, self.items)
        if rewinding := self.rewinding:
            summary, report = rewinding.summary(card.summary), rewinding.report.abridged()
            return replace(card, summary=summary, rewind=report)
        return with_emails(card, (notice for told in self.audience.values() for notice in told))


def plan_action(
    call: Call,
    transaction: Transaction,
    reader: Reader,
    action: AnyAction,
    inputs: Inputs,
    shown: Sequence[Item] = (),
    skip: Collection[int] | None = None,
) -> Planned:
    planned = plan_with(transaction, reader, partial(action.plan, inputs), shown, skip)
    _check_footprint(action, planned)
    if not isinstance(inputs, Rewind):
        return planned
    rewinding = plan_rewind(call, transaction, reader, inputs, partial(check_may_make, call))
    plan = replace(planned.plan, notes=[*planned.plan.notes, *rewinding.notes])
    return Planned(reader, plan, rewinding.writes, rewinding=rewinding)


def _check_footprint(action: AnyAction, planned: Planned) -> None:
    touched = {*touched_by(planned.writes), *(IRREVERSIBLY if planned.plan.irreversible else ())}
    if action.touches is not None and (undeclared := beyond(action.touches, touched)):
        raise ValueError(f"{action.name} does what its `touches` do not say: {undeclared[0]}.")


def plan_with(
    transaction: Transaction,
    reader: Reader,
    planner: Planner,
    shown: Sequence[Item] = (),
    skip: Collection[int] | None = None,
) -> Planned:
    """A batch is previewed, unless `skip` says that this is the time to make it."""
    reader.restart_ids()
    plan = planner(reader)
    items: Sequence[Item] = ()
    if isinstance(plan, Batch):
        if skip is None:
            plan, items = preview_batch(plan, reader.change, reader, shown)
        else:
            plan, items = apply_batch(plan, reader.change, reader, shown, skip)
    writes = writes_of(plan, reader.change, reader, transaction.now)
    audience = audience_of(transaction, reader, plan.notices, writes)
    return Planned(reader, plan, writes, items, audience)


def plan_again(
    call: Call,
    transaction: Transaction,
    change: str,
    previewed: Moment[ChangePreviewed],
    edits: Mapping[str, Any],
    skip: Collection[int] = (),
) -> Planned:
    """Plans from today's records. The preview holds only if that gives the same writes."""
    shown = previewed.event
    check_may_make(call, shown.action, shown.versions)
    action = call.connector.action_named[shown.action]
    reader = Reader(transaction, call.lens(transaction.view), change, previewed.at, shown.meanings)

    def plan(fields: Mapping[str, Any], skip: Collection[int] | None) -> Planned:
        inputs = action.planned_inputs.parse(fields)
        return plan_action(call, transaction, reader, action, inputs, shown.card.items, skip)

    check_versions(transaction, reader, shown.versions)
    try:
        planned = plan(shown.inputs, None)
    except Refusal as refusal:
        if refusal.reason not in ABOUT_THE_RECORDS:
            raise
        raise stale(_RELIED_ON, refusal.message) from refusal
    for then, now in zip(shown.card.items, planned.items, strict=True):
        if now.error and not then.error:
            raise stale(f"Something that item {now.index} relied on", now.error.message)
    if planned.fingerprint != shown.fingerprint:
        raise stale(_RELIED_ON)
    if sorted(planned.audience) != shown.emailed:
        raise stale("Who would be emailed")
    check_may_make(call, shown.action, planned.record_ids)
    if not (edits or planned.items):
        return planned
    final = plan(with_edits(action, shown.card, shown.inputs, edits), skip)
    if edits:
        check_within_card(action, shown.card, planned.writes, final.writes)
    return final


def record_change(
    transaction: Transaction,
    action: str,
    planned: Planned,
    card: Card | None = None,
    edits: dict[str, Any] | None = None,
) -> ChangeApplied:
    reader = planned.reader
    versions = {write.record.id: write.record.version for write in planned.writes}
    rewound = planned.rewinding.rewound if planned.rewinding else {}
    applied = ChangeApplied(
        action,
        card or planned.card(),
        versions,
        edits or {},
        spent_keys=bool(planned.plan.spends),
        rewound=list(rewound),
        emailed=sorted(planned.audience),
    )
    record_writes(transaction, planned.writes)
    for key in planned.plan.spends:
        transaction.record(key_stream(reader.workspace, key), [KeySpent(reader.change, key)])
    for change, event in rewound.items():
        transaction.record(change, [event])
    connector = transaction.actor.connector or ""
    for user, told in planned.audience.items():
        queue_email(transaction, EmailQueued("change", reader.change, connector, user, (*told,)))
    transaction.record(reader.change, [applied])
    # One that has used up its changes must still be able to take them back.
    transaction.cost = ("undos", 1) if planned.rewinding else ("changes", planned.size)
    return applied


def record_writes(transaction: Transaction, writes: Iterable[Write]) -> None:
    for write in writes:
        transaction.record(write.record.id, [write])


def plan_anew(transaction: Transaction, lens: Lens, planner: Planner) -> Planned:
    """For a change that has no preview."""
    return plan_with(
        transaction, Reader(transaction, lens, new_id("change"), transaction.now), planner
    )


def apply_unpreviewed(transaction: Transaction, lens: Lens, action: str, planner: Planner) -> Plan:
    """Makes a change as part of a larger decision, such as a new member's person record."""
    planned = plan_anew(transaction, lens, planner)
    record_change(transaction, action, planned)
    return planned.plan


def check_may_make(call: Call, action_name: str, record_ids: Iterable[str]) -> None:
    """Access as it is now, to the action and to every kind of record that the change writes."""
    action = call.connector.action_named.get(action_name)
    call.authority.check((action.need if action else Need()).for_writing())
    for kind in set(map(kind_of, record_ids)):
        call.authority.check(call.engine.kinds[kind].need)


def check_versions(transaction: Transaction, reader: Reader, versions: Mapping[str, int]) -> None:
    current = reader.load(versions)
    for record_id, version in versions.items():
        if record_id not in current or current[record_id].version != version:
            (last,) = transaction.view.log.latest([record_id])
            what = "was changed" if record_id in current else "was removed"
            fields = last.event.before if isinstance(last.event, RecordEdited) else ()
            who = name_of(last.actor, transaction.view)
            raise stale(record_id, blame(record_id, what, fields, last, who, reader))
