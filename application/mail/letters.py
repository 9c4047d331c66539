"""Writing an email from the log as it is now. People's text goes in the body, never in a header."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from msgspec import Struct

from countermand.application.access.invitations import open_invitation
from countermand.application.access.resets import open_reset
from countermand.application.changes.blame import name_of
from countermand.application.engine import Transaction
from countermand.application.mail.queuing import may_be_told
from countermand.domain.access import connections, members, users, workspaces
from countermand.domain.access.links import LinkEmailed, link_stream
from countermand.domain.changes import change as changes
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.plans import Notice
from countermand.domain.changes.records import Record, record_after
from countermand.domain.mail.outbox import Email, Purpose
from countermand.domain.refusals import Reason, Refusal


class Letter(Struct, frozen=True):
    to: str
    subject: str
    text: str


class Site(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def origin(self) -> str: ...


@dataclass(frozen=True)
class Draft:
    transaction: Transaction
    kinds: Kinds
    email: Email
    site: Site
    secret: str
    """For the link, if it has one."""

    def write(self) -> Letter | None:
        """Nothing, if what it would say no longer holds."""
        try:
            return _WRITERS[self.email.queued.purpose](self)
        except Refusal as refusal:
            if refusal.reason is not Reason.NOT_FOUND:
                raise
            return None

    @property
    def about(self) -> str:
        return self.email.queued.about

    def link(self, path: str) -> str:
        self.transaction.record(link_stream(self.secret), [LinkEmailed(self.about)])
        return f"{self.site.origin}{path}?key={self.secret}"

    def letter(self, to: str, subject: str, *paragraphs: str) -> Letter:
        return Letter(to, f"{self.site.title}: {subject}", "\n\n".join(paragraphs) + "\n")


def _invitation(draft: Draft) -> Letter:
    invitation, workspace = open_invitation(draft.transaction, draft.about)
    host = draft.transaction.load(invitation.by or "", users.evolve)
    return draft.letter(
        invitation.email,
        "You are invited to a workspace",
        f"{host.name if host else 'An admin'} has invited you to the workspace"
        f" “{workspace.name}”, with the role {invitation.role}.",
        draft.link("/invitation"),
        f"The link works once, until {invitation.expires_at:%Y-%m-%d %H:%M} UTC."
        " If you did not expect it, ignore this email.",
    )


def _password_reset(draft: Draft) -> Letter:
    reset, user = open_reset(draft.transaction, draft.about)
    return draft.letter(
        user.email,
        "Reset your password",
        "Someone asked to reset your password. To choose a new one, open this link:",
        draft.link("/reset-password"),
        f"It works once, until {reset.expires_at:%Y-%m-%d %H:%M} UTC. A new password disconnects"
        " all your apps, and signs you out everywhere.",
        "If it was not you, ignore this email. Your password stays as it is.",
    )


def _pause(draft: Draft) -> Letter | None:
    connection = draft.transaction.load(draft.about, connections.evolve)
    user = draft.transaction.load(draft.email.queued.user or "", users.evolve)
    if not (user and connection and connection.paused_because) or connection.ended:
        return None
    return draft.letter(
        user.email,
        "One of your apps was paused",
        f"Your connection to “{connection.app.name}” was paused. {connection.paused_because}",
        "It can do nothing until you resume it. Check what it did, then resume or disconnect it:",
        f"{draft.site.origin}/settings/apps",
    )


def _change(draft: Draft) -> Letter | None:
    transaction, queued = draft.transaction, draft.email.queued
    change = transaction.load(draft.about, changes.evolve)
    user = transaction.load(queued.user or "", users.evolve)
    workspace = transaction.load(draft.email.workspace or "", workspaces.evolve)
    if not (change and user and workspace):
        return None
    member = transaction.load(members.member_stream(workspace.id, user.id), members.evolve)
    latest = transaction.view.log.latest({notice.record for notice in queued.notices})
    seen = {
        record.id: record
        for record in map(record_after, latest)
        if record and member and change.stands_on(record.id)
        if may_be_told(transaction.view, draft.kinds, workspace, member, record)
    }
    notices = [n for n in queued.notices if n.record in seen and n.holds_for(seen[n.record])]
    if not notices:
        return None
    more = f", and {len(notices) - 1} more" if len(notices) > 1 else ""
    return draft.letter(
        user.email,
        notices[0].news + more,
        *(_paragraph(draft.site, notice, seen[notice.record]) for notice in notices),
        f"{name_of(change.author, transaction.view)} made this change in “{workspace.name}”,"
        f" through {change.author.app}.",
    )


def _paragraph(site: Site, notice: Notice, record: Record) -> str:
    details = (
        f"{name.replace('_', ' ').capitalize()}: {value}"
        for name in notice.fields
        if (value := record.get(name))
    )
    url = f"{site.origin}/records/{record.id}"
    return "\n".join([f"{notice.news}: “{record.name}”", *details, url])


_WRITERS: Mapping[Purpose, Callable[[Draft], Letter | None]] = {
    "invitation": _invitation,
    "password_reset": _password_reset,
    "pause": _pause,
    "change": _change,
}
