"""Putting an email in the outbox, in the same commit as what it is about."""

from collections.abc import Mapping, Sequence

from countermand.application.changes.lens import Lens
from countermand.application.engine import Transaction, new_id
from countermand.application.ports import View
from countermand.domain.access import workspaces
from countermand.domain.access.authority import Authority
from countermand.domain.access.members import Member
from countermand.domain.access.workspaces import Workspace
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.plans import Notice, Records
from countermand.domain.changes.records import Record, RecordRemoved, Write
from countermand.domain.events import fold
from countermand.domain.mail.outbox import EmailQueued

Audience = Mapping[str, Sequence[Notice]]
"""What each user is told. They get one email, however many of a change's items concern them."""


def queue_email(transaction: Transaction, email: EmailQueued) -> None:
    """Does nothing while email is off, so that turning it on sends no backlog."""
    if transaction.sends_email:
        transaction.record(new_id("email"), [email])


def audience_of(
    transaction: Transaction, records: Records, notices: Sequence[Notice], writes: Sequence[Write]
) -> Audience:
    """Members other than the author, about records that are written and that they may see."""
    notices = [notice for notice in notices if notice.person != records.me]
    if not (notices and transaction.sends_email):
        return {}
    view = transaction.view
    workspace = fold(workspaces.evolve, view.log.history(records.workspace))
    assert workspace is not None
    member_as = {member.person: member for member in view.access.members(workspace.id)}
    written = {w.record.id: w.record for w in writes if not isinstance(w, RecordRemoved)}
    audience: dict[str, list[Notice]] = {}
    for notice in dict.fromkeys(notices):
        member, record = member_as.get(notice.person), written.get(notice.record)
        if member and record and may_be_told(view, records.kinds, workspace, member, record):
            audience.setdefault(member.user, []).append(notice)
    return audience


def may_be_told(
    view: View, kinds: Kinds, workspace: Workspace, member: Member, record: Record
) -> bool:
    return Lens(view, Authority(workspace, member), kinds).can_see(record)
