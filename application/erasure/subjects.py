"""Whom an erasure is asked for, and how far whoever asks may reach."""

from collections import defaultdict

from countermand.application.access.workspaces import administered, workspace_named, workspace_of
from countermand.application.engine import Transaction
from countermand.application.ports import View
from countermand.domain.access import members
from countermand.domain.access.members import Member, member_stream
from countermand.domain.access.users import User
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import is_id, kind_of
from countermand.domain.erasure.mentions import is_email
from countermand.domain.refusals import Refusal, invalid, not_found


class Subject:
    """Who was asked for, as far as the actor may reach. An admin reaches one workspace."""

    def __init__(self, transaction: Transaction, kinds: Kinds, reference: str) -> None:
        view, actor = transaction.view, transaction.actor
        within = administered(transaction).id if actor.user or actor.workspace else None
        self.id = ""
        self.user: User | None = None
        self.addresses: list[str] = []
        self.is_everywhere = False
        self.seeds: dict[str, set[str]] = {}
        """The records to start from, by workspace."""
        if is_id(reference) and kind_of(reference) != "user":
            self._as_record(view, kinds, reference, within)
        elif not self._as_user(view, reference, within):
            if not is_email(reference):
                raise _unknown()
            self.addresses, self.seeds = [reference], {workspace_named(within, view).id: set()}
        self.memberships: list[Member] = [
            member
            for workspace, seeds in self.seeds.items()
            for member in view.access.members(workspace)
            if member.person in seeds
        ]

    def _as_record(self, view: View, kinds: Kinds, record_id: str, within: str | None) -> None:
        kind, workspace = kinds.get(kind_of(record_id)), workspace_of(record_id, view)
        if not (kind and workspace) or within not in (None, workspace):
            raise _unknown()
        if not kind.is_personal:
            raise invalid("id", f"{kind.plural} have no personal fields", "Give a person's id.")
        self.id, self.seeds = record_id, {workspace: {record_id}}

    def _as_user(self, view: View, reference: str, within: str | None) -> bool:
        """To an admin, a user who was never in their workspace is no user."""
        known = view.access.users([reference]).get(reference)
        if user := known or view.access.user_with_email(reference):
            joined = person_records(view, user.id)
            if within is None or within in joined:
                self.id, self.user, self.is_everywhere = user.id, user, within is None
                self.seeds = {w: people for w, people in joined.items() if within in (None, w)}
        return self.user is not None


def person_records(view: View, user: str) -> dict[str, set[str]]:
    """By workspace, wherever they ever were a member. One that has passed to another is not."""
    streams = [member_stream(workspace.id, user) for workspace in view.access.workspaces()]
    found: dict[str, set[str]] = defaultdict(set)
    for last in view.log.latest(streams):
        for recorded in view.log.history(last.stream):
            if member := members.evolve(None, recorded):
                found[member.workspace].add(member.person)
    for workspace, people in found.items():
        people -= {m.person for m in view.access.members(workspace) if m.user != user}
    return dict(found)


def _unknown() -> Refusal:
    return not_found("record or user", "Give the id from a record's page, or a member's email.")
